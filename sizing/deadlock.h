#pragma once

#include <map>
#include <optional>
#include <string>

#include "sizing/decision.h"

namespace tare::sizing {

/// A policy waits for room that a group's pods hold, and the sizing is not going to give it up.
struct Deadlock {
  std::string policy;
  Finding finding;  ///< with the way out
};

[[nodiscard]] std::optional<Deadlock> find_deadlock(const RoleGroup& group, const Situation& situation,
                                                    const GroupPlan& plan, const Decision& decision, bool is_applied);

/// From the status of the sizing `key`, which is its namespace/name: what to tell each policy that it blocks.
[[nodiscard]] std::map<std::string, std::string> read_deadlocks(const std::string& key, const Json& status);

}  // namespace tare::sizing
