#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "agent/node_view.h"
#include "kubelet/preflight/facts.h"
#include "posix/file_stamps.h"

namespace tare::agent {

/// The last check of a node that needed nothing. Its result stands until something changes that the check read.
class StandingCheck {
 public:
  /// Whatever a check reads must be read through this.
  [[nodiscard]] posix::Root recording(const posix::Root& root) const {
    return root.recording(paths_).keeping_open(kernel_files_);
  }

  /// Whether the last result still stands.
  [[nodiscard]] bool confirm(std::int64_t assignment_version);
  /// The start of a whole check.
  void begin(std::int64_t assignment_version);
  /// The end of that check, unless it changed something.
  void keep(const NodeView& view, kubelet::PreflightFacts facts);

 private:
  struct Kept {
    kubelet::PreflightFacts facts;
    posix::FileStamps stamps;
    int confirmations = 0;
  };

  [[nodiscard]] static bool stands(const Kept& kept);

  std::shared_ptr<std::set<std::string>> paths_ = std::make_shared<std::set<std::string>>();
  std::shared_ptr<posix::KernelFiles> kernel_files_ = std::make_shared<posix::KernelFiles>();
  std::chrono::system_clock::time_point began_;
  std::int64_t assignment_version_ = 0;
  std::optional<Kept> kept_;
};

}  // namespace tare::agent
