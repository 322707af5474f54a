#pragma once

#include <string_view>
#include <vector>

#include "audit/node.h"
#include "k8s/objects/exclusion.h"

/// What the well-known labels say of a node.
namespace tare::audit {

inline constexpr std::string_view kNoPool = "(none)";
inline constexpr std::string_view kOwnerAnnotation = "cluster.x-k8s.io/owner-name";

using k8s::Exclusion;

/// The pool that its platform puts a Node in.
[[nodiscard]] Pool pool_of(const Json& object);

/// The pool that --by puts it in: a label's key, or "policy".
[[nodiscard]] Pool pool_by(const Node& node, const std::string& key);

struct PoolNodes {
  Pool pool;  ///< with no selector, if its nodes came into it by different labels
  std::vector<const Node*> nodes;
};

/// By name. It points into `nodes`.
[[nodiscard]] std::vector<PoolNodes> group_by_pool(const std::vector<Node>& nodes);

}  // namespace tare::audit
