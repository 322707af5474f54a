#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "document/json.h"
#include "k8s/objects/time.h"
#include "reservation/plan.h"
#include "rollout/state.h"

namespace tare::audit {

/// Which of kube-reserved, system-reserved and the eviction threshold are set, for each resource.
using Keys = std::set<std::pair<reservation::Group, Resource>>;

[[nodiscard]] Keys keys_set_by(const reservation::Plan& plan);

/// Whether a node would survive a restart of its kubelet.
struct Restart {
  struct Finding {
    std::string reason;
    std::string message;
    std::vector<std::string> pods;
  };

  bool safe = true;
  std::vector<Finding> findings;
};

[[nodiscard]] Json write_restart(const Restart& restart);

/// What a NodeReport says of its node.
struct Report {
  std::string policy;
  rollout::State state = rollout::State::Unknown;
  std::string node_uid;
  Time at;
  bool observing = false;
  std::optional<reservation::Accounts> current;
  Keys overwritten;  ///< by Tare, so that `current` does not show what the node had before
  Resources used;
  Resources peak;
  Time observed_since;
  std::optional<Restart> restart;
};

[[nodiscard]] Report read_report(const Json& object);

}  // namespace tare::audit
