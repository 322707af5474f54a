#pragma once

#include <string>

#include "kubelet/change/journal.h"
#include "reservation/plan.h"

namespace tare::kubelet {

/// What a node is to have, and who asks.
struct Goal {
  enum class Kind {
    Apply,
    Repair,    ///< the policy that the node already has, computed again
    Rollback,  ///< the settings before the last change
    Original,  ///< none of Tare's settings
  };

  Kind kind = Kind::Apply;
  reservation::Policy policy;
  Applied record;
};

/// Exactly the settings of `previous`.
[[nodiscard]] Goal rollback_goal(const Applied& previous);
[[nodiscard]] Goal original_goal(Actor by, const std::string& revision = "");

[[nodiscard]] reservation::Plan plan_for(const KubeletState& state, const Goal& goal);

/// What the journal holds once `goal` is reached with the keys `own`.
[[nodiscard]] Committed committed_after(Committed before, const Goal& goal, const reservation::Settings& own);

}  // namespace tare::kubelet
