#include "rollout/schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <stdexcept>
#include <string>
#include <vector>

namespace tare::rollout {
namespace {

struct CronField {
  std::string_view name;
  int least;
  int most;
  std::string_view words;  ///< three letters for each value from `least`
};

constexpr std::array<CronField, 5> kCronFields{{{"minute", 0, 59},
                                                {"hour", 0, 23},
                                                {"day of the month", 1, 31},
                                                {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
                                                {"day of the week", 0, 7, "sunmontuewedthufrisat"}}};

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

int read_cron_value(std::string_view text, const CronField& field) {
  std::string word(text);
  for (char& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (std::size_t i = 0; i < field.words.size(); i += 3) {
    if (field.words.substr(i, 3) == word) return field.least + static_cast<int>(i / 3);
  }
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < field.least || value > field.most) {
    throw std::invalid_argument(fmt::format("has {:?} for the {}, which runs from {} to {}", text.substr(0, 32),
                                            field.name, field.least, field.most));
  }
  return value;
}

std::bitset<64> read_cron_field(std::string_view text, const CronField& field) {
  std::bitset<64> chosen;
  for (const std::string_view item : split_at(text, ',')) {
    const auto slash = item.find('/');
    const bool has_step = slash != std::string_view::npos;
    const int stride = has_step ? read_cron_value(item.substr(slash + 1), {"step", 1, field.most}) : 1;
    const std::string_view range = item.substr(0, slash);
    const auto dash = range.find('-');
    const int first = range == "*" ? field.least : read_cron_value(range.substr(0, dash), field);
    int last = range == "*" || has_step ? field.most : first;
    if (dash != std::string_view::npos) last = read_cron_value(range.substr(dash + 1), field);
    if (last < first) throw std::invalid_argument(fmt::format("has the range {:?}, which runs backwards", range));
    for (int value = first; value <= last; value += stride) chosen.set(value);
  }
  return chosen;
}

}  // namespace

bool Schedule::includes(std::chrono::local_days day) const {
  const std::chrono::year_month_day date(day);
  const bool by_date = days[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays[std::chrono::weekday(day).c_encoding()];
  return months[static_cast<unsigned>(date.month())] && (either_day ? by_date || by_weekday : by_date && by_weekday);
}

Schedule parse_schedule(std::string_view text) {
  auto parts = split_at(text, ' ');
  std::erase(parts, std::string_view());
  if (parts.size() != kCronFields.size()) {
    throw std::invalid_argument("needs five fields: minute, hour, day, month and weekday, as in \"0 2 * * sat\"");
  }
  const auto field = [&](std::size_t i) { return read_cron_field(parts[i], kCronFields[i]); };
  Schedule schedule{field(0), field(1), field(2), field(3), field(4), parts[2] != "*" && parts[4] != "*"};
  if (schedule.weekdays[7]) schedule.weekdays.set(0);

  constexpr std::chrono::local_days kLeapYear(std::chrono::year(2000) / 1 / 1);
  for (int day = 0; day < 366; ++day) {
    if (schedule.includes(kLeapYear + std::chrono::days(day))) return schedule;
  }
  throw std::invalid_argument("never comes: none of its months has such a day");
}

}  // namespace tare::rollout
