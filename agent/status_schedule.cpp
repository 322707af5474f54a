#include "agent/status_schedule.h"

#include <algorithm>
#include <cmath>

#include "api/accounts.h"
#include "api/daemons.h"

namespace tare::agent {
namespace {

// Below these a change is noise, whatever share of the figure it is.
double noise_floor(std::string_view key) {
  if (key == "growthBytesPerSecond") return 1024;
  if (key.ends_with("Bytes")) return 16 * kMi;
  return key == "pods" ? 0 : 50;
}

bool has_moved(const Json& from, const Json& to, std::string_view key) {
  if (from.is_number() && to.is_number()) {
    return std::abs(to.get<double>() - from.get<double>()) > std::max(from.get<double>() / 10, noise_floor(key));
  }
  if (!from.is_structured() || from.type() != to.type() || from.size() != to.size()) return from != to;
  for (auto a = from.begin(), b = to.begin(); a != from.end(); ++a, ++b) {
    if (has_moved(*a, *b, from.is_object() ? a.key() : "")) return true;
  }
  return false;
}

// A forecast's interval and horizon go with the next write.
Json without_intervals(Json workloads) {
  for (Json& each : workloads) {
    for (const char* key : {"slowestBytesPerSecond", "fastestBytesPerSecond", "horizonSeconds"}) each.erase(key);
  }
  return workloads;
}

// A message may quote a measured figure, and what it means is in the reason.
Json gist_of(const Json& status) {
  Json kept;
  for (const auto& [key, value] : status.items()) {
    const bool is_usage = key == "daemons" || key == "workloads" || key == "reportedAt";
    if (!is_usage && (key != "message" || document::at(status, {"state"}) == "Applying")) kept[key] = value;
  }
  if (!kept.contains("restart")) return kept;
  for (Json& finding : kept["restart"]["findings"]) finding = Json(document::at(finding, {"reason"}));
  return kept;
}

UsageFigures read_usage(const Json& status) {
  const Json& daemons = document::at(status, {"daemons"});
  return {api::read_resources(document::at(daemons, {"peak"})), api::read_daemon_details(daemons).is_under_pressure(),
          document::items_at(status, {"workloads"})};
}

}  // namespace

WrittenStatus::WrittenStatus(const Json& status)
    : state_(gist_of(status)), usage_(read_usage(status)), has_daemons_(status.contains("daemons")) {}

bool WrittenStatus::has_state(const Json& state) const { return state_ == gist_of(state); }

News WrittenStatus::compare(const UsageFigures& now) const {
  if (usage_.workloads.size() != now.workloads.size()) return News::State;
  const bool peak_has_moved =
      usage_.peak != now.peak && has_moved(api::write_resources(usage_.peak), api::write_resources(now.peak), "");
  const bool is_news = peak_has_moved || usage_.is_under_pressure != now.is_under_pressure ||
                       has_moved(without_intervals(usage_.workloads), without_intervals(now.workloads), "");
  return is_news ? News::Usage : News::None;
}

bool StatusSchedule::is_due(News news, std::chrono::milliseconds age) const {
  return news == News::State || (news == News::Usage && age >= with_new_usage) || age >= with_no_news;
}

}  // namespace tare::agent
