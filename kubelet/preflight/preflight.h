#pragma once

#include <string>
#include <vector>

#include "kubelet/preflight/facts.h"
#include "kubelet/preflight/pending_edits.h"

/// Would a write, or a restart, cost the node or a pod? Decided from facts alone.
namespace tare::kubelet {

/// What is to be done to the node.
struct PlannedState {
  reservation::KubeletValues values;   ///< that the next kubelet starts with
  Labels flaws;                        ///< of the files as they would be
  std::vector<std::string> rewritten;  ///< the files that Tare would write
  bool restarts = true;
  bool puts_back = false;  ///< it restores, before a start, the settings that the kubelet most likely ran on
};

/// A restart on the files as they are.
[[nodiscard]] PlannedState plain_restart(const KubeletState& state);

struct Preflight {
  Findings findings;  ///< the gravest first
  std::vector<std::string> warnings;
  PendingEdits pending;
};

[[nodiscard]] Preflight run_preflight(const PreflightFacts& facts, const PlannedState& next);

}  // namespace tare::kubelet
