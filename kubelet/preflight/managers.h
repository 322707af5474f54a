#pragma once

#include <optional>

#include "kubelet/preflight/checkpoints.h"
#include "reservation/accounts.h"

/// New reservations against the static CPU and memory managers, which stop a kubelet that they disagree with.
namespace tare::kubelet {

/// The reserved CPUs that the CPU manager's checkpoint binds a kubelet to, for when its files do not tell. Zero if
/// nothing binds; absent if the checkpoint does not tell either. `puts_back` says that the change restores the settings
/// which a stopped kubelet ran on.
[[nodiscard]] std::optional<std::int64_t> checkpointed_cores(const StartSettings& start, const Checkpoint& cpu,
                                                             Millicores capacity, bool puts_back);

/// The CPUs that a Node shows to be reserved; without one, the fewest that a static CPU manager runs on.
[[nodiscard]] std::int64_t cores_held_back(const std::optional<OwnNode>& node);
[[nodiscard]] std::int64_t reserved_cores(const reservation::Accounts& accounts);

/// `from` is the number of CPUs that are reserved now.
[[nodiscard]] Findings check_managers(const StartSettings& start, const Checkpoint& cpu, std::int64_t from,
                                      const reservation::Accounts& next);

}  // namespace tare::kubelet
