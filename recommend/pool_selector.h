#pragma once

#include <optional>
#include <vector>

#include "recommend/recommend.h"

/// The label selectors of recommended policies. Each is absent if labels cannot tell the nodes from the others.
namespace tare::recommend {

/// `chosen` is what picked the fleet's nodes.
[[nodiscard]] std::optional<k8s::Selector> selector_of(const fleet::PoolNodes& pool, const fleet::Fleet& fleet,
                                                       k8s::Selector chosen);

/// For `nodes` within a pool: by instance type if that picks out just the types of `group`, and else by host name.
[[nodiscard]] std::optional<k8s::Selector> narrowed(const k8s::Selector& of_pool, const fleet::PoolNodes& pool,
                                                    const std::vector<const fleet::Node*>& nodes,
                                                    const advice::NodeGroup& group);

}  // namespace tare::recommend
