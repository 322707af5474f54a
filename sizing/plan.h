#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sizing/pool_capacity.h"

/// A plan's `fields` are an object of what Tare owns on a workload, in Kubernetes' own shapes: replicas or autoscaling,
/// resources, nodeSelector, tolerations, affinity and topologySpreadConstraints. A field that is absent is left alone.
namespace tare::sizing {

/// A workload as it is.
struct Workload {
  Json fields;
  Json selector;
  Labels pod_labels;
  std::int64_t ready_pods = 0;
};

/// What is known of one group.
struct Situation {
  Machines machines;  ///< the pool to size for; none if it has never had a node
  PoolCapacity pool_capacity;
  std::optional<Workload> workload;
  std::optional<PoolCapacity> as_placed;  ///< the nodes that the workload admits now, if the plan would change them
  bool awaits_measurement = false;        ///< its pods run, and the agents have not yet had time to say what they use
  bool shares_values = false;             ///< what is written reaches other releases too
};

struct Forecast {
  Seconds until_full{};
  std::int64_t nodes_needed = 0;  ///< to hold the data at the end of the horizon
};

struct GroupPlan {
  Json fields;  ///< null if there is nothing to size from
  std::vector<Finding> warnings;
  std::optional<Finding> obstacle;  ///< why it must not be applied
  std::optional<Forecast> forecast;
};

/// Where the pods would run under the plan: the pool's placement over the workload's own.
[[nodiscard]] Placement placement_of(const Group& group, const std::optional<Workload>& workload);

/// A plan for each of spec.groups, from the situation of each.
[[nodiscard]] std::vector<GroupPlan> make_plans(const Spec& spec, const std::vector<Situation>& situations);

/// Whether `pods` pods with these requests fit on every node.
[[nodiscard]] bool pods_fit(const PoolCapacity& pool_capacity, std::int64_t pods, const Resources& requests);

}  // namespace tare::sizing
