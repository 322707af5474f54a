#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sizing/forecast.h"
#include "sizing/workload.h"

/// A plan's `fields` are an object of what Tare owns on a workload, in Kubernetes' own shapes: replicas or autoscaling,
/// resources, nodeSelector, tolerations, affinity and topologySpreadConstraints. A field that is absent is left alone.
namespace tare::sizing {

/// What is known of one group.
struct Situation {
  Machines machines;  ///< the pool to size for; none if it has never had a node
  PoolCapacity pool_capacity;
  std::optional<Workload> workload;
  std::optional<PoolCapacity> as_placed;  ///< the nodes that the workload admits now, if the plan would change them
  bool awaits_measurement = false;        ///< its pods run, and the agents have not yet had time to say what they use
  bool shares_values = false;             ///< what is written reaches other releases too
  bool knows_nodes = true;
  bool pool_has_nodes = false;      ///< the pool alone admits nodes, though the plan's placement admits none
  std::int64_t nodes_outside = 0;   ///< those that the workload admits now, and the plan's placement does not
  bool keeps_old_template = false;  ///< for its next pods too, since it is paused or has a high partition
  bool has_old_pods = false;
  bool is_inherited = false;  ///< an earlier release sized it, and this one has not agreed yet
};

struct GroupPlan {
  Json fields;  ///< null if there is nothing to size from
  std::vector<Finding> warnings;
  std::optional<Finding> obstacle;  ///< why it must not be applied
  std::optional<Forecast> forecast;
};

/// A plan for each of spec.groups, from the situation of each.
[[nodiscard]] std::vector<GroupPlan> make_plans(const Spec& spec, const std::vector<Situation>& situations);

/// What one pod of the workload requests, if its container has these `resources`.
[[nodiscard]] Resources pod_requests(const Workload& workload, const Json& resources);

/// Whether `pods` pods with these requests fit on every node.
[[nodiscard]] bool pods_fit(const PoolCapacity& pool_capacity, std::int64_t pods, const Resources& requests);

}  // namespace tare::sizing
