#include "audit/recommend.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/history.h"
#include "api/policy.h"
#include "audit/pool_policy.h"

namespace tare::audit {
namespace {

advice::NodeHistory history_of(const Node& node, const RecommendQuestion& question) {
  advice::NodeHistory history;
  if (question.history) {
    if (const auto found = question.history->find(node.name); found != question.history->end()) history = found->second;
  } else if (node.report) {
    history = {.since = node.report->observed_since, .summaries = node.report->history};
  }
  return {node.name, advice::Amounts(node.capacity), node.max_pods, history.since, std::move(history.summaries)};
}

advice::Recommendation recommend_for(const PoolAdvice& pool, const RecommendQuestion& question, Time now) {
  advice::Pool histories(now);
  for (const Node* node : pool.nodes) histories.add_node(history_of(*node, question));
  // Which pool a policy's former nodes were in is known only if it has just the one.
  if (const Json* own = policy_of_just(pool.nodes, question.policies); own != nullptr && !question.history) {
    for (auto& gone : api::read_pool_history(document::at(*own, {"status", "recommendation", "history"})))
      histories.add_kept(std::move(gone));
  }
  return advice::recommend(histories, question.headroom_percent);
}

void try_policy(PoolAdvice& pool) {
  pool.values = api::read_values(document::Field(pool.policy["spec"]), pool.pool.name);
  Scenario scenario("");
  scenario.add_for_pool(pool.pool.name, pool.values);
  Totals totals;
  std::map<std::string, std::pair<std::size_t, std::string>> refusals;
  for (const Node* node : pool.nodes) {
    const Outcome outcome = scenario.try_on(*node);
    totals.add(*node, {outcome});
    for (const Refusal& each : outcome.refusals)
      ++refusals.try_emplace(each.reason, 0, fmt::format("on {}, {}", node->name, each.message)).first->second.first;
  }
  pool.trial = totals.trials.at(0);
  for (const auto& [reason, found] : refusals) {
    pool.notes.push_back(
        fmt::format("the agent may refuse {} ({}): {}", count_of(found.first, "node"), reason, found.second));
  }
}

}  // namespace

std::vector<PoolAdvice> recommend_pools(const Fleet& fleet, const RecommendQuestion& question) {
  std::vector<PoolAdvice> pools;
  PolicyWriter writer(fleet, question);
  for (PoolNodes& group : group_by_pool(fleet.nodes)) {
    PoolAdvice& pool = pools.emplace_back(PoolAdvice{std::move(group)});
    pool.recommendation = recommend_for(pool, question, fleet.at);
    pool.too_little_history = advice::too_little_history(pool.recommendation, question.min_history);
    if (const std::string missing = describe_missing(pool.recommendation);
        !missing.empty() && !pool.recommendation.fits.empty())
      pool.notes.push_back(missing);
    if (pool.too_little_history) continue;
    for (const auto& [r, line] : pool.recommendation.fits) {
      for (const advice::Outlier& outlier : line.outliers) pool.notes.push_back(describe(outlier, r));
    }
    writer.write(pool);
    try_policy(pool);
  }
  return pools;
}

std::optional<Scenario> recommended_scenario(const std::vector<PoolAdvice>& pools) {
  std::optional<Scenario> scenario;
  for (const PoolAdvice& pool : pools) {
    if (pool.too_little_history) continue;
    if (!scenario) scenario.emplace("recommended");
    scenario->add_for_pool(pool.pool.name, pool.values);
  }
  return scenario;
}

}  // namespace tare::audit
