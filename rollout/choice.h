#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "k8s/objects/labels.h"

namespace tare::rollout {

/// The nodes that a policy asks for.
struct Claim {
  k8s::Selector selector;
  std::int64_t priority = 0;

  bool operator==(const Claim&) const = default;
};

/// The policies of the highest priority that select a node. More than one is a tie, and the node gets none.
[[nodiscard]] std::vector<std::string> choose(const std::map<std::string, Claim>& claims, const k8s::LabelSet& node);

}  // namespace tare::rollout
