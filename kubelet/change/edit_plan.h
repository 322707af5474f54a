#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kubelet/change/goal.h"
#include "kubelet/discover/refusal.h"

namespace tare::kubelet {

/// The writes that reach a goal, and whether this process could make them. This is the half of a proposal that reads.
struct EditPlan {
  reservation::Plan plan;
  bool is_written = false;  ///< the files have the plan's values already
  std::vector<FileChange> files;
  std::vector<FileChange> owned;  ///< once they are made
  Labels flaws;                   ///< of the files as they would be
  std::optional<Refusal> refusal;
  std::vector<EnforcedKey> enforced;

  std::optional<Finding> cannot_write;
  std::optional<Finding> cannot_restart;
  bool guard_needs_reload = false;
};

[[nodiscard]] EditPlan plan_edit(const KubeletState& state, const Goal& goal, Systemd& systemd);

}  // namespace tare::kubelet
