#include "sizing/forecast.h"

#include <algorithm>

namespace tare::sizing {

std::optional<Forecast> forecast(const PoolCapacity& pool_capacity, Seconds wanted) {
  Wide room = 0;
  std::int64_t nodes = 0;
  for (const auto& [node, count] : pool_capacity.classes) {
    room += Wide{node.memory_room.value} * count;
    nodes += count;
  }
  if (pool_capacity.growth_per_second <= 0 || room <= 0) return std::nullopt;
  const auto until_full = [&](std::int64_t rate) -> std::optional<Seconds> {
    constexpr Wide kCentury = Wide{100} * 365 * 24 * 3600;
    if (rate <= 0) return std::nullopt;
    return Seconds(static_cast<std::int64_t>(std::clamp<Wide>((room - pool_capacity.used.value) / rate, 0, kCentury)));
  };
  const Seconds trusted = pool_capacity.horizons.empty() ? Seconds::max() : pool_capacity.horizons.begin()->first;
  const Seconds horizon = std::min(wanted, trusted);
  const Wide then = pool_capacity.used.value + Wide{pool_capacity.growth_per_second} * horizon.count();
  Forecast result{horizon, static_cast<std::int64_t>((then * nodes + room - 1) / room)};
  if (until_full(pool_capacity.growth_per_second) > trusted) return result;
  result.until_full = until_full(pool_capacity.growth_per_second);
  if (pool_capacity.horizons.empty()) return result;
  result.earliest = until_full(pool_capacity.fastest_per_second);
  result.latest = until_full(pool_capacity.slowest_per_second);
  return result;
}

}  // namespace tare::sizing
