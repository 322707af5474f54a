#pragma once

#include <map>
#include <string>
#include <system_error>

#include "posix/descriptor.h"

namespace tare::posix {

/// Reads a fixed set of small kernel files again and again. Opening one costs more than reading it, so they stay open.
class KernelFiles {
 public:
  /// Empty if it is absent. Any other failure sets `error`, as where the kernel has the file but not the feature.
  [[nodiscard]] std::string read(const std::string& path, std::error_code& error);
  /// Empty after any failure.
  [[nodiscard]] std::string try_read(const std::string& path);
  void close_all() { open_.clear(); }

 private:
  std::map<std::string, Descriptor> open_;
};

}  // namespace tare::posix
