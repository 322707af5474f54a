#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/cgroups.h"
#include "host/disk.h"
#include "k8s/objects/node.h"
#include "k8s/objects/pod.h"
#include "kubelet/change/refusal.h"
#include "kubelet/discover/configuration.h"

namespace tare::kubelet {

/// What runs on a node.
struct Load {
  std::optional<std::vector<k8s::Pod>> pods;
  std::string pods_error;  ///< why there are no `pods`
  host::Usage pods_usage;
  std::map<reservation::Group, host::Usage> enforced_usage;
  bool has_pinned_cpus = false;
  /// What the CPU manager's checkpoint was made with, if the files may not tell; zero if nothing binds.
  std::optional<std::int64_t> reserved_cores;
  host::Disk node_disk;
  host::Disk image_disk;
  host::Disk::Room memory;  ///< of the whole node, as the kubelet counts it for eviction
  host::Disk::Room pids;
};

/// `Load::reserved_cores` by a cpu_manager_state, or the lack of one; absent if that does not tell. `puts_back` says
/// that the change restores the settings which a stopped kubelet ran on.
[[nodiscard]] std::optional<std::int64_t> checkpointed_cores(const Configuration& configuration, const Json* checkpoint,
                                                             Millicores capacity, bool puts_back);

/// The CPUs that a Node shows to be reserved; without one, the fewest that a static CPU manager runs on.
[[nodiscard]] std::int64_t cores_held_back(const std::optional<k8s::Node>& node);

/// Whether the node is already past an eviction threshold that rises.
[[nodiscard]] std::optional<Refusal> check_thresholds(const reservation::Settings& now,
                                                      const reservation::Settings& next, const Load& load);

/// Whether the kubelet would start on `next`, and its daemons live. Nothing may skip this.
[[nodiscard]] std::optional<Refusal> check_start(const Configuration& configuration, const reservation::Accounts& now,
                                                 const reservation::Accounts& next, const Load& load);

/// Whether the pods' requests and real usage fit wherever allocatable shrinks.
[[nodiscard]] std::optional<Refusal> check_fit(const Resources& now, const Resources& next, const Load& load);

}  // namespace tare::kubelet
