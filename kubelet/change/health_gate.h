#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kubelet/change/journal.h"
#include "kubelet/preflight/own_node.h"

namespace tare::kubelet {

/// NotReady, and each pressure condition that holds.
[[nodiscard]] std::vector<std::string> troubles_of(const OwnNode& node);

/// What has gone wrong with the node since its change, if anything has.
[[nodiscard]] std::optional<std::string> find_sickness(const HealthGate& gate, const OwnNode& node,
                                                       const BoundPods& pods);

}  // namespace tare::kubelet
