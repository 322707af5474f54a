#pragma once

#include <string>

#include "kubelet/discover/file_change.h"

namespace tare::cli {

/// As `diff -u` prints it, and `patch` reads it.
[[nodiscard]] std::string unified_diff(const kubelet::FileChange& change);

}  // namespace tare::cli
