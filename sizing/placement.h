#pragma once

#include <optional>
#include <vector>

#include "sizing/pool_capacity.h"
#include "sizing/workload.h"

/// A sizing's placement, laid beside the workload's own.
namespace tare::sizing {

/// The placement fields that the plan sets, each whole.
[[nodiscard]] Json plan_placement(const RoleGroup& group, const std::optional<Workload>& workload,
                                  std::vector<Finding>& warnings);

/// Where the pods would run under the plan.
[[nodiscard]] Placement placement_of(const RoleGroup& group, const std::optional<Workload>& workload);

/// The same, less the workload's own selector and affinity.
[[nodiscard]] Placement placement_of_pool(const RoleGroup& group, const Workload& workload);

/// Whether the node selector of `fields` rules out every term of its required node affinity.
[[nodiscard]] bool contradicts_itself(const Json& fields);

/// The selector's keys, the tolerations, the members of the affinity and the spread constraints of `workload` that the
/// sizing names, or once named. Only these are ever taken out again.
[[nodiscard]] Json placed_by(const RoleGroup& group, const Workload& workload);

/// Without what the API server leaves out or fills in, so that equal fields compare equal.
[[nodiscard]] Json comparable(const std::string& field, Json value);

}  // namespace tare::sizing
