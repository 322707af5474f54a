#pragma once

#include <string>

#include "api/report.h"
#include "reporter/rollout/recommendation.h"
#include "rollout/cache.h"

namespace tare::reporter {

struct ReadPolicy {
  rollout::Cache::Edit edit;
  api::Assignment assignment;  ///< what its nodes are told; empty if it is invalid
  std::optional<AdaptiveSpec> adaptive;
};

/// Reads a ReservationPolicy's spec, and looks its time zones up. A mistake is in the result, and is not thrown.
[[nodiscard]] ReadPolicy read_policy_spec(const std::string& name, const Json& object);

/// From the system's time zone database, which TZDIR can move. Throws std::invalid_argument.
[[nodiscard]] rollout::UtcOffset load_time_zone(const std::string& name);

}  // namespace tare::reporter
