#pragma once

#include <array>
#include <map>
#include <string>

#include "advice/history.h"
#include "audit/promql.h"

namespace tare::audit {

/// Turns cAdvisor's series into the daily history that an agent would have kept.
class PrometheusHistory {
 public:
  enum class Series { Pods, Memory, Cpu, Threads, KubeMemory, KubeCpu, KubeThreads };
  static constexpr std::array kSeries{Series::Pods,       Series::Memory,  Series::Cpu,        Series::Threads,
                                      Series::KubeMemory, Series::KubeCpu, Series::KubeThreads};

  /// An instant query: the time of the oldest sample within `window`.
  [[nodiscard]] static std::string oldest_query(const Window& window);

  /// For `length` of history. The nodes must outlive it.
  PrometheusHistory(const std::vector<Node>& nodes, Seconds length);

  [[nodiscard]] Seconds step() const { return step_; }
  /// A range query, for points a `step` apart.
  [[nodiscard]] std::string query(Series series) const;

  /// Takes every series of one stretch, and then `end_stretch`. Stretches go from the oldest to the newest.
  void add(Series series, const Json::array_t& result);
  void end_stretch();

  [[nodiscard]] std::map<std::string, advice::NodeHistory> histories() const;

 private:
  struct Recorded {
    Time since;
    advice::Recorder recorder;
  };

  SeriesMatcher matcher_;
  Seconds step_;
  std::map<std::string, std::map<Time, advice::Sample>> stretch_;
  std::map<std::string, Recorded> recorded_;
};

}  // namespace tare::audit
