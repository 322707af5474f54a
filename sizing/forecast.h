#pragma once

#include <optional>

#include "sizing/pool_capacity.h"

namespace tare::sizing {

struct Forecast {
  Seconds horizon{};
  std::int64_t nodes_needed = 0;      ///< to hold the data at the end of the horizon
  std::optional<Seconds> until_full;  ///< absent if that lies further ahead than the agents' rates can be trusted
  std::optional<Seconds> earliest;
  std::optional<Seconds> latest;  ///< absent too if the slowest rate never fills the pool
};

/// Absent if the pool's pods do not grow. It looks `wanted` ahead, or less if an agent's history is too short for that.
[[nodiscard]] std::optional<Forecast> forecast(const PoolCapacity& pool_capacity, Seconds wanted);

}  // namespace tare::sizing
