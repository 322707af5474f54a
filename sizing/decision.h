#pragma once

#include <vector>

#include "sizing/plan.h"

namespace tare::sizing {

/// What to do about the difference between a plan and its workload.
struct Decision {
  Json changes = Json::object();  ///< the fields to write, each whole
  std::vector<Finding> held;      ///< what differs and must not be written, and why
};

/// The planned fields that the workload does not have yet. Its own other resources are kept, and so is an amount
/// that is nearly right.
[[nodiscard]] Json differences(const Group& group, const GroupPlan& plan, const Workload& workload);

/// The part of those differences that is safe. `situation` must have a workload.
[[nodiscard]] Decision decide(const Group& group, const GroupPlan& plan, const Situation& situation);

}  // namespace tare::sizing
