#pragma once

#include <vector>

#include "sizing/plan.h"

namespace tare::sizing {

/// What to do about the difference between a plan and its workload.
struct Decision {
  Json differing = Json::object();  ///< the planned fields that the workload does not have yet
  Json changes = Json::object();    ///< the fields to write, each whole
  std::vector<Finding> held;        ///< what differs and must not be written, and why
  bool is_in_place = false;         ///< the running pods get the changed resources first, and none is replaced
  Json resources_for_pending;       ///< what the pods that no node takes are resized to; null if they are not

  /// The part of `differing` that is not written.
  [[nodiscard]] Json held_back() const;
};

/// The `planned` fields that the workload does not have, each as it would be written.
[[nodiscard]] Json differences(const RoleGroup& group, const Json& planned, const Workload& workload);

/// Whether any of `changes` is in the pod template.
[[nodiscard]] bool changes_template(Json changes);

/// Which differences are safe to write. The workload's own other resources are kept, and so is an amount that is nearly
/// right. `situation` must have a workload.
[[nodiscard]] Decision decide(const RoleGroup& group, const GroupPlan& plan, const Situation& situation);

}  // namespace tare::sizing
