#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"
#include "k8s/objects/node.h"
#include "rollout/state.h"

namespace tare::cli {

/// One node of `tare top`.
struct FleetNode {
  k8s::Node node;
  std::string policy;
  std::optional<rollout::State> state;  ///< absent where Tare is not installed
  Resources reserved;                   ///< for daemons; with no report, all that is not allocatable
  Resources used;                       ///< by daemons; unknown with no report
  Resources peak;
  Resources requested;  ///< by pods
};

/// The nodes that match options.selector, by name. Pods are listed only if `with_requests`.
[[nodiscard]] std::vector<FleetNode> read_fleet(const Options& options, bool with_requests);

}  // namespace tare::cli
