#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "advice/recommend.h"
#include "audit/inventory.h"
#include "audit/totals.h"

/// A recommendation for each pool, and the policy that would apply it.
namespace tare::audit {

struct RecommendQuestion {
  Seconds min_history = std::chrono::days(7);
  std::int64_t headroom_percent = advice::kDefaultHeadroomPercent;
  k8s::Selector selector;                ///< that chose the fleet's nodes
  std::map<std::string, Json> policies;  ///< the cluster's ReservationPolicies, by name
  /// By node, from Prometheus. It stands in for all NodeReports' history.
  std::optional<std::map<std::string, advice::NodeHistory>> history;
};

struct PoolAdvice : PoolNodes {
  advice::Recommendation recommendation;
  std::optional<std::string> too_little_history;

  // With enough history only.
  Json policy;
  bool has_selector = false;  ///< the policy selects just these nodes; else it selects all, and must not be applied
  reservation::Policy values;
  Trial trial;
  std::vector<std::string> notes;
};

/// By name. It points into `fleet`.
[[nodiscard]] std::vector<PoolAdvice> recommend_pools(const Fleet& fleet, const RecommendQuestion& question);

/// Each pool under its own recommendation; absent if none has one.
[[nodiscard]] std::optional<Scenario> recommended_scenario(const std::vector<PoolAdvice>& pools);

}  // namespace tare::audit
