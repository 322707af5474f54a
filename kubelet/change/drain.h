#pragma once

#include <optional>

#include "kubelet/preflight/preflight.h"

/// Which pods to evict before a restart.
namespace tare::kubelet {

struct DrainRules {
  bool takes_all = false;  ///< else only as many as the change needs
  bool takes_local_data = false;
};

/// A pod that nothing would make again stays, as do DaemonSets' and static pods and those marked not to be disrupted.
[[nodiscard]] bool may_evict(const BoundPod& pod, DrainRules rules);

/// Whether evicting what may be evicted would end every finding about pods.
[[nodiscard]] bool drain_would_do(Facts facts, const Prospect& next, DrainRules rules);

/// None if no drain would do.
[[nodiscard]] BoundPods choose_evictions(Facts facts, const Prospect& next, DrainRules rules);

}  // namespace tare::kubelet
