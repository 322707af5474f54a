#pragma once

#include <optional>

#include "sizing/spec.h"
#include "sizing/workload.h"

/// A container's requests and limits, in Kubernetes' own shape.
namespace tare::sizing {

/// With a limit in place of each request that is unset, as Kubernetes fills them in.
[[nodiscard]] Resources effective_requests(const Json& resources);

[[nodiscard]] Resources limits_of(const Json& resources);

/// Whether both have the same requests and limits of CPU, memory and storage, however they are spelt.
[[nodiscard]] bool has_same_amounts(const Json& a, const Json& b);

/// `resources`, with each request and limit that `amounts` has in place of its own.
[[nodiscard]] Json with_amounts(Json resources, const Json& amounts);

/// What one of `pods` pods requests of a machine. A resource that is not shared is unknown.
[[nodiscard]] Resources share_of(const RoleGroup& group, const Machines& machines, Ratio ratio, std::int64_t pods);

/// A share's `requests`, and the limits that follow them.
[[nodiscard]] Json plan_share(const RoleGroup& group, const Machines& machines, const Resources& requests,
                              const std::optional<Workload>& workload);

/// The product's amounts, with the container's own wherever it has one.
[[nodiscard]] Json fill_defaults(const Json& defaults, const Json& current);

/// `current` with the planned amounts; just `current` if each of them is nearly right.
[[nodiscard]] Json merged_resources(const RoleGroup& group, const Json& current, const Json& planned);

}  // namespace tare::sizing
