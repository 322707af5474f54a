#include "posix/kernel_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "posix/file.h"

namespace tare::posix {
namespace {

// Below a host root it may be a copy, which can be replaced while it is open.
bool is_the_kernels(const Descriptor& file) {
  struct statfs system {};
  if (::fstatfs(file.get(), &system) != 0) return false;
  const auto type = system.f_type;
  return type == PROC_SUPER_MAGIC || type == SYSFS_MAGIC || type == CGROUP_SUPER_MAGIC || type == CGROUP2_SUPER_MAGIC;
}

}  // namespace

std::string KernelFiles::read(const std::string& path, std::error_code& error) {
  std::array<char, 16384> buffer;
  if (const auto kept = open_.find(path); kept != open_.end()) {
    const auto size = ::pread(kept->second.get(), buffer.data(), buffer.size(), 0);
    if (size > 0) return {buffer.data(), static_cast<std::size_t>(size)};
    open_.erase(kept);  // its cgroup was removed, and may have been made again
  }
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto size = file ? ::pread(file.get(), buffer.data(), buffer.size(), 0) : -1;
  if (size < 0 && !means_absent(errno)) error.assign(errno, std::generic_category());
  if (size <= 0) return "";
  if (is_the_kernels(file)) open_.emplace(path, std::move(file));
  return {buffer.data(), static_cast<std::size_t>(size)};
}

std::string KernelFiles::try_read(const std::string& path) {
  std::error_code ignored;
  return read(path, ignored);
}

}  // namespace tare::posix
