#include "recommend/recommend.h"

#include <fmt/format.h>

#include <algorithm>

#include "advice/explain.h"
#include "document/phrases.h"
#include "recommend/pool_history.h"
#include "recommend/pool_policy.h"
#include "recommend/pool_selector.h"

namespace tare::recommend {
namespace {

using Nodes = std::vector<const fleet::Node*>;

advice::Amounts reserved_on(const fleet::Node& node) {
  advice::Amounts reserved(audit::room_for_daemons(node));
  // A Node shows only the sum with the eviction threshold, which is this by default.
  constexpr std::int64_t kThreshold = 100 * kMi;
  if (!node.split) reserved[Resource::Memory] = std::max<std::int64_t>(reserved[Resource::Memory] - kThreshold, 0);
  return reserved;
}

advice::Served served(const PoolAdvice& pool, std::size_t group, const Nodes& nodes, Seconds min_history) {
  const advice::GroupNeeds& needs = pool.recommendation.needs.at(group);
  advice::Served result{.needs = &needs, .may_lower = needs.history >= min_history};
  for (const fleet::Node* node : nodes) {
    const advice::InForce own{pool.shape_of(*node), 1, reserved_on(*node)};
    const auto alike = std::find_if(result.in_force.begin(), result.in_force.end(), [&](const advice::InForce& each) {
      return each.shape == own.shape && each.reserved == own.reserved;
    });
    if (alike == result.in_force.end()) {
      result.in_force.push_back(own);
    } else {
      ++alike->nodes;
    }
  }
  return result;
}

std::vector<Nodes> nodes_by_group(const PoolAdvice& pool) {
  const std::vector<advice::NodeGroup>& groups = pool.recommendation.groups;
  std::vector<Nodes> nodes(groups.size());
  for (const fleet::Node* node : pool.nodes) {
    const auto type = advice::type_of(node->instance_type(), advice::Amounts(node->capacity));
    nodes[advice::group_of(groups, node->name, type)].push_back(node);
  }
  return nodes;
}

// A group that no selector picks out stays under the main policy, which then does not lower it.
std::vector<GroupAdvice> decide_groups(const PoolAdvice& pool, const std::optional<k8s::Selector>& of_pool,
                                       Seconds min_history) {
  const std::vector<Nodes> nodes = nodes_by_group(pool);
  std::vector<GroupAdvice> groups{{0, nodes[0], of_pool}};
  std::vector<advice::Served> under_main{served(pool, 0, nodes[0], Seconds())};
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    if (nodes[i].empty()) continue;
    const advice::Served own = served(pool, i, nodes[i], min_history);
    const auto selector = of_pool ? narrowed(*of_pool, pool, nodes[i], pool.recommendation.groups[i]) : std::nullopt;
    if (selector && !own.needs->fits.empty()) {
      groups.push_back({i, nodes[i], selector, advice::decide({own}, pool.headroom)});
    } else {
      under_main.push_back(own);
      groups[0].nodes.insert(groups[0].nodes.end(), nodes[i].begin(), nodes[i].end());
    }
  }
  groups[0].rules = advice::decide(under_main, pool.headroom);
  return groups;
}

Bytes memory_under(const PoolAdvice& pool) {
  Bytes sum;
  for (const GroupAdvice& group : pool.groups) {
    const auto rule = group.rules.find(Resource::Memory);
    if (rule == group.rules.end()) continue;
    for (const fleet::Node* node : group.nodes)
      sum += {advice::reserved_by(rule->second, rule->first, pool.shape_of(*node))};
  }
  return sum;
}

// Absent if it would change no node.
std::optional<std::int64_t> automatic_ceiling(const PoolAdvice& pool) {
  const std::int64_t ceiling = advice::ceiling_for(pool.most_pods);
  const auto allows_more = [&](const fleet::Node* node) { return node->max_pods > ceiling; };
  if (!pool.former_max_pods) {
    return std::any_of(pool.nodes.begin(), pool.nodes.end(), allows_more) ? std::optional(ceiling) : std::nullopt;
  }
  // The policy's maxPods stays if it is enough and not much more, because a change restarts the kubelets.
  constexpr std::int64_t kMostPercentOfCeiling = 125;
  const bool suits = *pool.former_max_pods >= ceiling && 100 * *pool.former_max_pods <= kMostPercentOfCeiling * ceiling;
  return suits ? pool.former_max_pods : ceiling;
}

void decide_pool(PoolAdvice& pool, const fleet::Fleet& fleet, const RecommendQuestion& question, Seconds min_history) {
  const auto selector = selector_of(pool, fleet, question.selector);
  const auto decide_under = [&](std::optional<std::int64_t> max_pods) {
    pool.max_pods = max_pods;
    pool.groups = decide_groups(pool, selector, min_history);
    return memory_under(pool);
  };
  const auto automatic = automatic_ceiling(pool);
  if (question.chooses_max_pods || question.max_pods) {
    decide_under(question.max_pods ? question.max_pods : automatic);
    return;
  }
  const Bytes under_automatic = decide_under(automatic);
  const Bytes frees = decide_under(pool.former_max_pods) - under_automatic;
  if (automatic && automatic != pool.max_pods) pool.proposed = {*automatic, frees};
}

void add_to_scenario(const PoolAdvice& pool, audit::Scenario& scenario) {
  scenario.add_for_pool(pool.pool.name, pool.groups.at(0).values);
  for (const GroupAdvice& group : pool.groups) {
    if (group.group > 0)
      scenario.add_for_nodes(fmt::format("{}, {}", pool.pool.name, group.values.name), group.nodes, group.values);
  }
}

void try_policies(PoolAdvice& pool) {
  audit::Scenario scenario("");
  add_to_scenario(pool, scenario);
  audit::Totals totals;
  std::map<std::string, std::pair<std::size_t, std::string>> refusals;
  for (const fleet::Node* node : pool.nodes) {
    const audit::Prediction prediction = scenario.try_on(*node);
    totals.add(*node, {prediction});
    for (const audit::Refusal& each : prediction.refusals) {
      auto& [count, first] = refusals[each.reason];
      if (count == 0) first = fmt::format("on {}, {}", node->name, each.message);
      ++count;
    }
  }
  pool.trial = totals.trials.at(0);
  for (const auto& [reason, found] : refusals) {
    pool.notes.push_back(
        fmt::format("the agent may refuse {} ({}): {}", count_of(found.first, "node"), reason, found.second));
  }
}

bool is_below_assumed_need(const PoolAdvice& pool, const GroupAdvice& group, Resource resource) {
  const advice::Fits& fits = pool.recommendation.needs.at(group.group).fits;
  const auto fit = fits.find(resource);
  return fit != fits.end() && std::any_of(group.nodes.begin(), group.nodes.end(), [&](const fleet::Node* node) {
           const advice::Shape shape = pool.shape_of(*node);
           const std::int64_t reserved = advice::reserved_by(group.rules.at(fit->first), fit->first, shape);
           return static_cast<double>(reserved) < fit->second.need(shape).likely;
         });
}

void add_notes(PoolAdvice& pool) {
  for (const Resource resource : {Resource::Memory, Resource::Pid}) {
    const auto is_below = [&](const GroupAdvice& group) { return is_below_assumed_need(pool, group, resource); };
    if (std::none_of(pool.groups.begin(), pool.groups.end(), is_below)) continue;
    pool.notes.push_back(
        fmt::format("{} recommended than a full node may need, because that need rests on an assumption, which never "
                    "raises a value. A lower maxPods, or a history with fuller nodes, would settle it",
                    resource == Resource::Memory ? "less memory is" : "fewer PIDs are"));
  }
  for (std::string& sentence : describe_set_aside(pool.recommendation)) pool.notes.push_back(std::move(sentence));
  for (std::size_t i = 1; i < pool.recommendation.groups.size(); ++i) {
    if (pool.recommendation.needs[i].sizes.empty()) continue;
    const auto is_its = [&](const GroupAdvice& group) { return group.group == i; };
    const bool has_policy = std::any_of(pool.groups.begin(), pool.groups.end(), is_its);
    pool.notes.push_back(describe_heavier(pool.recommendation, i) +
                         (has_policy ? ". They get a policy of their own"
                                     : ". No label selects just them, so their size is not lowered below that"));
  }
  if (pool.max_pods && *pool.max_pods < pool.most_pods) {
    pool.notes.push_back(
        fmt::format("a node has run {} pods, which maxPods {} would not allow", pool.most_pods, *pool.max_pods));
  }
}

void say_how_history_would_last(PoolAdvice& pool, Time now, Seconds min_history) {
  const auto is_young = [&](const fleet::Node* node) {
    return node->policy.empty() && now - node->created < min_history;
  };
  const auto young = static_cast<std::size_t>(std::count_if(pool.nodes.begin(), pool.nodes.end(), is_young));
  if (2 * young <= pool.nodes.size()) return;
  pool.notes.push_back(fmt::format(
      "no policy selects these nodes, so the history of each goes when it does. If they live for less than "
      "{}, waiting will not help: apply any policy with rollout.mode Observe, which changes no node and keeps "
      "their history, or pass --prometheus auto",
      k8s::describe_duration(min_history)));
}

PoolAdvice advise(fleet::PoolNodes nodes, const fleet::Fleet& fleet, const RecommendQuestion& question,
                  PolicyWriter& writer) {
  PoolAdvice pool{std::move(nodes)};
  const auto present = usual_policy(pool.nodes, fleet.policies);
  advice::Adaptive settings = present ? present->adaptive.value_or(advice::Adaptive()) : advice::Adaptive();
  settings.excluded.insert(settings.excluded.end(), question.excluded.begin(), question.excluded.end());
  const Seconds min_history = question.min_history.value_or(settings.min_history);
  pool.headroom = question.headroom.value_or(settings.headroom);
  if (present) pool.former_max_pods = present->written.fixed.max_pods();

  advice::PoolHistory history = history_of(pool, fleet, question, std::move(settings.excluded));
  pool.recommendation = advice::recommend(history);
  pool.most_pods = pool.recommendation.most_pods;
  for (const fleet::Node* node : pool.nodes)
    pool.most_pods = std::max<std::int64_t>(pool.most_pods, std::ssize(node->pods));
  pool.too_little_history = advice::too_little_history(pool.recommendation, min_history);
  if (pool.recommendation.main().fits.empty()) return pool;
  if (pool.recommendation.attendance.missing > 0)
    pool.notes.push_back(describe_missing(pool.recommendation.attendance));
  if (pool.too_little_history) {
    if (!question.history) say_how_history_would_last(pool, fleet.at, min_history);
    return pool;
  }
  decide_pool(pool, fleet, question, min_history);
  add_notes(pool);
  writer.write(pool);
  try_policies(pool);
  return pool;
}

}  // namespace

advice::Shape PoolAdvice::shape_of(const fleet::Node& node) const {
  std::int64_t pods = node.max_pods;
  // A node that is at the former ceiling may allow more by itself.
  if (max_pods) pods = node.max_pods == former_max_pods ? *max_pods : std::min(pods, *max_pods);
  return {advice::Amounts(node.capacity), pods};
}

std::vector<PoolAdvice> recommend_pools(const fleet::Fleet& fleet, const RecommendQuestion& question) {
  std::vector<PoolAdvice> pools;
  PolicyWriter writer(fleet, question);
  for (fleet::PoolNodes& nodes : group_by_pool(fleet.nodes))
    pools.push_back(advise(std::move(nodes), fleet, question, writer));
  return pools;
}

std::optional<audit::Scenario> recommended_scenario(const std::vector<PoolAdvice>& pools) {
  std::optional<audit::Scenario> scenario;
  for (const PoolAdvice& pool : pools) {
    if (pool.too_little_history) continue;
    if (!scenario) scenario.emplace("recommended");
    add_to_scenario(pool, *scenario);
  }
  return scenario;
}

}  // namespace tare::recommend
