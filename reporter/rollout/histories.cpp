#include "reporter/rollout/histories.h"

#include "api/history.h"
#include "api/resource.h"
#include "k8s/objects/exclusion.h"
#include "rollout/member.h"

namespace tare::reporter {
namespace {

// The one name in the queue.
constexpr const char* kHistories = "the daemons' history";

}  // namespace

void HistoryQuery::add_policy(const std::string& name, std::int64_t headroom_percent,
                              std::vector<advice::NodeHistory> kept) {
  policies_[name] = {headroom_percent, std::move(kept)};
}

void HistoryQuery::add_node(const std::string& policy, const k8s::Node& node) {
  const auto found = policies_.find(policy);
  if (found == policies_.end() || k8s::exclusion_of(node)) return;
  members_[node.name] = {&found->first, node.uid, node.created, {advice::Amounts(node.capacity), node.max_pods}};
}

std::map<std::string, advice::Evidence> HistoryQuery::run(k8s::Client& client, Time now) {
  using document::at;
  using Report = advice::Pool::Report;
  std::map<std::string, advice::Pool> pools;
  for (const auto& [name, policy] : policies_) pools.emplace(name, now);

  const auto add = [&](const std::string& name, const Member& member, const Json& status) {
    advice::NodeHistory node{name, member.shape.capacity, member.shape.max_pods,
                             k8s::parse_time(document::text_at(status, {"daemons", "observedSince"})),
                             api::read_history(at(status, {"daemons", "history"}))};
    const bool is_fresh = now - k8s::parse_time(document::text_at(status, {"reportedAt"})) <= rollout::kReportLifetime;
    const bool is_new = node.summaries.empty() && now - member.created < std::chrono::minutes(5);
    pools.at(*member.policy)
        .add_node(std::move(node), is_new     ? Report::NotDueYet
                                   : is_fresh ? Report::Fresh
                                              : Report::Stale);
  };
  client.list(std::string(api::kReportsPath), [&](const Json& report) {
    const auto member = members_.find(document::text_at(report, {"metadata", "name"}));
    if (member == members_.end() || at(report, {"status", "nodeUID"}) != member->second.uid) return;
    add(member->first, member->second, at(report, {"status"}));
    members_.erase(member);
  });
  for (const auto& [name, member] : members_) add(name, member, Json());

  std::map<std::string, advice::Evidence> evidence;
  for (auto& [name, policy] : policies_) {
    advice::Pool& pool = pools.at(name);
    for (advice::NodeHistory& node : policy.kept) pool.add_kept(std::move(node));
    evidence[name] = advice::weigh(pool, policy.headroom_percent);
  }
  return evidence;
}

void Histories::list_soon() {
  queue_.add(kHistories, Seconds(1));
  wait_ = Seconds(20);
}

Work Histories::list() {
  const auto request = std::make_shared<Request>(ask_());
  if (request->query.empty()) return {};
  return on_worker([this, request] {
    return on_loop([this, request, found = request->query.run(client_, k8s::now())]() mutable {
      request->answered(std::move(found));
      queue_.add(kHistories, std::min(wait_, interval_));
      wait_ = std::min(2 * wait_, interval_);
      return Work();
    });
  });
}

}  // namespace tare::reporter
