#include "cli/recommend/history.h"

#include <fmt/format.h>

#include <algorithm>

#include "audit/prometheus_history.h"
#include "cli/terminal.h"

namespace tare::cli {

std::map<std::string, advice::NodeHistory> history_from_prometheus(Prometheus& prometheus, Seconds window,
                                                                   const audit::Fleet& fleet) {
  // So that an answer stays small with thousands of nodes.
  const auto points_at_once = std::clamp<std::int64_t>(100'000 / static_cast<std::int64_t>(fleet.nodes.size()), 8, 400);
  const Time now = fleet.at;
  Progress progress;
  progress.show("asking Prometheus");
  // A young Prometheus gets finer steps. Its first sample may lie up to a coarse step before the one that is found.
  const auto oldest = prometheus.query(audit::PrometheusHistory::oldest_query({window}));
  const Seconds found(oldest.empty() ? now.time_since_epoch().count() : audit::value_of(oldest[0]).value_or(0));
  const Seconds length = std::min(now - Time(found) + window / 336 + Seconds(60), window + window / 336);

  audit::PrometheusHistory history(fleet.nodes, length);
  const Seconds step = history.step();
  for (Time from = now - (length / step + 1) * step; from <= now; from += points_at_once * step) {
    progress.show(fmt::format("asking Prometheus: {} to go", k8s::describe_duration(now - from)));
    const Time to = std::min(from + (points_at_once - 1) * step, now);
    for (const auto series : audit::PrometheusHistory::kSeries)
      history.add(series, prometheus.query_range(history.query(series), from, to, step));
    history.end_stretch();
  }
  auto histories = history.histories();
  if (histories.empty()) throw std::runtime_error(explain_missing_series(prometheus));
  return histories;
}

}  // namespace tare::cli
