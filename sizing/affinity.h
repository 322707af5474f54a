#pragma once

#include <array>
#include <vector>

#include "sizing/spec.h"

namespace tare::sizing {

inline constexpr std::array<const char*, 3> kAffinityMembers{"nodeAffinity", "podAffinity", "podAntiAffinity"};
inline constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
inline constexpr const char* kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

/// Without empty lists, and without the members that have no terms: an object, perhaps empty.
[[nodiscard]] Json strip_affinity(const Json& affinity);

/// The top layer that says anything, whole; null if none does. Each layer that drops a member of the one beneath
/// without naming it adds a warning.
[[nodiscard]] Json fold_affinity(const RoleGroup& group, std::vector<Finding>& warnings);

}  // namespace tare::sizing
