#include "kubelet/change/drain.h"

#include <algorithm>

namespace tare::kubelet {
namespace {

// What pods use is known only for all together, so it is judged when they have gone.
bool endangers_pods(const Facts& facts, const Prospect& next, bool counts_use) {
  const Findings findings = run_preflight(facts, next).findings;
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& each) {
    return concerns_pods(each.reason) && (counts_use || each.reason != Reason::PodsWouldNotFit || !each.pods.empty());
  });
}

// A pod that is being deleted goes by itself.
BoundPods take_evictable(BoundPods& pods, DrainRules rules) {
  std::erase_if(pods, [](const BoundPod& pod) { return pod.deleting; });
  const auto first =
      std::stable_partition(pods.begin(), pods.end(), [&](const BoundPod& pod) { return !may_evict(pod, rules); });
  BoundPods taken(std::make_move_iterator(first), std::make_move_iterator(pods.end()));
  pods.erase(first, pods.end());
  return taken;
}

}  // namespace

bool may_evict(const BoundPod& pod, DrainRules rules) {
  return pod.owner == BoundPod::Owner::Controller && !pod.has_finished() && !pod.do_not_disrupt &&
         (rules.takes_local_data || !pod.has_local_data);
}

bool drain_would_do(Facts facts, const Prospect& next, DrainRules rules) {
  if (!facts.view.pods || !(rules.takes_all || endangers_pods(facts, next, false))) return false;
  const bool takes_none = take_evictable(*facts.view.pods, rules).empty();
  return !endangers_pods(facts, next, takes_none);
}

BoundPods choose_evictions(Facts facts, const Prospect& next, DrainRules rules) {
  if (!facts.view.pods) return {};
  BoundPods& staying = *facts.view.pods;
  BoundPods candidates = take_evictable(staying, rules);
  if (endangers_pods(facts, next, false)) return {};
  if (rules.takes_all) return candidates;

  // Important pods get their room first, and then the small ones, so that the fewest have to go.
  std::stable_sort(candidates.begin(), candidates.end(), [](const BoundPod& a, const BoundPod& b) {
    return std::tuple(-a.priority, a.requests.memory(), a.requests.cpu()) <
           std::tuple(-b.priority, b.requests.memory(), b.requests.cpu());
  });
  BoundPods evicted;
  for (const BoundPod& pod : candidates) {
    staying.push_back(pod);
    if (!endangers_pods(facts, next, false)) continue;
    staying.pop_back();
    evicted.push_back(pod);
  }
  return evicted;
}

}  // namespace tare::kubelet
