#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "reporter/inventory.h"
#include "reporter/resource.h"
#include "reporter/rollout/drains.h"
#include "reporter/rollout/histories.h"
#include "reporter/rollout/recommendation.h"
#include "telemetry/metrics.h"

namespace tare::reporter {

/// Runs the rollout's steps for every ReservationPolicy and every node: stores what they decide, and then performs it.
class RolloutController {
 public:
  /// The pods that a node's agent is to measure; absent while that is not known.
  using Measures = std::function<std::optional<std::vector<api::Measure>>(const std::string& node)>;

  struct Options {
    Seconds start_length;  ///< for which a node counts as starting, after it joined
    Seconds recommend_interval;
  };

  RolloutController(k8s::Loop& loop, k8s::Client& client, Inventory& nodes, Options options, Measures measures,
                    Drains::Forbids forbids);

  /// `object` is null once it is deleted.
  void policy_changed(const std::string& name, const Json* object);
  void budget_changed(const std::string& key, const Json* object);
  void budgets_synced() { cache_.budgets_synced(); }
  void node_changed(const std::string& name);
  void measure_changed(const std::string& node) { node_queue_.add(node); }
  void deadlocks_changed(const std::map<std::string, std::string>& deadlocks) { cache_.deadlocks_changed(deadlocks); }
  /// The policy that is going to change the node; empty if none is.
  [[nodiscard]] std::string policy_due_on(const std::string& node) const {
    return cache_.policy_due_on(node, k8s::now());
  }
  /// Reports grow old without any event to say so.
  void sweep();

  void set_leading(bool is_leading);
  void add_metrics(telemetry::Scrape& scrape) const;

 private:
  struct Policy {
    OwnedStatus resource;
    api::Assignment assignment;
    std::optional<AdaptiveSpec> adaptive;
    Json applied;                                  ///< the learned rules that are in `assignment`
    std::shared_ptr<const PolicyHistory> history;  ///< until the step that it was gathered for is stored
  };

  [[nodiscard]] rollout::Cache::Hooks hooks();
  [[nodiscard]] rollout::NodeRecord find(const std::string& name) const;
  [[nodiscard]] bool is_late(const k8s::Node& node, const std::string& policy, Time now) const;
  [[nodiscard]] Work reconcile_policy(const std::string& name);
  void policy_stored(const OwnedStatus& written);
  [[nodiscard]] api::ReportSpec spec_for(const k8s::Node& node, const rollout::NodeStep& step, Time now) const;
  [[nodiscard]] Work reconcile_node(const std::string& name);
  [[nodiscard]] Histories::Request ask_for_histories();
  [[nodiscard]] Work list_for_budgets(const std::string& node);
  [[nodiscard]] Work list_replacements(const std::string& key);

  k8s::Client& client_;
  k8s::EventRecorder events_;
  Inventory& nodes_;
  Seconds start_length_;
  Measures measures_;
  std::map<std::string, Policy> policies_;
  std::map<std::string_view, std::int64_t> abandoned_taints_{{k8s::kChangeTaint, 0}, {k8s::kProtectionTaint, 0}};
  rollout::Cache cache_;
  WorkQueue policy_queue_;
  WorkQueue node_queue_;
  WorkQueue listing_queue_;  ///< of nodes, and of policies behind a slash
  Histories histories_;
  Drains drains_;
};

}  // namespace tare::reporter
