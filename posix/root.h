#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "posix/kernel_files.h"

namespace tare::posix {

/// A machine's file system, mounted at some folder. Takes paths as that machine sees them.
class Root {
 public:
  /// Throws std::invalid_argument unless `folder` is one.
  explicit Root(const std::string& folder = "/");

  /// The same machine as its first process sees it, with the folders that are not mounted below this root. Absent
  /// without the right to look there.
  [[nodiscard]] std::optional<Root> whole() const;

  /// The same root, which adds to `paths` each path that it, or a copy of it, looks up, and each link on the way. What
  /// is asked for by kernel_path is left out. For one thread only.
  [[nodiscard]] Root recording(std::shared_ptr<std::set<std::string>> paths) const;

  /// The same root, whose read_kernel and try_read_kernel go through `files`. For one thread only.
  [[nodiscard]] Root keeping_open(std::shared_ptr<KernelFiles> files = std::make_shared<KernelFiles>()) const;

  /// `path` with every symbolic link followed as the machine would: none leads out of the root.
  [[nodiscard]] std::string follow(std::string_view path) const;

  /// Where this process finds `path`.
  [[nodiscard]] std::string locate(std::string_view path) const { return prefix_ + follow(path); }

  /// The same without following links, for /proc and /sys, whose links the kernel resolves.
  [[nodiscard]] std::string kernel_path(std::string_view path) const { return prefix_ + std::string(path); }

  /// A file of a page or so in /proc or /sys. Empty if it is absent; any other failure throws std::system_error.
  [[nodiscard]] std::string read_kernel(std::string_view path) const;
  /// The same, but empty after any failure.
  [[nodiscard]] std::string try_read_kernel(std::string_view path) const;

  /// As locate, for a call that follows links itself. In the process's own file system it leaves them to the kernel.
  [[nodiscard]] std::string to_read(std::string_view path) const;

  [[nodiscard]] std::optional<std::string> read(std::string_view path) const;
  [[nodiscard]] bool exists(std::string_view path) const;
  [[nodiscard]] bool is_folder(std::string_view path) const;
  [[nodiscard]] std::vector<std::string> list(std::string_view path) const;

  /// Whether this is the file system that the process itself runs in.
  [[nodiscard]] bool is_own() const { return prefix_.empty(); }

 private:
  std::string prefix_;
  std::shared_ptr<std::set<std::string>> recorded_;
  std::shared_ptr<KernelFiles> kept_open_;
};

}  // namespace tare::posix
