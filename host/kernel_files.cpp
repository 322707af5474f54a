#include "host/kernel_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace tare::host {

std::string KernelFiles::read(const std::string& path) {
  std::array<char, 16384> buffer;
  if (const auto kept = open_.find(path); kept != open_.end()) {
    struct stat status {};
    const bool is_there = ::fstat(kept->second.get(), &status) == 0 && status.st_nlink > 0;
    const auto size = is_there ? ::pread(kept->second.get(), buffer.data(), buffer.size(), 0) : 0;
    if (size > 0) return {buffer.data(), static_cast<std::size_t>(size)};
    open_.erase(kept);  // its cgroup was removed, and may have been made again
  }
  posix::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto size = file ? ::pread(file.get(), buffer.data(), buffer.size(), 0) : 0;
  if (size <= 0) return "";
  open_.emplace(path, std::move(file));
  return {buffer.data(), static_cast<std::size_t>(size)};
}

}  // namespace tare::host
