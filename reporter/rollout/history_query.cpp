#include "reporter/rollout/history_query.h"

#include <algorithm>
#include <functional>

#include "advice/keep.h"
#include "api/daemons.h"
#include "api/history.h"
#include "api/resource.h"
#include "k8s/objects/exclusion.h"
#include "rollout/member.h"

namespace tare::reporter {
namespace {

// The command recommends by pool, so a policy keeps each of its pools' history. Its status must stay small.
constexpr std::size_t kMostPoolsKept = 8;
constexpr std::size_t kKeptADayForAPolicy = 16;
constexpr std::size_t kKeptADayForAPool = 6;
constexpr std::size_t kSampledToKeep = 24;
constexpr std::int64_t kReportsBetweenPrunings = 256;

// Only a node whose history the pool still holds can turn out to be an outlier.
void prune(LargestServices& services, advice::PoolHistory& pool) {
  std::set<std::string_view> held;
  for (const advice::Member* member : pool.members()) held.insert(member->name);
  std::erase_if(services, [&](const auto& each) { return !held.contains(each.first.first); });
}

}  // namespace

void HistoryQuery::add_policy(const std::string& name, const std::optional<AdaptiveSpec>& spec,
                              std::vector<advice::NodeHistory> kept) {
  policies_[name] = {spec, std::move(kept)};
}

void HistoryQuery::add_node(const std::string* policy, const k8s::Node& node) {
  if (policies_.empty() || k8s::exclusion_of(node)) return;
  Member& member = members_[node.name];
  member = {nullptr, node.uid, node.created, api::without_summaries(node)};
  pools_.insert(member.node.pool);
  const auto found = policy != nullptr ? policies_.find(*policy) : policies_.end();
  if (found == policies_.end()) return;
  member.policy = &found->second;
  ++member.policy->nodes_by_pool[member.node.pool];
  if (const auto& spec = member.policy->spec)
    member.node.max_pods = std::min(node.max_pods, spec->written.fixed.max_pods().value_or(node.max_pods));
}

// A node or a pool that has gone leaves its history behind. One that has moved to another policy does not.
void HistoryQuery::forget_what_has_moved(Policy& policy) const {
  std::erase_if(policy.kept, [&](const advice::NodeHistory& node) {
    if (const auto member = members_.find(node.name); member != members_.end()) return member->second.policy != &policy;
    return !node.pool.empty() && pools_.contains(node.pool) && !policy.nodes_by_pool.contains(node.pool);
  });
  // An earlier release did not name the pool.
  if (policy.nodes_by_pool.size() != 1) return;
  for (advice::NodeHistory& node : policy.kept) {
    if (node.pool.empty()) node.pool = policy.nodes_by_pool.begin()->first;
  }
}

void HistoryQuery::make_pools(Policy& policy, Time now) {
  if (policy.spec) policy.all.emplace(now, advice::PoolHistory::Options{policy.spec->adaptive.excluded});
  for (const advice::NodeHistory& node : policy.kept) policy.nodes_by_pool.try_emplace(node.pool);
  std::multimap<std::size_t, std::string, std::greater<>> largest_first;
  for (const auto& [pool, nodes] : policy.nodes_by_pool) largest_first.emplace(nodes, pool);
  for (const auto& [nodes, pool] : largest_first) {
    if (policy.by_pool.size() < kMostPoolsKept)
      policy.by_pool.try_emplace(pool, now, advice::PoolHistory::Options{.sampled = kSampledToKeep, .heaviest = 0});
  }
}

void HistoryQuery::add_report(Member& member, const Json& status, Time now) {
  advice::NodeHistory node = member.node;
  node.since = k8s::parse_time(document::text_at(status, {"daemons", "observedSince"}));
  node.summaries = api::read_history(document::at(status, {"daemons", "history"}));
  const bool is_fresh = now - k8s::parse_time(document::text_at(status, {"reportedAt"})) <= rollout::kReportLifetime;
  const auto report = advice::PoolHistory::report_of(node, is_fresh, now - member.created);
  Policy& policy = *member.policy;
  if (const auto pool = policy.by_pool.find(node.pool); pool != policy.by_pool.end())
    pool->second.add_node(node, report);
  if (!policy.all) return;
  const api::DaemonDetails details = api::read_daemon_details(document::at(status, {"daemons"}));
  for (const Resource r : kResources) {
    if (const api::Service* service = details.largest(r)) policy.largest_services[{node.name, r}] = service->name;
  }
  policy.all->add_node(std::move(node), report);
  if (policy.all->attendance().present % kReportsBetweenPrunings == 0) prune(policy.largest_services, *policy.all);
}

PolicyHistory HistoryQuery::finish(Policy& policy) {
  for (const advice::NodeHistory& node : policy.kept) {
    if (const auto pool = policy.by_pool.find(node.pool); pool != policy.by_pool.end()) pool->second.add_kept(node);
    if (policy.all) policy.all->add_kept(node);
  }
  PolicyHistory history;
  for (auto& [name, pool] : policy.by_pool) {
    const auto kept = advice::to_keep(pool, std::min(kKeptADayForAPool, kKeptADayForAPolicy / policy.by_pool.size()));
    history.kept.insert(history.kept.end(), kept.begin(), kept.end());
  }
  if (policy.all && policy.spec->adaptive.mode == advice::Adaptive::Mode::Apply) {
    history.evidence = advice::gather_evidence(*policy.all);
  } else if (policy.all) {
    history.evidence = {advice::recommend(*policy.all)};
  }
  if (!history.evidence) return history;
  for (const auto& [r, fit] : history.evidence->recommendation.main().fits) {
    for (const advice::Outlier& outlier : fit.outliers)
      history.largest_services.insert(policy.largest_services.extract({outlier.node, r}));
  }
  return history;
}

std::map<std::string, PolicyHistory> HistoryQuery::run(k8s::Client& client, Time now) {
  for (auto& [name, policy] : policies_) {
    forget_what_has_moved(policy);
    make_pools(policy, now);
  }
  std::erase_if(members_, [](const auto& each) { return each.second.policy == nullptr; });
  client.list(std::string(api::kReportsPath), [&](const Json& report) {
    const auto member = members_.find(document::text_at(report, {"metadata", "name"}));
    if (member == members_.end() || document::at(report, {"status", "nodeUID"}) != member->second.uid) return;
    add_report(member->second, document::at(report, {"status"}), now);
    members_.erase(member);
  });
  for (auto& [name, member] : members_) add_report(member, Json(), now);

  std::map<std::string, PolicyHistory> histories;
  for (auto& [name, policy] : policies_) histories[name] = finish(policy);
  return histories;
}

}  // namespace tare::reporter
