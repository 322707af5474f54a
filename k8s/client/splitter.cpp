#include "k8s/client/splitter.h"

#include <cstring>

#include "k8s/client/error.h"

namespace tare::k8s {
namespace {

constexpr std::size_t kMaxObjectBytes = std::size_t{4} << 20;

}  // namespace

Splitter::Splitter(Shape shape, std::function<void(std::string_view)> on_object)
    : shape_(shape), on_object_(std::move(on_object)) {}

void Splitter::keep(std::string_view bytes) {
  if (skip_depth_ >= 0) return;
  if (in_object_) {
    object_ += bytes;
  } else if (!in_items_ && shape_ == Shape::List) {
    envelope_ += bytes;
  }
}

// Called after a colon, when the object's text ends with the member's key.
void Splitter::begin_value() {
  if (!in_object_ || skip_depth_ >= 0) return;
  const int level = depth_ - (shape_ == Shape::List ? 2 : 1);
  const bool drop = level == 2 ? object_.ends_with(R"("managedFields":)") || object_.ends_with(R"("images":)")
                               : object_.ends_with(R"("kubectl.kubernetes.io/last-applied-configuration":)");
  if (!drop) return;
  object_ += "null";
  skip_depth_ = depth_;
}

void Splitter::open(char bracket) {
  if (shape_ == Shape::List ? in_items_ && depth_ == 2 : depth_ == 0) in_object_ = true;
  keep({&bracket, 1});
  if (shape_ == Shape::List && depth_ == 1 && bracket == '[') in_items_ = true;
  ++depth_;
}

void Splitter::close(char bracket) {
  if (depth_ == skip_depth_) skip_depth_ = -1;
  if (--depth_ == 1) in_items_ = false;
  keep({&bracket, 1});
  if (in_object_ && depth_ == (shape_ == Shape::List ? 2 : 0)) {
    in_object_ = false;
    on_object_(object_);
    object_.clear();
  }
}

std::size_t Splitter::scan_string(std::string_view bytes, std::size_t at) {
  const std::size_t begin = at;
  while (at < bytes.size() && in_string_) {
    const char c = bytes[at++];
    if (escaped_) {
      escaped_ = false;
    } else if (c == '"') {
      in_string_ = false;
    } else if (c == '\\') {
      escaped_ = true;
    }
  }
  keep(bytes.substr(begin, at - begin));
  return at;
}

void Splitter::feed(std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size();) {
    if (in_string_) {
      at = scan_string(bytes, at);
      continue;
    }
    const char c = bytes[at++];
    if (c == '{' || c == '[') {
      open(c);
    } else if (c == '}' || c == ']') {
      close(c);
    } else if (c != ' ' && c != '\n' && c != '\t' && c != '\r') {
      if (c == ',' && depth_ == skip_depth_) skip_depth_ = -1;
      keep({&c, 1});
      in_string_ = c == '"';
      if (c == ':') begin_value();
    }
  }
  if (object_.size() + envelope_.size() > kMaxObjectBytes) throw ApiError("the API server sent an object over 4 MiB");
}

}  // namespace tare::k8s
