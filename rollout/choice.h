#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cluster/labels.h"

namespace tare::rollout {

/// The nodes that a policy asks for.
struct Claim {
  cluster::Selector selector;
  std::int64_t priority = 0;

  bool operator==(const Claim&) const = default;
};

/// The policies of the highest priority that select a node. More than one is a tie, and the node gets none.
[[nodiscard]] std::vector<std::string> choose(const std::map<std::string, Claim>& claims,
                                              const cluster::LabelSet& node);

}  // namespace tare::rollout
