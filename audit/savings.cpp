#include "audit/savings.h"

#include <algorithm>
#include <map>

namespace tare::audit {
namespace {

Space planned_space(const fleet::Node& node, const Prediction& prediction, const Resources& change) {
  Space planned = allocatable_space(node);
  const auto is_excessive = [](const Refusal& each) {
    return each.is_certain && (each.reason == "LeavesNothing" || each.reason == "TooMuchReserved");
  };
  if (std::any_of(prediction.refusals.begin(), prediction.refusals.end(), is_excessive)) return planned;
  planned[space::kCpu] += change.cpu().value;
  planned[space::kMemory] += change.memory().value;
  planned[space::kStorage] += change.of(Resource::Storage);
  if (prediction.max_pods) planned[space::kPods] = std::min(planned[space::kPods], *prediction.max_pods);
  return planned;
}

}  // namespace

void Savings::operator+=(const Savings& other) {
  worst = {worst.nodes + other.worst.nodes, add_money(worst.monthly, other.worst.monthly)};
  best = {best.nodes + other.best.nodes, add_money(best.monthly, other.best.monthly)};
  oversized_pods += other.oversized_pods;
}

PoolSavings::PoolSavings(const std::vector<const fleet::Node*>& nodes, const Prices& prices)
    : nodes_(nodes), prices_(prices) {
  allocatable_.reserve(nodes.size());
  for (const fleet::Node* node : nodes) allocatable_.push_back(allocatable_space(*node));
  today_ = pack_pods(nodes, allocatable_);
}

Savings PoolSavings::under(const Scenario& scenario) const {
  std::vector<Space> worst;
  std::vector<Space> best;
  for (const fleet::Node* node : nodes_) {
    const Prediction prediction = scenario.try_on(*node);
    worst.push_back(planned_space(*node, prediction, prediction.change.worst));
    best.push_back(planned_space(*node, prediction, prediction.change.best));
  }
  Savings savings = with(worst);
  if (best == worst) return savings;
  const Saving at_best = with(best).best;
  if (at_best.nodes > savings.worst.nodes) savings.best = at_best;
  return savings;
}

Savings PoolSavings::with(const std::vector<Space>& allocatable) const {
  bool grows = false;
  bool shrinks = false;
  for (std::size_t i = 0; i < allocatable.size(); ++i) {
    for (const std::size_t r : space::kAll) {
      grows = grows || allocatable[i][r] > allocatable_[i][r];
      shrinks = shrinks || allocatable[i][r] < allocatable_[i][r];
    }
  }
  if (!grows && !shrinks) return {};
  const Packing packing = pack_pods(nodes_, allocatable);
  const std::int64_t saved = std::ssize(today_.nodes) - std::ssize(packing.nodes);
  // Packing is a heuristic, which can do better with less room. And a pod that is left out saves nothing.
  const bool is_saving = saved > 0 && grows && packing.oversized_pods == 0;
  const bool is_addition = saved < 0 && shrinks;
  const Saving saving = is_saving || is_addition ? Saving{saved, price_of_difference(packing)} : Saving();
  return {saving, saving, packing.oversized_pods};
}

std::optional<double> PoolSavings::price_of_difference(const Packing& other) const {
  std::map<const fleet::Node*, int> saved;
  for (const fleet::Node* node : today_.nodes) ++saved[node];
  for (const fleet::Node* node : other.nodes) --saved[node];
  double sum = 0;
  for (const auto& [node, count] : saved) {
    if (count == 0) continue;
    const auto price = prices_.monthly(*node);
    if (!price) return std::nullopt;
    sum += count * *price;
  }
  return sum;
}

}  // namespace tare::audit
