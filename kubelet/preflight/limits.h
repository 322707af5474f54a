#pragma once

#include <map>
#include <optional>

#include "host/cgroups.h"
#include "host/disk.h"
#include "kubelet/discover/kubelet_state.h"
#include "kubelet/discover/refusal.h"
#include "kubelet/preflight/own_node.h"

/// New limits and thresholds against what the node uses now.
namespace tare::kubelet {

struct Load {
  host::Charge pods;
  std::map<reservation::Group, host::Charge> enforced;
  host::Disk node_disk;
  host::Disk image_disk;
  host::Room memory;  ///< of the whole node, as the kubelet counts it for eviction
  host::Room pids;
};

[[nodiscard]] Load read_load(const KubeletState& state, const host::Cgroups& cgroups, std::optional<Release> release);

/// What the running kubelet is known to hold the node to. After an edit its files no longer tell, and this is the worst
/// case: no limit, no threshold, and, without a Node, all of the machine allocatable.
struct InForce {
  reservation::Accounts accounts;
  reservation::Values thresholds;
  Resources allocatable;
};

[[nodiscard]] InForce known_in_force(const KubeletState& state, const std::optional<OwnNode>& node);

/// Whether each enforced reservation that falls leaves the daemons headroom.
[[nodiscard]] Findings check_enforced(const StartSettings& start, const InForce& now, const reservation::Accounts& next,
                                      const Load& load);

/// Whether what the pods use fits, with headroom under their cgroup's limit, wherever allocatable shrinks.
[[nodiscard]] Findings check_usage(const StartSettings& start, const InForce& now, const reservation::Accounts& next,
                                   const Load& load);

/// Whether the node is already past an eviction threshold that rises.
[[nodiscard]] Findings check_thresholds(const InForce& now, const reservation::Values& next, const Load& load);

/// `node` without each pressure condition that lower thresholds would end.
[[nodiscard]] OwnNode after_thresholds(OwnNode node, const InForce& now, const reservation::Values& next,
                                       const Load& load);

}  // namespace tare::kubelet
