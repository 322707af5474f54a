#include <fcntl.h>

#include <cstdarg>
#include <fstream>

#include "support.h"

namespace tare::test {

Fault& fault() {
  static Fault current;
  return current;
}

void Tree::put(const std::string& path, std::string_view text) const {
  std::filesystem::create_directories(posix::parent_of(at(path)));
  std::ofstream(at(path), std::ios::binary) << text;
}

namespace {

bool fails(bool needs_space) {
  Fault& f = fault();
  if (f.at < 0) return false;
  const int index = f.seen++;
  if (f.kind == Fault::Kind::Kill && index == f.at) ::_exit(kKilled);
  errno = f.kind == Fault::Kind::FullDisk ? ENOSPC : EIO;
  return f.kind == Fault::Kind::FullDisk ? needs_space && index >= f.at : index == f.at;
}

}  // namespace

extern "C" {
int __real_open(const char*, int, ...);
ssize_t __real_write(int, const void*, size_t);
int __real_fchmod(int, mode_t);
int __real_fchown(int, uid_t, gid_t);
int __real_rename(const char*, const char*);
int __real_unlink(const char*);
int __real_mkdir(const char*, mode_t);
int __real_rmdir(const char*);

int __wrap_open(const char* path, int flags, ...) {
  if ((flags & O_CREAT) == 0) return __real_open(path, flags);
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return fails(true) ? -1 : __real_open(path, flags, mode);
}
// Half of the bytes go out first, so that a fault falls in the middle of a file.
ssize_t __wrap_write(int fd, const void* data, size_t size) {
  if (fault().at >= 0 && fault().seen == fault().at) __real_write(fd, data, size / 2);
  return fails(true) ? -1 : __real_write(fd, data, size);
}
// No power is cut here, and waiting for the disk would make thousands of runs slow.
int __wrap_fsync(int /*fd*/) { return fails(false) ? -1 : 0; }
int __wrap_fchmod(int fd, mode_t mode) { return fails(false) ? -1 : __real_fchmod(fd, mode); }
int __wrap_fchown(int fd, uid_t user, gid_t group) { return fails(false) ? -1 : __real_fchown(fd, user, group); }
int __wrap_rename(const char* from, const char* to) { return fails(false) ? -1 : __real_rename(from, to); }
int __wrap_unlink(const char* path) { return fails(false) ? -1 : __real_unlink(path); }
int __wrap_mkdir(const char* path, mode_t mode) { return fails(true) ? -1 : __real_mkdir(path, mode); }
int __wrap_rmdir(const char* path) { return fails(false) ? -1 : __real_rmdir(path); }
}

}  // namespace tare::test
