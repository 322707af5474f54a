#pragma once

#include <bitset>
#include <chrono>
#include <string_view>

namespace tare::rollout {

/// A cron schedule, as a CronJob takes it: minute, hour, day of the month, month and day of the week.
struct Schedule {
  std::bitset<64> minutes;
  std::bitset<64> hours;
  std::bitset<64> days;
  std::bitset<64> months;
  std::bitset<64> weekdays;  ///< Sunday is 0
  bool either_day = false;   ///< both day fields are restricted, and then cron is content with one of them

  [[nodiscard]] bool includes(std::chrono::local_days day) const;
  bool operator==(const Schedule&) const = default;
};

/// Throws std::invalid_argument, also for a schedule that never comes.
[[nodiscard]] Schedule parse_schedule(std::string_view text);

}  // namespace tare::rollout
