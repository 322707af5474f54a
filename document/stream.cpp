#include "document/stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/src.hpp>
#include <deque>

#include "document/syntax.h"

namespace tare::document {
namespace {

using Error = boost::json::error_code;
using Text = boost::json::string_view;

/// Builds the wanted part of each object from the parser's events.
class Projector {
 public:
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = std::size_t{1} << 20;
  static constexpr std::size_t max_string_size = std::size_t{4} << 20;

  Projector(const Projection& wanted, std::function<void(const Json&)> visit)
      : wanted_(wanted), visit_(std::move(visit)) {}

  [[nodiscard]] bool is_inside() const { return !open_.empty(); }
  [[nodiscard]] bool has_begun() const { return has_begun_; }
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

  bool on_object_begin(Error& error) { return begin(Json::value_t::object, error); }
  bool on_array_begin(Error& error) { return begin(Json::value_t::array, error); }
  bool on_object_end(std::size_t, Error& error) { return end(error); }
  bool on_array_end(std::size_t, Error& error) { return end(error); }

  bool on_key_part(Text part, std::size_t, Error&) {
    if (skipped_ == 0) text_.append(part.data(), part.size());
    return true;
  }
  bool on_key(Text part, std::size_t, Error&) {
    if (skipped_ > 0) return true;
    key_.assign(text_).append(part.data(), part.size());
    text_.clear();
    next_ = open_.back().wanted->find(key_);
    return true;
  }
  bool on_string_part(Text part, std::size_t, Error&) {
    if (!is_unwanted()) text_.append(part.data(), part.size());
    return true;
  }
  bool on_string(Text part, std::size_t size, Error& error) {
    if (is_unwanted()) return true;
    kept_ += size;
    return scalar(std::exchange(text_, {}).append(part.data(), part.size()), error);
  }
  bool on_int64(std::int64_t number, Text, Error& error) { return is_unwanted() || scalar(number, error); }
  bool on_uint64(std::uint64_t number, Text, Error& error) { return is_unwanted() || scalar(number, error); }
  bool on_double(double number, Text, Error& error) { return is_unwanted() || scalar(number, error); }
  bool on_bool(bool value, Error& error) { return is_unwanted() || scalar(value, error); }
  bool on_null(Error& error) { return is_unwanted() || scalar(nullptr, error); }

  static bool on_document_begin(Error&) { return true; }
  static bool on_document_end(Error&) { return true; }
  static bool on_number_part(Text, Error&) { return true; }
  static bool on_comment_part(Text, Error&) { return true; }
  static bool on_comment(Text, Error&) { return true; }

 private:
  struct Open {
    Json* value = nullptr;  ///< null for a list of objects to visit
    const Projection* wanted = nullptr;
  };

  [[nodiscard]] bool expects_object() const { return open_.empty() || open_.back().value == nullptr; }
  [[nodiscard]] bool is_in_object() const { return !objects_.empty() && open_.back().value == &objects_.back(); }
  [[nodiscard]] bool is_unwanted() const {
    return skipped_ > 0 || (!expects_object() && open_.back().value->is_object() && next_ == nullptr);
  }

  bool refuse(std::string cause, Error& error) {
    complaint_ = std::move(cause);
    error = boost::json::error::syntax;
    return false;
  }

  bool has_room(Error& error) {
    kept_ += sizeof(Json) + key_.size();
    return kept_ <= max_string_size || refuse("an object is over 4 MiB, which no API server stores", error);
  }

  Json& place() {
    Json& parent = *open_.back().value;
    return parent.is_object() ? parent[key_] : parent.emplace_back();
  }

  bool scalar(Json value, Error& error) {
    if (expects_object()) return refuse("expected an object, or a list of objects", error);
    place() = std::move(value);
    return has_room(error);
  }

  bool begin(Json::value_t type, Error& error) {
    has_begun_ = true;
    const bool is_array = type == Json::value_t::array;
    if (skipped_ == 0 && is_array && (expects_object() || (is_in_object() && key_ == "items"))) {
      open_.emplace_back();
    } else if (is_unwanted()) {
      ++skipped_;
    } else if (expects_object()) {
      kept_ = 0;
      open_.push_back({&objects_.emplace_back(type), &wanted_});
    } else {
      const Projection* wanted = open_.back().value->is_object() ? next_ : open_.back().wanted;
      open_.push_back({&(place() = type), wanted});
      return has_room(error);
    }
    return true;
  }

  bool end(Error& error) {
    if (skipped_ > 0) {
      --skipped_;
      return true;
    }
    if (is_in_object()) {
      try {
        visit_(objects_.back());
      } catch (const std::invalid_argument& cause) {
        return refuse(cause.what(), error);
      }
      objects_.pop_back();
    }
    open_.pop_back();
    return true;
  }

  const Projection& wanted_;
  std::function<void(const Json&)> visit_;
  std::deque<Json> objects_;  ///< the one being read, after the lists that it is in
  std::vector<Open> open_;
  const Projection* next_ = nullptr;  ///< what is wanted of the member whose key was just read
  std::string key_;
  std::string text_;
  std::string complaint_;
  std::size_t kept_ = 0;
  int skipped_ = 0;  ///< the depth within an unwanted value
  bool has_begun_ = false;
};

boost::json::parse_options stream_options() {
  boost::json::parse_options options;
  options.max_depth = kMaxDepth;
  return options;
}

}  // namespace

Projection::Projection(std::initializer_list<Path> paths) {
  for (const Path& path : paths) {
    Projection* here = this;
    for (const std::string_view key : path) {
      auto& members = here->members_;
      const auto found =
          std::find_if(members.begin(), members.end(), [&](const auto& each) { return each.key_ == key; });
      here = found != members.end() ? &*found : &members.emplace_back(std::initializer_list<Path>());
      here->key_ = key;
    }
  }
}

const Projection* Projection::find(std::string_view key) const {
  for (const Projection& member : members_) {
    if (member.key_ == key) return &member;
  }
  return members_.empty() ? this : nullptr;
}

struct ObjectStream::State {
  State(const Projection& wanted, std::string name, std::function<void(const Json&)> visit)
      : parser(stream_options(), wanted, std::move(visit)), source(std::move(name)) {}

  [[noreturn]] void refuse(std::string_view cause) const {
    throw std::invalid_argument(fmt::format("{}:{}: {}", source, line, cause));
  }

  boost::json::basic_parser<Projector> parser;
  std::string source;
  std::int64_t line = 1;
};

ObjectStream::ObjectStream(const Projection& wanted, std::string source, std::function<void(const Json&)> visit)
    : state_(std::make_unique<State>(wanted, std::move(source), std::move(visit))) {}

ObjectStream::~ObjectStream() = default;

void ObjectStream::feed(std::string_view text) {
  auto& parser = state_->parser;
  while (!text.empty()) {
    Error error;
    const std::size_t taken = parser.write_some(true, text.data(), text.size(), error);
    state_->line += std::count(text.begin(), text.begin() + taken, '\n');
    if (!parser.handler().complaint().empty()) state_->refuse(parser.handler().complaint());
    if (error == boost::json::error::too_deep)
      state_->refuse(fmt::format("nested more than {} levels deep", kMaxDepth));
    if (error == boost::json::error::string_too_large) state_->refuse("a string is over 4 MiB");
    if (error) {
      state_->refuse(parser.handler().has_begun()
                         ? "not valid JSON: " + error.message()
                         : "not JSON; unpack it if it is compressed, and use kubectl's -o json");
    }
    if (parser.done()) parser.reset();
    text.remove_prefix(taken);
  }
}

void ObjectStream::finish() const {
  if (!state_->parser.handler().has_begun()) state_->refuse("holds no JSON object");
  if (state_->parser.handler().is_inside()) state_->refuse("ends in the middle of the JSON, so it was cut short");
}

}  // namespace tare::document
