#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/pod.h"
#include "host/cgroups.h"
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
};

/// Whether the kubelet would start on `next`, and its daemons live. Nothing may skip this.
[[nodiscard]] std::optional<Refusal> check_start(const Configuration& configuration, const reservation::Accounts& now,
                                                 const reservation::Accounts& next, const Load& load);

/// Whether the pods' requests and real usage fit wherever allocatable shrinks.
[[nodiscard]] std::optional<Refusal> check_fit(const Resources& now, const Resources& next, const Load& load);

}  // namespace tare::kubelet
