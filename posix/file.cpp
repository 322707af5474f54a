#include "posix/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <system_error>

#include "posix/text.h"

namespace tare::posix {
namespace {

// The kubelet and systemd read *.conf only, so they never see a half-written file.
std::string staging_path(const std::string& path) { return path + ".tare-new"; }

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0) return status;
  if (!means_absent(errno)) fail("look at", path);
  return std::nullopt;
}

std::optional<std::chrono::system_clock::time_point> time_in(const std::string& path, timespec stat::*which) {
  const auto status = status_of(path);
  if (!status) return std::nullopt;
  const timespec& time = (*status).*which;
  return std::chrono::system_clock::time_point(std::chrono::seconds(time.tv_sec) +
                                               std::chrono::nanoseconds(time.tv_nsec));
}

void sync_parent(const std::string& path) {
  const Descriptor folder(::open(parent_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || ::fsync(folder.get()) != 0) fail("sync the folder of", path);
}

void write_all(int fd, std::string_view text, const std::string& path) {
  while (!text.empty()) {
    const auto written = ::write(fd, text.data(), text.size());
    if (written < 0 && errno != EINTR) fail("write", path);
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
}

// Best effort: a file system may have none, and a label may be beyond our rights.
void copy_attributes(const std::string& from, int to) {
  std::array<char, 4096> names{};
  std::array<char, 4096> value{};
  const auto length = ::listxattr(from.c_str(), names.data(), names.size());
  if (length <= 0) return;
  for (const auto name : split({names.data(), static_cast<std::size_t>(length)}, {"\0", 1})) {
    const auto size = ::getxattr(from.c_str(), name.data(), value.data(), value.size());
    if (size >= 0) ::fsetxattr(to, name.data(), value.data(), static_cast<std::size_t>(size), 0);
  }
}

void stage(const std::string& path, std::string_view text, unsigned mode_if_new) {
  const auto old = status_of(path);
  const Descriptor file(::open(staging_path(path).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) fail("write", path);
  write_all(file.get(), text, path);
  if (old) copy_attributes(path, file.get());
  if (::fchmod(file.get(), old ? old->st_mode & 07777 : mode_if_new) != 0) fail("set the mode of", path);
  if (old && ::fchown(file.get(), old->st_uid, old->st_gid) != 0) fail("keep the owner of", path);
  if (::fsync(file.get()) != 0) fail("write", path);
}

void unlink_if_present(const std::string& path) {
  if (::unlink(path.c_str()) == 0) {
    sync_parent(path);
  } else if (!means_absent(errno)) {
    fail("remove", path);
  }
}

}  // namespace

// ESRCH and ENODEV come from a process or a cgroup that went away under an open file.
bool means_absent(int error) { return error == ENOENT || error == ENOTDIR || error == ESRCH || error == ENODEV; }

void fail(std::string_view action, std::string_view path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), fmt::format("cannot {} {}", action, path));
}

std::string read_all(int fd, std::string_view name, std::size_t limit) {
  std::string text;
  std::array<char, 4096> buffer;
  while (true) {
    const auto count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count < 0 && errno != EINTR) fail("read", name);
    if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
    if (text.size() > limit) throw std::invalid_argument(fmt::format("{}: larger than {} MiB", name, limit >> 20));
  }
}

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && means_absent(errno)) return std::nullopt;
  if (!file) fail("read", path);
  try {
    return read_all(file.get(), path, limit);
  } catch (const std::system_error& error) {
    if (means_absent(error.code().value())) return std::nullopt;
    throw;
  }
}

std::string try_read_file(const std::string& path) {
  try {
    return read_file(path).value_or("");
  } catch (const std::system_error&) {
    return "";
  }
}

std::string read_input(const std::string& path, std::size_t limit) {
  try {
    if (path == "-") return read_all(STDIN_FILENO, "standard input", limit);
    if (auto text = read_file(path, limit)) return std::move(*text);
  } catch (const std::system_error& error) {
    throw std::invalid_argument(error.what());
  }
  throw std::invalid_argument(fmt::format("{}: no such file", path));
}

bool exists(const std::string& path) { return status_of(path).has_value(); }

bool is_folder(const std::string& path) {
  const auto status = status_of(path);
  return status && S_ISDIR(status->st_mode);
}

std::optional<std::chrono::system_clock::time_point> modified_at(const std::string& path) {
  return time_in(path, &stat::st_mtim);
}

std::optional<std::chrono::system_clock::time_point> changed_at(const std::string& path) {
  return time_in(path, &stat::st_ctim);
}

std::string identity_of(const std::string& path) {
  const auto status = status_of(path);
  if (!status) return "";
  return fmt::format("{}:{}:{}.{}", status->st_dev, status->st_ino, status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
}

bool have_same_bytes(const std::string& a, const std::string& b) {
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return first && second && std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

bool can_create(const std::string& path) {
  for (std::string folder = parent_of(path);; folder = parent_of(folder)) {
    if (::access(folder.c_str(), W_OK) == 0) return true;
    if (errno != ENOENT || folder == parent_of(folder)) return false;
  }
}

std::vector<std::string> list_unsorted(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  if (!folder && !means_absent(errno)) fail("list", path);
  if (!folder) return names;
  while (const dirent* entry = ::readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names = list_unsorted(path);
  std::sort(names.begin(), names.end());
  return names;
}

std::string parent_of(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

void replace_file(const std::string& path, std::string_view text, unsigned mode_if_new) {
  remove_leftover(path);
  try {
    stage(path, text, mode_if_new);
    if (::rename(staging_path(path).c_str(), path.c_str()) != 0) fail("replace", path);
  } catch (const std::system_error&) {
    ::unlink(staging_path(path).c_str());
    throw;
  }
  sync_parent(path);
}

void copy_program(const std::string& from, const std::string& to) {
  remove_leftover(to);
  const Descriptor source(::open(from.c_str(), O_RDONLY | O_CLOEXEC));
  if (!source) fail("read", from);
  const Descriptor copy(::open(staging_path(to).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700));
  ssize_t sent = copy ? 1 : -1;
  while (sent > 0) sent = ::sendfile(copy.get(), source.get(), nullptr, kMaxFileBytes);
  if (sent < 0 || ::fsync(copy.get()) != 0) fail("write", to);
  rename_file(staging_path(to), to);
}

void write_kernel_file(const std::string& path, std::string_view text) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  if (!file) fail("write", path);
  write_all(file.get(), text, path);
}

bool rename_file(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) {
    if (errno == ENOENT) return false;
    fail("rename", from);
  }
  sync_parent(to);
  return true;
}

void remove_leftover(const std::string& path) { unlink_if_present(staging_path(path)); }

void remove_file(const std::string& path) {
  remove_leftover(path);
  unlink_if_present(path);
}

void make_folders(const std::string& path, unsigned mode) {
  if (is_folder(path)) return;
  make_folders(parent_of(path));
  if (::mkdir(path.c_str(), mode) != 0 && errno != EEXIST) fail("create", path);
  sync_parent(path);
}

void remove_folder_if_empty(const std::string& path) {
  if (::rmdir(path.c_str()) == 0) {
    sync_parent(path);
  } else if (!means_absent(errno) && errno != ENOTEMPTY && errno != EEXIST && errno != EBUSY) {
    fail("remove", path);
  }
}

Descriptor try_lock(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) fail("open", path);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) fail("lock", path);
  return {};
}

}  // namespace tare::posix
