#include "rollout/budget_gate.h"

namespace tare::rollout {
namespace {

// Pods move, so only a recent listing lets a node through.
constexpr Seconds kListingLifetime{10};

}  // namespace

bool BudgetGate::count_changing() {
  for (; counted_ < changing_.size(); ++counted_) {
    const Disruptions::Listing* listed = disruptions_.listing(changing_[counted_]);
    if (listed == nullptr) {
      to_list_.insert(changing_[counted_]);
      return false;
    }
    for (const auto& [key, pods] : listed->use) taken_[key] += pods;
  }
  return true;
}

BudgetGate::Answer BudgetGate::judge(const std::string& node) {
  if (mode_ == BudgetMode::Ignore) return Answer::Yes;
  const Disruptions::Listing* listed = disruptions_.listing(node);
  // A node that goes alone needs no listing, but the next is judged by the one that it has.
  const bool is_stale = listed != nullptr && now_ - listed->at > kListingLifetime;
  if (mode_ == BudgetMode::BestEffort && changing_.empty() && !is_stale) return Answer::Yes;
  is_blind_ = !disruptions_.is_synced();
  if (is_blind_) return Answer::NotKnownYet;
  if (!disruptions_.has_budgets()) return Answer::Yes;
  if (!count_changing()) return Answer::NotKnownYet;

  if (listed != nullptr && now_ - listed->at <= patience_) {
    bool fits = true;
    for (const auto& [key, pods] : listed->use) {
      const bool is_alone = mode_ == BudgetMode::BestEffort && taken_[key] == 0;
      if (is_alone || taken_[key] + pods <= disruptions_.allowed(key)) continue;
      spent_.insert(key);
      fits = false;
    }
    if (!fits) return Answer::No;
    if (!is_stale) return Answer::Yes;
  }
  to_list_.insert(node);
  return Answer::NotKnownYet;
}

BudgetGate::Answer BudgetGate::admit(const std::string& node) {
  const Answer answer = judge(node);
  if (answer == Answer::Yes) changing_.push_back(node);
  return answer;
}

}  // namespace tare::rollout
