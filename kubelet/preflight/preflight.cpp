#include "kubelet/preflight/preflight.h"

#include <fmt/format.h>

#include <algorithm>

#include "kubelet/preflight/admission.h"
#include "kubelet/preflight/managers.h"
#include "reservation/plan.h"

namespace tare::kubelet {
namespace {

using reservation::Accounts;

// The files tell what the checkpoint was made with only while a kubelet runs on them.
std::int64_t cores_reserved_now(const Facts& facts, const InForce& now, bool puts_back) {
  const KubeletState& state = facts.state;
  if (state.installation.process && state.edited.empty()) return reserved_cores(now.accounts);
  return checkpointed_cores(state.configured.start, facts.checkpoints.cpu, state.machine.capacity.cpu(), puts_back)
      .value_or(state.edited.empty() ? reserved_cores(now.accounts) : cores_held_back(facts.view.node));
}

// A file that the running kubelet has loaded has shown that its flaw is not fatal there.
Findings check_flaws(const KubeletState& state, const PendingEdits& pending, const Labels& flaws) {
  Findings findings;
  for (const auto& flaw : flaws) {
    const auto has_it = [&](const auto& paths) { return std::count(paths.begin(), paths.end(), flaw.first) > 0; };
    if (state.installation.process && !has_it(state.edited) && !has_it(pending.paths)) continue;
    findings.push_back(
        {Reason::BrokenConfiguration, fmt::format("{} {}, which stops a kubelet; fix it", flaw.first, flaw.second)});
  }
  return findings;
}

Findings check_start(const Facts& facts, const PendingEdits& pending) {
  const StartSettings& start = facts.state.configured.start;
  const auto& node = facts.view.node;
  // Another program of unknown release may have the newest defaults.
  const auto assumed = pending.has_program && !facts.next_release ? Release{99} : facts.next_release;
  Findings findings = check_host_conditions(facts.host, start, node, assumed);
  append(findings, check_checkpoints(facts.checkpoints, start, node ? node->release : std::nullopt));
  append(findings, facts.missing_files);
  return findings;
}

Finding describe_pending(const PendingEdits& pending) {
  return {Reason::PendingEdits,
          fmt::format("a restart would load what the running kubelet has not: {}; undo that, restart the kubelet "
                      "yourself, or accept it with --accept-pending-edits or rollout.acceptPendingEdits",
                      fmt::join(pending.items, ", "))};
}

Findings check_shrinking(const Facts& facts, const InForce& now, const Prospect& next, const Accounts& accounts) {
  Findings findings;
  const auto shrinks = [&](Resource r) {
    return accounts.allocatable[r] && accounts.allocatable.of(r) < now.allocatable.of(r);
  };
  const ClusterView& view = facts.view;
  // An API server that is away must not cost the node its reservation. What the pods use is still checked.
  const bool may_go_blind = next.puts_back && !view.error.empty();
  const bool needs_pods = std::any_of(kResources.begin(), kResources.end(), shrinks) ||
                          (next.restarts && !facts.state.installation.kubeconfig.empty());
  if (!view.pods && needs_pods && !may_go_blind) {
    findings.push_back(
        {Reason::PodsUnknown,
         fmt::format("the node's pods cannot be read ({}), so some may not survive; fix that", view.error)});
  }
  for (const Resource resource : kResources) {
    if (!view.pods || !shrinks(resource)) continue;
    if (auto finding = check_requests(resource, accounts.allocatable.of(resource), *view.pods))
      findings.push_back(*finding);
  }
  append(findings, check_usage(facts.state.configured.start, now, accounts, facts.load));
  append(findings, check_thresholds(now, next.values.settings[reservation::Group::Eviction], facts.load));
  return findings;
}

// Between 1.30 and 1.31 the hash by which a kubelet knows its containers changed.
Findings check_release_change(const OwnNode& node, std::optional<Release> next, const BoundPods& pods) {
  std::vector<std::string> names;
  for (const BoundPod& pod : pods) {
    if (pod.phase == BoundPod::Phase::Running) names.push_back(pod.name);
  }
  if (names.empty() || !node.release || (node.release <= Release{30}) == (next.value_or(Release{99}) <= Release{30}))
    return {};
  return {{Reason::PodsWouldBeRejected,
           "a kubelet from the other side of 1.31 restarts every container; drain the node first", names}};
}

void check_admission(const Facts& facts, const InForce& now, const Prospect& next, const Accounts& accounts,
                     Preflight& result) {
  const ClusterView& view = facts.view;
  if (!view.node || !view.pods) return;
  const StartSettings& start = facts.state.configured.start;
  Admission admission{start,
                      facts.checkpoints,
                      after_thresholds(*view.node, now, next.values.settings[reservation::Group::Eviction], facts.load),
                      facts.next_release,
                      accounts.allocatable,
                      next.values.max_pods.value_or(110),
                      facts.huge_pages,
                      facts.host.has_apparmor};
  // A lack of room that the change itself causes has been named already.
  const auto has_named_pods = [](const Finding& each) {
    return each.reason == Reason::PodsWouldNotFit && !each.pods.empty();
  };
  if (std::any_of(result.findings.begin(), result.findings.end(), has_named_pods))
    admission.allocatable = view.node->allocatable;
  append(result.findings, replay_admission(admission, *view.pods));
  if (result.pending.has_program)
    append(result.findings, check_release_change(*view.node, facts.next_release, *view.pods));

  const auto unready = pods_that_go_unready(*view.pods, start, facts.next_release);
  if (unready.empty()) return;
  result.warnings.push_back(
      fmt::format("a restart of this kubelet makes {} probed pod{} unready, and so out of service, until the readiness "
                  "and startup probes have passed again: {}",
                  unready.size(), unready.size() == 1 ? "" : "s", some_of(unready)));
}

}  // namespace

Prospect plain_restart(const KubeletState& state) { return {state.configured.values, state.configured.flaws}; }

Preflight run_preflight(const Facts& facts, const Prospect& next) {
  const KubeletState& state = facts.state;
  const StartSettings& start = state.configured.start;
  const Accounts accounts = reservation::account(state.machine, next.values);
  const InForce now = known_in_force(state, facts.view.node);
  Preflight result;
  Findings& findings = result.findings;

  if (const auto problem = reservation::leaves_nothing(accounts)) {
    findings.push_back({Reason::LeavesNothing, *problem + "; reserve less"});
    return result;
  }
  if (next.restarts && facts.loaded) {
    result.pending = find_pending_edits(*facts.loaded, facts.inputs, next.rewritten);
    if (facts.unit_is_stale && !result.pending.has_unit) {
      result.pending.items.push_back(state.installation.unit + " (written since the last `systemctl daemon-reload`)");
      result.pending.has_unit = true;
    }
  }
  append(findings, check_flaws(state, result.pending, next.flaws));
  if (next.restarts) append(findings, check_start(facts, result.pending));
  append(findings,
         check_managers(start, facts.checkpoints.cpu, cores_reserved_now(facts, now, next.puts_back), accounts));
  append(findings, check_enforced(start, now, accounts, facts.load));
  if (!result.pending.items.empty()) findings.push_back(describe_pending(result.pending));

  // Pods outlive their kubelet.
  if (!state.installation.process && facts.load.pods.tasks <= Pids{0}) return result;
  append(findings, check_shrinking(facts, now, next, accounts));
  if (next.restarts) check_admission(facts, now, next, accounts, result);
  return result;
}

}  // namespace tare::kubelet
