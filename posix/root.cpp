#include "posix/root.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <stdexcept>

#include "posix/file.h"
#include "posix/text.h"

namespace tare::posix {

Root::Root(const std::string& folder) {
  std::array<char, PATH_MAX> real{};
  if (::realpath(folder.c_str(), real.data()) == nullptr || !posix::is_folder(real.data())) {
    throw std::invalid_argument(fmt::format("the host root {} is not a folder", folder));
  }
  prefix_ = real.data();
  if (prefix_ == "/") prefix_.clear();
}

std::optional<Root> Root::whole() const {
  Root all = *this;
  if (!is_own()) all.prefix_ += "/proc/1/root";
  return ::access((all.prefix_ + "/").c_str(), X_OK) == 0 ? std::optional(all) : std::nullopt;
}

Root Root::recording(std::shared_ptr<std::set<std::string>> paths) const {
  Root copy = *this;
  copy.recorded_ = std::move(paths);
  return copy;
}

Root Root::keeping_open(std::shared_ptr<KernelFiles> files) const {
  Root copy = *this;
  copy.kept_open_ = std::move(files);
  return copy;
}

std::string Root::follow(std::string_view path) const {
  constexpr int kMaxLinks = 40;
  std::vector<std::string> todo;
  const auto push = [&](std::string_view more) {
    const auto names = split(more, "/");
    for (auto name = names.rbegin(); name != names.rend(); ++name) todo.emplace_back(*name);
  };
  push(path);

  std::string done;
  std::array<char, PATH_MAX> target;
  bool is_missing = false;  // then nothing below it can be a link
  for (int links = 0; !todo.empty();) {
    const std::string name = std::move(todo.back());
    todo.pop_back();
    if (name == ".") continue;
    if (name == "..") {
      if (!done.empty()) done.erase(done.rfind('/'));
      is_missing = false;
      continue;
    }
    const std::string entry = fmt::format("{}{}/{}", prefix_, done, name);
    const auto length = is_missing ? 0 : ::readlink(entry.c_str(), target.data(), target.size());
    if (length <= 0) {
      is_missing = is_missing || errno == ENOENT;
      done.append("/").append(name);
      continue;
    }
    if (++links > kMaxLinks) {
      errno = ELOOP;
      fail("follow", path);
    }
    if (recorded_) recorded_->insert(entry);
    if (target[0] == '/') done.clear();
    push({target.data(), static_cast<std::size_t>(length)});
  }
  if (done.empty()) done = "/";
  if (recorded_) recorded_->insert(prefix_ + done);
  return done;
}

std::string Root::read_kernel(std::string_view path) const {
  const std::string file = kernel_path(path);
  if (!kept_open_) return read_file(file).value_or("");
  std::error_code error;
  std::string text = kept_open_->read(file, error);
  if (error) throw std::system_error(error, "cannot read " + file);
  return text;
}

std::string Root::try_read_kernel(std::string_view path) const {
  return kept_open_ ? kept_open_->try_read(kernel_path(path)) : try_read_file(kernel_path(path));
}

std::string Root::to_read(std::string_view path) const {
  return is_own() && !recorded_ && path.starts_with('/') ? std::string(path) : locate(path);
}

std::optional<std::string> Root::read(std::string_view path) const { return read_file(to_read(path)); }
bool Root::exists(std::string_view path) const { return posix::exists(to_read(path)); }
bool Root::is_folder(std::string_view path) const { return posix::is_folder(to_read(path)); }
std::vector<std::string> Root::list(std::string_view path) const { return list_folder(to_read(path)); }

}  // namespace tare::posix
