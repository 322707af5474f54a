#include "rollout/window.h"

#include <algorithm>

namespace tare::rollout {
namespace {

using std::chrono::days;

// The 29th of February can be eight years away.
constexpr days kLongestGap{8 * 366};

Time to_utc(std::chrono::local_seconds local, const UtcOffset& offset) {
  const Time as_if_utc(local.time_since_epoch());
  const Seconds before = offset(as_if_utc - days(1));
  if (offset(as_if_utc - before) == before) return as_if_utc - before;
  const Seconds after = offset(as_if_utc + days(1));
  return as_if_utc - (offset(as_if_utc - after) == after ? after : before);
}

Time first_start_after(const ZonedWindow& window, Time moment) {
  const auto today =
      std::chrono::floor<days>(std::chrono::local_seconds(moment.time_since_epoch()) + window.offset(moment));
  Time first = Time::max();
  for (auto day = today - days(1); day < today + kLongestGap && first == Time::max(); day += days(1)) {
    if (!window.schedule.includes(day)) continue;
    for (int minute = 0; minute < 24 * 60; ++minute) {
      if (!window.schedule.hours[minute / 60] || !window.schedule.minutes[minute % 60]) continue;
      const Time start = to_utc(day + std::chrono::minutes(minute), window.offset);
      if (start > moment) first = std::min(first, start);
    }
  }
  return first;
}

}  // namespace

Time next_opening(const std::vector<ZonedWindow>& windows, Time now) {
  Time opening = windows.empty() ? now : Time::max();
  for (const ZonedWindow& window : windows)
    opening = std::min(opening, first_start_after(window, now - window.duration));
  return std::max(opening, now);
}

}  // namespace tare::rollout
