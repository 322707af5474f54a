#include "kubelet/preflight/preflight.h"

#include <fmt/format.h>

#include <algorithm>

#include "kubelet/preflight/admission.h"
#include "kubelet/preflight/managers.h"
#include "kubelet/preflight/probes.h"
#include "reservation/plan.h"

namespace tare::kubelet {
namespace {

using reservation::Accounts;

// The files tell what the checkpoint was made with only while a kubelet runs on them.
std::int64_t cores_reserved_now(const PreflightFacts& facts, const InForce& now, bool puts_back) {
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

// Writing a drop-in makes the folder.
Findings check_config_folder(const PreflightFacts& facts, const PlannedState& next) {
  const std::string& folder = facts.state.installation.config_folder;
  const auto is_drop_in = [](const std::string& path) { return base_name(path) == kDropInName; };
  if (!facts.lacks_config_folder || std::any_of(next.rewritten.begin(), next.rewritten.end(), is_drop_in)) return {};
  return {stops_kubelet(fmt::format("its --config-dir, {}, is missing", folder), "create it")};
}

Findings check_start(const PreflightFacts& facts, const PlannedState& next, const PendingEdits& pending) {
  const StartSettings& start = facts.state.configured.start;
  const auto& node = facts.view.node;
  // Another program of unknown release may have the newest defaults.
  const auto assumed = pending.has_program && !facts.next_release ? Release{99} : facts.next_release;
  Findings findings = check_host_conditions(facts.host, start, node, assumed);
  const std::optional<Release> running = node ? node->release : std::nullopt;
  append(findings, check_checkpoints(facts.checkpoints, start, running));
  append(findings, check_listening(facts.listening, start));
  append(findings, check_config_folder(facts, next));
  append(findings, facts.needed_files.findings);
  if (pending.has_program) append(findings, check_new_program(facts.new_program, facts.state, running));
  append(findings, check_unit_start(facts.unit_start, facts.state.installation.unit));
  return findings;
}

Finding describe_pending(const PendingEdits& pending) {
  return {Reason::PendingEdits,
          fmt::format("a restart would load what the running kubelet has not: {}; undo that, restart the kubelet "
                      "yourself, or accept it with --accept-pending-edits or rollout.acceptPendingEdits",
                      fmt::join(pending.items, ", "))};
}

Findings check_shrinking(const PreflightFacts& facts, const BoundPods& pods, const InForce& now,
                         const PlannedState& next, const Accounts& accounts) {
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
  Resources shrunk;
  for (const Resource resource : kResources) {
    if (shrinks(resource)) shrunk[resource] = accounts.allocatable[resource];
  }
  append(findings, check_requests(shrunk, pods));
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
  if (names.empty() || !node.release || (node.release < Release{31}) == (next.value_or(Release{99}) < Release{31}))
    return {};
  return {{Reason::PodsWouldBeRejected,
           "a kubelet from the other side of 1.31 restarts every container; drain the node first", names}};
}

void check_admission(const PreflightFacts& facts, const BoundPods& pods, const InForce& now, const PlannedState& next,
                     const Accounts& accounts, Preflight& result) {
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
                      facts.host.has_apparmor,
                      relabel_at_start(*view.node, start)};
  // A lack of room that the change itself causes has been named already.
  const auto has_named_pods = [](const Finding& each) {
    return each.reason == Reason::PodsWouldNotFit && !each.pods.empty();
  };
  if (std::any_of(result.findings.begin(), result.findings.end(), has_named_pods))
    admission.allocatable = view.node->allocatable;
  append(result.findings, replay_admission(admission, pods));
  if (result.pending.has_program) append(result.findings, check_release_change(*view.node, facts.next_release, pods));
  if (const auto& relabelling = admission.relabelling; relabelling && relabelling->loses_a_value) {
    result.warnings.push_back("a new kubelet writes its own labels to the Node, which " + relabelling->changes);
  }
}

void check_after_admission(const PreflightFacts& facts, const BoundPods& pods, Preflight& result) {
  const auto& process = facts.state.installation.process;
  const KubeletRestart restart{.from = facts.view.node ? facts.view.node->release : std::nullopt,
                               .to = facts.next_release,
                               .last_start = process ? std::chrono::floor<Seconds>(process->started_at) : Time()};
  const ProbeEffects effects = check_probes(pods, facts.state.configured.start, restart);
  append(result.findings, effects.findings);
  result.warnings.insert(result.warnings.end(), effects.warnings.begin(), effects.warnings.end());
}

void check_pods(const PreflightFacts& facts, const InForce& now, const PlannedState& next, const Accounts& accounts,
                Preflight& result) {
  static const BoundPods kNone;
  const BoundPods& allocated = facts.view.pods ? *facts.view.pods : kNone;
  const auto resized = with_pending_resizes(allocated, now.allocatable, facts.checkpoints);
  const BoundPods& pods = resized ? *resized : allocated;
  append(result.findings, check_shrinking(facts, pods, now, next, accounts));
  if (!next.restarts) return;
  check_admission(facts, pods, now, next, accounts, result);
  check_after_admission(facts, pods, result);
  if (resized && facts.checkpoints.has_lost_allocations()) {
    result.warnings.push_back(
        fmt::format("{} is missing, so a new kubelet admits pods at the sizes that their resizes ask for",
                    facts.checkpoints.allocated.path));
  }
}

}  // namespace

PlannedState plain_restart(const KubeletState& state) { return {state.configured.values, state.configured.flaws}; }

Preflight run_preflight(const PreflightFacts& facts, const PlannedState& next) {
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
  if (next.restarts) append(findings, check_start(facts, next, result.pending));
  append(findings,
         check_managers(start, facts.checkpoints.cpu, cores_reserved_now(facts, now, next.puts_back), accounts));
  append(findings, check_enforced(start, now, accounts, facts.load));
  if (!result.pending.items.empty()) findings.push_back(describe_pending(result.pending));

  // Pods outlive their kubelet.
  if (!state.installation.process && facts.load.pods.tasks <= Pids{0}) return result;
  check_pods(facts, now, next, accounts, result);
  return result;
}

}  // namespace tare::kubelet
