#pragma once

#include <set>
#include <string>
#include <vector>

#include "rollout/disruptions.h"
#include "rollout/member.h"

namespace tare::rollout {

/// Lets nodes change, one after another, for as long as their pods' PodDisruptionBudgets allow it. A restart counts as
/// a disruption of every pod on the node.
class BudgetGate {
 public:
  enum class Answer { Yes, No, NotKnownYet };

  /// `changing` is the nodes of every policy that change already. A listing that has kept a node waiting is trusted
  /// for `patience`.
  BudgetGate(const Disruptions& disruptions, BudgetMode mode, std::vector<std::string> changing, Seconds patience,
             Time now)
      : disruptions_(disruptions), mode_(mode), changing_(std::move(changing)), patience_(patience), now_(now) {}

  /// After a Yes, the node counts as changing.
  [[nodiscard]] Answer admit(const std::string& node);

  /// The nodes whose Pods must be listed before more can be said.
  [[nodiscard]] const std::set<std::string>& to_list() const { return to_list_; }
  /// The budgets that have kept a node waiting.
  [[nodiscard]] const std::set<std::string>& spent() const { return spent_; }
  /// Whether a node has had to wait because the budgets themselves are unknown.
  [[nodiscard]] bool is_blind() const { return is_blind_; }

 private:
  [[nodiscard]] Answer judge(const std::string& node);
  [[nodiscard]] bool count_changing();

  const Disruptions& disruptions_;
  BudgetMode mode_;
  std::vector<std::string> changing_;
  Seconds patience_;
  Time now_;
  std::size_t counted_ = 0;  ///< how many of `changing_` are in `taken_`
  BudgetUse taken_;
  bool is_blind_ = false;
  std::set<std::string> to_list_;
  std::set<std::string> spent_;
};

}  // namespace tare::rollout
