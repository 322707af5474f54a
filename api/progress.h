#pragma once

#include "document/json.h"
#include "rollout/progress.h"

namespace tare::api {

/// The part of a ReservationPolicy's status that a rollout goes on from; and back.
[[nodiscard]] Json write_progress(const rollout::Progress& progress);
[[nodiscard]] rollout::Progress read_progress(const Json& status);

}  // namespace tare::api
