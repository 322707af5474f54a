#pragma once

#include <set>
#include <string>
#include <vector>

#include "reporter/resource.h"
#include "rollout/fleet.h"

namespace tare::reporter {

/// What a policy's status is made from.
struct PolicyFacts {
  const std::string& error;  ///< why its spec is invalid, if it is
  const rollout::Strategy& strategy;
  const rollout::Fleet& fleet;
  const rollout::Progress& progress;
  const std::set<std::string>& tied;  ///< nodes that another policy of the same priority selects too
};

/// Valid, Ready, Progressing, Halted, Stalled and Conflict.
[[nodiscard]] std::vector<Condition> policy_conditions(const PolicyFacts& facts, Time now);

/// The progress, and the counts by state.
[[nodiscard]] Json policy_status(const PolicyFacts& facts);

}  // namespace tare::reporter
