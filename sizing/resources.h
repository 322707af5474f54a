#pragma once

#include <optional>

#include "sizing/spec.h"
#include "sizing/workload.h"

/// A container's requests and limits, in Kubernetes' own shape.
namespace tare::sizing {

/// With a limit in place of each request that is unset, as Kubernetes fills them in.
[[nodiscard]] Resources effective_requests(const Json& resources);

/// What one of `pods` pods requests of a machine. A resource that is not shared is unknown.
[[nodiscard]] Resources share_of(const Group& group, const Machines& machines, Ratio ratio, std::int64_t pods);

/// That share's requests, and the limits that follow them.
[[nodiscard]] Json plan_share(const Group& group, const Machines& machines, std::int64_t pods,
                              const std::optional<Workload>& workload);

/// The product's amounts, with the container's own wherever it has one.
[[nodiscard]] Json fill_defaults(const Json& defaults, const Json& current);

/// `current` with the planned amounts; just `current` if each of them is nearly right.
[[nodiscard]] Json merged_resources(const Group& group, const Json& current, const Json& planned);

}  // namespace tare::sizing
