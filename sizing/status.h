#pragma once

#include <string>
#include <vector>

#include "k8s/objects/condition.h"
#include "sizing/plan.h"
#include "sizing/settle.h"

namespace tare::sizing {

/// What a group remembers between one look and the next. It is kept in the sizing's status.
struct GroupMemory {
  Settled settled;
  std::string pool;  ///< a digest of the pool that `settled` is of
  std::string target_uid;
  Labels written;  ///< a digest of each field as Tare left it
  bool contested = false;
  Json selector;  ///< of the pods to measure
  Time measured_since;
  Json forecast;
  Json placed;                ///< see `placed_by`
  bool is_inherited = false;  ///< an earlier release sized it, and this one has not agreed yet
  ResizeMemory resize;
  bool is_shrunk = false;  ///< its pods were last planned below their ratio
  Time room_since;         ///< for shrunk pods to grow into; the epoch while there is none

  /// For a target that has been made anew.
  void forget_target() {
    written.clear();
    placed = nullptr;
    is_inherited = false;
    resize = {};
  }
};

[[nodiscard]] Json write_finding(const Finding& finding);

/// From a sizing's status. What was written, a contest and a failed resize are forgotten when the sizing is edited.
[[nodiscard]] GroupMemory recall(const Json& status, const RoleGroup& group, std::int64_t generation);

/// `status`, less its memory of having written those fields of that group.
[[nodiscard]] Json without_written(Json status, const RoleGroup& group, const std::vector<std::string>& keys);

/// `status`, with that group's resize in it.
[[nodiscard]] Json with_resize(Json status, const RoleGroup& group, const ResizeMemory& resize);

/// Takes a new forecast only if the measurements behind it have changed, so that the status holds still.
void note_forecast(GroupMemory& memory, const GroupPlan& plan, const PoolCapacity& pool_capacity, Time now);

/// One entry of status.groups. `current` is null without a workload.
[[nodiscard]] Json group_status(const RoleGroup& group, const GroupMemory& memory, const Json& current,
                                const Json& planned);

/// "6 x 4800m/10308M", for kubectl get.
[[nodiscard]] std::string summarise(const Json& fields);

/// Valid, Ready, TargetsFound, NodesFound, Fits, BlocksRollout, Held, Contested, PodsScheduled, OwnerLimited and
/// Stabilizing; RolledOut too if it applies.
[[nodiscard]] std::vector<k8s::Condition> conditions_of(const std::vector<Finding>& findings, bool applies);

}  // namespace tare::sizing
