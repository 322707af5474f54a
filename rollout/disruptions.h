#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "k8s/objects/labels.h"
#include "k8s/objects/time.h"

namespace tare::rollout {

/// What a rollout needs of a PodDisruptionBudget.
struct DisruptionBudget {
  std::optional<k8s::Selector> selector;  ///< absent selects no pod
  std::int64_t allowed = 0;               ///< none while its status is of an earlier spec
};

struct LabelledPod {
  std::string namespace_;
  k8s::LabelSet labels;
};

/// How many of a node's pods each budget covers, by "namespace/name".
using BudgetUse = std::map<std::string, std::int64_t>;

/// The cluster's PodDisruptionBudgets, and their use on the nodes whose Pods were listed. No Pod is kept.
class Disruptions {
 public:
  struct Listing {
    BudgetUse use;
    Time at;
  };

  /// `key` is "namespace/name". `budget` is empty once it is deleted.
  void set_budget(const std::string& key, std::optional<DisruptionBudget> budget);
  /// After the first whole list. Until then any pod may have any budget.
  void set_synced() { is_synced_ = true; }
  void set_pods(const std::string& node, const std::vector<LabelledPod>& pods, Time now);
  void forget(const std::string& node) { listings_.erase(node); }

  [[nodiscard]] bool is_synced() const { return is_synced_; }
  [[nodiscard]] bool has_budgets() const { return !budgets_.empty(); }
  [[nodiscard]] std::int64_t allowed(const std::string& key) const { return budgets_.at(key).allowed; }
  [[nodiscard]] std::vector<std::string> covering(const LabelledPod& pod) const;
  /// Null if the node's Pods were not listed under the budgets' present selectors.
  [[nodiscard]] const Listing* listing(const std::string& node) const;

 private:
  bool is_synced_ = false;
  std::map<std::string, DisruptionBudget> budgets_;
  std::map<std::string, Listing> listings_;
};

}  // namespace tare::rollout
