#pragma once

#include <functional>
#include <vector>

#include "rollout/member.h"

namespace tare::rollout {

/// How far a time zone's clocks are ahead of UTC at a moment.
using UtcOffset = std::function<Seconds(Time)>;

/// A window whose time zone has been looked up.
struct ZonedWindow {
  Schedule schedule;
  Seconds duration{0};
  UtcOffset offset;
};

/// `now` if a window is open or there are none, and otherwise when the next one opens. A window whose start the clocks
/// skip opens as much later as they jumped; one whose start they repeat opens the first time.
[[nodiscard]] Time next_opening(const std::vector<ZonedWindow>& windows, Time now);

}  // namespace tare::rollout
