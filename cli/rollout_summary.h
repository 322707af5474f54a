#pragma once

#include <string>

#include "document/json.h"

namespace tare::cli {

struct RolloutSummary {
  enum class Phase {
    Unfinished,
    Complete,
    Stopped,  ///< halted or invalid
  };

  Phase phase = Phase::Unfinished;
  std::string line;  ///< its progress, and what it waits for
};

/// From a ReservationPolicy with its status.
[[nodiscard]] RolloutSummary summarise_rollout(const Json& policy);

}  // namespace tare::cli
