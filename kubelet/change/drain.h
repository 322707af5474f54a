#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kubelet/preflight/preflight.h"

/// Which pods must go before a restart.
namespace tare::kubelet {

/// Pods whose sizing forbids a restart.
struct SparedPods {
  std::string namespace_;
  k8s::Selector selector;
};

struct DrainRules {
  bool takes_all = false;  ///< else only as many as the change needs
  bool takes_local_data = false;
  std::vector<SparedPods> spared;
};

/// Whether evicting what may be evicted would end every finding about pods.
[[nodiscard]] bool drain_would_do(PreflightFacts facts, const PlannedState& next, const DrainRules& rules, Time now);

/// The pods to evict, and the terminating pods to wait for. None if no drain would do.
[[nodiscard]] BoundPods choose_pods_to_drain(PreflightFacts facts, const PlannedState& next, const DrainRules& rules,
                                             Time now);

/// For the end of a refusal: the pods that a drain leaves because of their sizing. Empty if there are none.
[[nodiscard]] std::string describe_spared(const BoundPods& pods, const DrainRules& rules);

/// Those of `chosen` that are among `present` and have not finished, as they are now.
[[nodiscard]] BoundPods still_present(const BoundPods& chosen, const BoundPods& present);

[[nodiscard]] std::string describe_drain_timeout(const BoundPods& left, Seconds timeout);

}  // namespace tare::kubelet
