#include "kubelet/change/drain.h"

#include <fmt/format.h>

#include <algorithm>

#include "document/phrases.h"

namespace tare::kubelet {
namespace {

bool is_spared(const BoundPod& pod, const DrainRules& rules) {
  return std::any_of(rules.spared.begin(), rules.spared.end(), [&](const SparedPods& each) {
    return pod.name.starts_with(each.namespace_ + "/") && each.selector.matches(pod.labels);
  });
}

// A pod that nothing would make again stays, as do DaemonSets' and static pods and those marked not to be disrupted.
bool may_evict(const BoundPod& pod, const DrainRules& rules, Time now) {
  return pod.owner == BoundPod::Owner::Controller && !pod.has_finished() && now >= pod.disruption.protected_until &&
         (rules.takes_local_data || !pod.has_local_data) && !is_spared(pod, rules);
}

// What pods use is known only for all together, so it is judged when they have gone.
bool endangers_pods(const PreflightFacts& facts, const PlannedState& next, bool counts_use) {
  const Findings findings = run_preflight(facts, next).findings;
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& each) {
    return concerns_pods(each.reason) && (counts_use || each.reason != Reason::PodsWouldNotFit || !each.pods.empty());
  });
}

// A terminating pod goes by itself.
BoundPods take_pods_that_can_go(BoundPods& pods, const DrainRules& rules, Time now) {
  const auto stays = [&](const BoundPod& pod) {
    return pod.has_finished() || (!pod.deleting && !may_evict(pod, rules, now));
  };
  const auto first = std::stable_partition(pods.begin(), pods.end(), stays);
  BoundPods taken(std::make_move_iterator(first), std::make_move_iterator(pods.end()));
  pods.erase(first, pods.end());
  return taken;
}

}  // namespace

bool drain_would_do(PreflightFacts facts, const PlannedState& next, const DrainRules& rules, Time now) {
  if (!facts.view.pods || !(rules.takes_all || endangers_pods(facts, next, false))) return false;
  const bool takes_none = take_pods_that_can_go(*facts.view.pods, rules, now).empty();
  return !endangers_pods(facts, next, takes_none);
}

BoundPods choose_pods_to_drain(PreflightFacts facts, const PlannedState& next, const DrainRules& rules, Time now) {
  if (!facts.view.pods) return {};
  BoundPods& staying = *facts.view.pods;
  BoundPods candidates = take_pods_that_can_go(staying, rules, now);
  if (endangers_pods(facts, next, false)) return {};

  // Important pods get their room first, then the small ones, so that the fewest have to go. Terminating pods are last.
  std::stable_sort(candidates.begin(), candidates.end(), [](const BoundPod& a, const BoundPod& b) {
    return std::tuple(a.deleting, -a.priority, a.requests.memory(), a.requests.cpu()) <
           std::tuple(b.deleting, -b.priority, b.requests.memory(), b.requests.cpu());
  });
  BoundPods going;
  for (const BoundPod& pod : candidates) {
    staying.push_back(pod);
    const bool must_go = (rules.takes_all && may_evict(pod, rules, now)) || endangers_pods(facts, next, pod.deleting);
    if (!must_go) continue;
    staying.pop_back();
    going.push_back(pod);
  }
  return going;
}

std::string describe_spared(const BoundPods& pods, const DrainRules& rules) {
  std::vector<std::string> names;
  for (const BoundPod& pod : pods) {
    if (!pod.has_finished() && is_spared(pod, rules)) names.push_back(pod.name);
  }
  if (names.empty()) return "";
  return fmt::format("; no drain takes {}, whose sizing forbids a restart, so see that WorkloadSizing",
                     first_few(names));
}

BoundPods still_present(const BoundPods& chosen, const BoundPods& present) {
  BoundPods left;
  for (const BoundPod& pod : present) {
    const auto is_this_pod = [&](const BoundPod& each) { return each.uid == pod.uid; };
    if (!pod.has_finished() && std::any_of(chosen.begin(), chosen.end(), is_this_pod)) left.push_back(pod);
  }
  return left;
}

std::string describe_drain_timeout(const BoundPods& left, Seconds timeout) {
  std::vector<std::string> not_evicted;
  std::vector<std::string> terminating;
  for (const BoundPod& pod : left) (pod.deleting ? terminating : not_evicted).push_back(pod.name);
  if (not_evicted.empty()) {
    return fmt::format(
        "after {} the drain still waited for {} to terminate; see their grace periods and finalizers, "
        "or raise rollout.drain.timeout",
        k8s::describe_duration(timeout), first_few(terminating));
  }
  return fmt::format(
      "after {} the drain had not removed {}; see whether a PodDisruptionBudget or a webhook refuses "
      "their eviction and whether other nodes have room for them, or raise rollout.drain.timeout",
      k8s::describe_duration(timeout), first_few(not_evicted));
}

}  // namespace tare::kubelet
