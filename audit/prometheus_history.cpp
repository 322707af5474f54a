#include "audit/prometheus_history.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare::audit {
namespace {

using Series = PrometheusHistory::Series;

Resource resource_of(Series series) {
  constexpr std::array kOrder{Resource::Memory, Resource::Cpu, Resource::Pid};
  return kOrder.at((static_cast<std::size_t>(series) + kOrder.size() - 1) % kOrder.size());
}

}  // namespace

std::string PrometheusHistory::oldest_query(const Window& window) {
  const std::string times = R"(min(timestamp(container_memory_working_set_bytes{id="/"})))";
  return fmt::format("min_over_time({}[{}s:{}s])", times, window.length.count(),
                     std::max(window.length / 336, Seconds(1)).count());
}

PrometheusHistory::PrometheusHistory(const std::vector<Node>& nodes, Seconds length)
    : matcher_(nodes), step_(std::max(length / 336, Seconds(5))) {}

std::string PrometheusHistory::query(Series series) const {
  const Resource r = resource_of(series);
  const Window mean_of{std::max(step_, Seconds(300))};
  std::string now = series == Series::Pods         ? pods_query()
                    : series >= Series::KubeMemory ? services_query(r, mean_of)
                                                   : daemons_query(r, mean_of);
  if (r == Resource::Cpu) return now;
  // The highest since the point before; for pods, also while the daemons give their memory back.
  const Seconds back = series == Series::Pods ? step_ + std::chrono::minutes(10) : step_;
  return fmt::format("max_over_time(({0})[{1}s:{2}s]) or ({0})", now, back.count(),
                     std::max(step_ / 6, Seconds(5)).count());
}

void PrometheusHistory::add(Series series, const Json::array_t& result) {
  const Resource r = resource_of(series);
  for (const auto& [node, points] : matcher_.ranges(result)) {
    for (const auto& [at, value] : points) {
      advice::Sample& sample = stretch_[node][at];
      const std::int64_t amount = std::max<std::int64_t>(value, series == Series::Cpu ? 1 : 0);
      (series == Series::Pods ? sample.pods : series >= Series::KubeMemory ? sample.kube[r] : sample.used[r]) = amount;
    }
  }
}

void PrometheusHistory::end_stretch() {
  for (auto& [node, samples] : std::exchange(stretch_, {})) {
    for (auto& [at, sample] : samples) {
      if (sample.used[Resource::Memory] <= 0) continue;
      sample.at = at;
      sample.length = step_;
      // The root's working set has none of the kernel's memory, and the pods', which is taken from it, has theirs.
      sample.used[Resource::Memory] += sample.pods * kMi;
      recorded_.try_emplace(node, Recorded{at}).first->second.recorder.add(sample);
    }
  }
}

std::map<std::string, advice::NodeHistory> PrometheusHistory::histories() const {
  std::map<std::string, advice::NodeHistory> all;
  for (const auto& [node, recorded] : recorded_)
    all[node] = {.since = recorded.since, .summaries = recorded.recorder.history()};
  return all;
}

}  // namespace tare::audit
