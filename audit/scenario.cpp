#include "audit/scenario.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace tare::audit {
namespace {

using reservation::Accounts;
using reservation::Group;

Resources Accounts::*part_of(Group group) {
  if (group == Group::Kube) return &Accounts::kube;
  return group == Group::System ? &Accounts::system : &Accounts::eviction;
}

/// A node's accounts under a policy, if the keys that it leaves alone hold the most that they can, and the least.
struct Ends {
  Accounts worst;
  Accounts best;
  bool restores_unknown = false;
};

void keep_other_keys(const fleet::Node& node, const fleet::Keys& set, Resource r, Ends& ends) {
  std::vector<Group> kept;
  std::size_t parts = 0;
  for (const Group group : reservation::kGroups) {
    if (group == Group::Eviction && r == Resource::Cpu) continue;
    ++parts;
    if (!set.contains({group, r})) kept.push_back(group);
  }
  if (kept.empty()) return;
  if (!node.split) {
    const std::int64_t held = node.held_back().of(r);
    // maxReservedPercent limits a disk's threshold by itself, and that is the default tenth nearly everywhere.
    const bool has_tenth = r == Resource::Storage && kept.size() > 1 && kept.back() == Group::Eviction;
    const std::int64_t threshold = has_tenth ? std::min(held, node.capacity.of(r) / 10) : 0;
    for (Accounts* end : {&ends.worst, &ends.best}) {
      if (end == &ends.best && kept.size() < parts) continue;
      (end->*part_of(kept.front()))[r] = held - threshold;
      if (has_tenth) end->eviction[r] = threshold;
    }
    return;
  }
  for (const Group group : kept) {
    const std::int64_t now = ((*node.split).*part_of(group)).of(r);
    const bool is_tares = node.report && node.report->overwritten.contains({group, r});
    (ends.worst.*part_of(group))[r] = now;
    (ends.best.*part_of(group))[r] = is_tares ? 0 : now;
    ends.restores_unknown = ends.restores_unknown || is_tares;
  }
}

Ends ends_of(const fleet::Node& node, const Accounts& own, const fleet::Keys& set) {
  Ends ends{own, own};
  for (const Resource r : fleet::kAllocatable) {
    if (!own.capacity[r]) continue;
    keep_other_keys(node, set, r, ends);
    const auto is_set = [&](Group group) { return set.contains({group, r}); };
    const bool is_touched = std::any_of(reservation::kGroups.begin(), reservation::kGroups.end(), is_set);
    for (Accounts* end : {&ends.worst, &ends.best}) {
      const std::int64_t huge = r == Resource::Memory ? node.huge_pages.value : 0;
      const std::int64_t left = std::max<std::int64_t>(end->capacity.of(r) - end->reserved(r) - huge, 0);
      end->allocatable[r] = is_touched || ends.restores_unknown ? left : node.allocatable.of(r);
      // What a machine with shared cores holds back is CPU that it does not have.
      if (r == Resource::Cpu && node.has_shared_cores) {
        end->allocatable[r] = std::min(end->allocatable.of(r), node.allocatable.of(r));
      }
    }
  }
  return ends;
}

// The agent checks requests only against a resource that shrinks.
bool overflows(const fleet::Node& node, const Accounts& next, Resource r) {
  return next.allocatable[r] && next.allocatable.of(r) < std::min(node.allocatable.of(r), node.requested.of(r));
}

std::vector<const fleet::Pod*> rejected_pods(const fleet::Node& node, const Accounts& next,
                                             std::optional<std::int64_t> max_pods) {
  std::vector<Resource> shrunk;
  k8s::Room::Amounts allocatable{max_pods.value_or(std::ssize(node.pods))};
  for (const Resource r : fleet::kAllocatable) {
    if (!overflows(node, next, r)) continue;
    shrunk.push_back(r);
    allocatable.push_back(next.allocatable.of(r));
  }
  std::vector<const fleet::Pod*> rejected;
  if (shrunk.empty() && allocatable[0] >= std::ssize(node.pods)) return rejected;
  k8s::Room room(allocatable);
  for (const fleet::Pod& pod : node.pods) {
    k8s::Room::Amounts requests{1};
    for (const Resource r : shrunk) requests.push_back(pod.requests().of(r));
    if (!room.admit(requests).empty()) rejected.push_back(&pod);
  }
  return rejected;
}

std::vector<Refusal> refusals_at(const fleet::Node& node, const Accounts& next, reservation::Percent limit) {
  if (const auto problem = reservation::leaves_nothing(next)) return {{"LeavesNothing", *problem}};
  std::vector<Refusal> refusals;
  if (const auto excess = reservation::over_limit(next, limit); !excess.empty()) {
    refusals.push_back({"TooMuchReserved", excess[0]});
  }
  std::vector<std::string> amounts;
  for (const Resource r : fleet::kAllocatable) {
    if (!overflows(node, next, r)) continue;
    amounts.push_back(fmt::format("{} more {}",
                                  reservation::describe_amount(r, node.requested.of(r) - next.allocatable.of(r)),
                                  names_of(r).policy));
  }
  if (!amounts.empty()) {
    refusals.push_back({"PodsWouldNotFit", fmt::format("pods request {} than would fit", fmt::join(amounts, " and "))});
  }
  return refusals;
}

std::vector<Refusal> refusals_of(const fleet::Node& node, const Ends& ends, reservation::Percent limit) {
  std::vector<Refusal> refusals = refusals_at(node, ends.best, limit);
  for (Refusal& possible : refusals_at(node, ends.worst, limit)) {
    const auto is_same = [&](const Refusal& each) { return each.reason == possible.reason; };
    possible.is_certain = false;
    if (std::none_of(refusals.begin(), refusals.end(), is_same)) refusals.push_back(possible);
  }
  if (node.report && node.report->restart && !node.report->restart->safe) {
    // A node that already has these values needs no restart.
    const bool changes = std::any_of(fleet::kAllocatable.begin(), fleet::kAllocatable.end(), [&](Resource r) {
      return ends.worst.allocatable[r] != node.allocatable[r] && ends.best.allocatable[r] != node.allocatable[r];
    });
    for (const auto& each : node.report->restart->findings) refusals.push_back({each.reason, each.message, changes});
  }
  return refusals;
}

void refuse_too_many_pods(const fleet::Node& node, Prediction& prediction) {
  if (!prediction.max_pods || std::ssize(node.pods) <= *prediction.max_pods) return;
  std::erase_if(prediction.refusals, [](const Refusal& each) { return each.reason == "PodsWouldNotFit"; });
  prediction.refusals.push_back({"PodsWouldNotFit", fmt::format("it runs {} pods, and maxPods would be {}",
                                                                node.pods.size(), *prediction.max_pods)});
}

void compare_with_use(const fleet::Node& node, const Accounts& least, const fleet::Keys& set, Prediction& prediction) {
  for (const Resource r : fleet::kShown) {
    if (!set.contains({Group::Kube, r}) && !set.contains({Group::System, r})) continue;
    prediction.reserved[r] = least.kube.of(r) + least.system.of(r);
    const std::int64_t used = node.usage ? node.usage->amounts.of(r) : 0;
    if (used > prediction.reserved.of(r)) prediction.shortfall[r] = used - prediction.reserved.of(r);
  }
}

}  // namespace

bool Change::is_exact() const { return worst.cpu() == best.cpu() && worst.memory() == best.memory(); }

void Change::operator+=(const Change& other) {
  fleet::add(worst, other.worst);
  fleet::add(best, other.best);
}

void Scenario::add(const reservation::Policy& policy, const rollout::Claim& claim) {
  if (!policies_.emplace(policy.name, policy).second) {
    throw std::invalid_argument(fmt::format("two policies are named {:?}; a cluster can hold only one", policy.name));
  }
  claims_.emplace(policy.name, claim);
}

void Scenario::add_for_pool(const std::string& pool, reservation::Policy policy) {
  policy.name = pool;
  policies_[pool] = std::move(policy);
}

void Scenario::add_for_nodes(const std::string& key, const std::vector<const fleet::Node*>& nodes,
                             reservation::Policy policy) {
  for (const fleet::Node* node : nodes) keys_by_node_[node->name] = key;
  add_for_pool(key, std::move(policy));
}

const Scenario::Planned& Scenario::plan(const reservation::Policy& policy, const fleet::Node& node) const {
  constexpr std::size_t kMaxPlans = 512;
  const std::int64_t max_pods = max_pods_ > 0 ? max_pods_ : node.max_pods;
  if (plans_.size() >= kMaxPlans) plans_.clear();
  const auto [entry, is_new] =
      plans_.try_emplace({policy.name,
                          {node.capacity.cpu().value, node.capacity.memory().value,
                           node.capacity[Resource::Storage].value_or(-1), node.huge_pages.value, max_pods}});
  if (is_new) {
    const reservation::Plan made = reservation::make_plan(
        policy, {node.capacity, node.huge_pages}, {.max_pods = max_pods > 0 ? std::optional(max_pods) : std::nullopt});
    entry->second = {made.accounts, fleet::keys_set_by(made), made.own.max_pods()};
  }
  return entry->second;
}

Prediction Scenario::try_on(const fleet::Node& node) const {
  Prediction prediction{rollout::choose(claims_, node.labels)};
  if (claims_.empty() && policies_.contains(node.pool.name)) prediction.policies = {node.pool.name};
  if (const auto own = keys_by_node_.find(node.name); own != keys_by_node_.end()) prediction.policies = {own->second};
  for (const Resource r : fleet::kAllocatable) {
    if (node.allocatable[r]) prediction.change.worst[r] = prediction.change.best[r] = 0;
  }
  if (prediction.policies.size() != 1) return prediction;

  const reservation::Policy& policy = policies_.at(prediction.policies[0]);
  const Planned& planned = plan(policy, node);
  const Ends ends = ends_of(node, planned.accounts, planned.keys);
  for (const Resource r : fleet::kAllocatable) {
    if (!node.allocatable[r] || !node.capacity[r]) continue;
    prediction.change.worst[r] = ends.worst.allocatable.of(r) - node.allocatable.of(r);
    prediction.change.best[r] = ends.best.allocatable.of(r) - node.allocatable.of(r);
  }
  prediction.refusals = refusals_of(node, ends, policy.max_reserved);
  if (planned.max_pods && (node.max_pods == 0 || *planned.max_pods < node.max_pods))
    prediction.max_pods = planned.max_pods;
  refuse_too_many_pods(node, prediction);
  prediction.rejected = rejected_pods(node, ends.worst, prediction.max_pods);
  compare_with_use(node, ends.best, planned.keys, prediction);
  prediction.restores_unknown = ends.restores_unknown;
  return prediction;
}

}  // namespace tare::audit
