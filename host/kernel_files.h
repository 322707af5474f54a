#pragma once

#include <map>
#include <string>

#include "posix/file.h"

namespace tare::host {

/// Reads a fixed set of small kernel files again and again. Opening one costs more than reading it, so they stay open.
class KernelFiles {
 public:
  /// Empty if it has gone, or if the kernel has the file but not the feature.
  [[nodiscard]] std::string read(const std::string& path);
  [[nodiscard]] bool is_open(const std::string& path) const { return open_.contains(path); }

 private:
  std::map<std::string, posix::Descriptor> open_;
};

}  // namespace tare::host
