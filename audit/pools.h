#pragma once

#include <optional>
#include <string_view>

#include "audit/node.h"

/// What the well-known labels say of a node.
namespace tare::audit {

inline constexpr std::string_view kNoPool = "(none)";
inline constexpr std::string_view kOwnerAnnotation = "cluster.x-k8s.io/owner-name";

/// Why Tare's arithmetic does not apply to a node.
enum class Exclusion { Virtual, Fargate, Windows, NoCapacity };

[[nodiscard]] constexpr std::string_view name_of(Exclusion exclusion) {
  return std::array{"virtual", "fargate", "windows", "noCapacity"}[static_cast<std::size_t>(exclusion)];
}

[[nodiscard]] std::optional<Exclusion> exclusion_of(const k8s::Node& node);

/// The pool that its platform puts a Node in.
[[nodiscard]] Pool pool_of(const Json& object);

/// The pool that --by puts it in: a label's key, or "policy".
[[nodiscard]] Pool pool_by(const Node& node, const std::string& key);

}  // namespace tare::audit
