#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/pod.h"
#include "host/cgroups.h"
#include "host/disk.h"
#include "kubelet/change/refusal.h"
#include "kubelet/configuration.h"

namespace tare::kubelet {

/// What runs on a node.
struct Load {
  std::optional<std::vector<cluster::Pod>> pods;
  std::string pods_error;  ///< why there are no `pods`
  host::Usage pods_usage;
  std::map<reservation::Group, host::Usage> enforced_usage;
  bool has_pinned_cpus = false;
  /// What the CPU manager's checkpoint was made with, if the files may not tell; zero if nothing binds.
  std::optional<std::int64_t> reserved_cores;
  host::Disk node_disk;
  host::Disk image_disk;
};

/// How many CPUs are in no set of a cpu_manager_state: under strict-cpu-reservation, the reserved ones.
[[nodiscard]] std::int64_t cores_left_out(const Json& checkpoint, Millicores capacity);

/// Whether a disk is already past an eviction threshold that rises.
[[nodiscard]] std::optional<Refusal> check_disks(const reservation::Settings& now, const reservation::Settings& next,
                                                 const Load& load);

/// Whether the kubelet would start on `next`, and its daemons live. Nothing may skip this.
[[nodiscard]] std::optional<Refusal> check_start(const Configuration& configuration, const reservation::Accounts& now,
                                                 const reservation::Accounts& next, const Load& load);

/// Whether the pods' requests and real usage fit wherever allocatable shrinks.
[[nodiscard]] std::optional<Refusal> check_fit(const Resources& now, const Resources& next, const Load& load);

}  // namespace tare::kubelet
