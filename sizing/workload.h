#pragma once

#include <array>
#include <optional>
#include <string>

#include "k8s/objects/node_requests.h"
#include "sizing/limit_range.h"
#include "sizing/quota.h"
#include "sizing/revision.h"
#include "sizing/spec.h"

namespace tare::sizing {

/// The fields of a pod's spec that a plan may set. A change to one, or to a container's resources, replaces the pods.
inline constexpr std::array kPlacementFields{"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"};

/// A workload as it is.
struct Workload {
  Json fields;  ///< in the shape of a plan's
  Json selector;
  Labels pod_labels;
  bool is_daemon_set = false;
  Resources other_requests;   ///< of the pod's other containers
  Json placed;                ///< the part of its placement that the sizing has named; see `placed_by`
  std::string autoscaler;     ///< the name of the HPA whose range is in `fields`
  std::string scaled_by;      ///< something that sets its replicas, and whose range Tare cannot set
  std::string resized_by;     ///< something that sets its pods' requests
  Resources init_requests;    ///< the most that its pod requests while an init container runs
  LimitRanges limit_ranges;   ///< of its namespace
  std::vector<Quota> quotas;  ///< that count its pods
  Resources other_limits;     ///< of the pod's other containers
  k8s::WorkloadKey key{};
  std::optional<SizedPod> template_pod;  ///< these two only of a StatefulSet
  Revisions revisions;
};

[[nodiscard]] inline bool is_daemon_set(const RoleGroup& group, const std::optional<Workload>& workload) {
  return workload ? workload->is_daemon_set : group.target.kind == "DaemonSet";
}

}  // namespace tare::sizing
