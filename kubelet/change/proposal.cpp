#include "kubelet/change/proposal.h"

#include <fmt/format.h>

#include <algorithm>

#include "kubelet/change/guard.h"
#include "kubelet/change/health_gate.h"
#include "kubelet/preflight/pod_rules.h"

namespace tare::kubelet {
namespace {

using reservation::Accounts;

Expectation expectation(const PreflightFacts& facts, const reservation::KubeletValues& values) {
  const KubeletState& state = facts.state;
  Expectation expected{.values = values, .has_node = !state.installation.kubeconfig.empty()};
  expected.ignores_storage = !state.configured.start.isolates_storage;
  if (state.configured.start.limits_pods && state.machine.capacity[Resource::Pid] && facts.pid_limit) {
    expected.pid_limit = Pids{reservation::account(state.machine, values).pods_limit(Resource::Pid)};
  }
  return expected;
}

// A file that was written again with the same values needs no restart, if the Node can vouch for that.
bool runs_as_configured(const PreflightFacts& facts, const Expectation& configured) {
  const KubeletState& state = facts.state;
  if (state.edited.empty()) return true;
  if (state.running.values != state.configured.values || !facts.view.node) return false;
  return !find_difference(configured,
                          {.node = static_cast<const k8s::Node&>(*facts.view.node), .pid_limit = facts.pid_limit});
}

bool has_nvidia_gpu(const PreflightFacts& facts) {
  const auto is_gpu = [](const auto& resource) { return resource.first.starts_with("nvidia.com/"); };
  const auto& node = facts.view.node;
  return facts.host.has_nvidia_gpu ||
         (node && std::any_of(node->named_allocatable.begin(), node->named_allocatable.end(), is_gpu));
}

// Karpenter plans with the reservation that it launched the node with.
void warn_of_karpenter(const PreflightFacts& facts, const reservation::Plan& plan, std::vector<std::string>& warnings) {
  if (!facts.view.node || !facts.view.node->labels.find("karpenter.sh/nodepool")) return;
  if (plan.own.max_pods()) {
    warnings.push_back(
        fmt::format("Karpenter made this node and expects room for {} pods, but the plan leaves {}; set "
                    "maxPods in its node class too, or it will buy nodes that pods do not fit",
                    facts.state.original.values.max_pods.value_or(0), *plan.own.max_pods()));
  }
  const Accounts& next = plan.accounts;
  const Resources expected = reservation::account(facts.state.machine, facts.state.original.values).allocatable;
  for (const Resource resource : {Resource::Cpu, Resource::Memory, Resource::Storage}) {
    if (next.allocatable.of(resource) >= expected.of(resource)) continue;
    warnings.push_back(fmt::format(
        "Karpenter made this node and expects {} of allocatable {}, but the plan leaves {}; put the output of `tare "
        "export karpenter` in its node class, or it will buy nodes that pods do not fit",
        reservation::describe_amount(resource, expected.of(resource)), names_of(resource).policy,
        reservation::describe_amount(resource, next.allocatable.of(resource))));
    return;
  }
}

// What is wrong with the values themselves comes first, then what keeps Tare from this node, then the rest.
Findings in_order(const Findings& found, const Findings& obstacles) {
  Findings findings = found;
  const auto rest = std::stable_partition(findings.begin(), findings.end(), [](const Finding& each) {
    return !concerns_pods(each.reason) && each.reason != Reason::PendingEdits &&
           each.reason != Reason::KubeletWouldNotStart && each.reason != Reason::Unreadable;
  });
  findings.insert(rest, obstacles.begin(), obstacles.end());
  return findings;
}

// Says whether the loss of pods was accepted.
bool drop_accepted(Findings& findings, const PreflightFacts& facts, const ChangeOptions& options, Time now,
                   Proposal& proposal) {
  const auto is_about_pods = [](const Finding& each) { return concerns_pods(each.reason); };
  const bool risks_pods = std::any_of(findings.begin(), findings.end(), is_about_pods);
  const bool drains = risks_pods && options.drain && proposal.planned_state.restarts &&
                      drain_would_do(facts, proposal.planned_state, *options.drain, now);
  std::erase_if(findings, [&](const Finding& each) {
    const bool is_accepted =
        is_about_pods(each) ? options.force : each.reason == Reason::PendingEdits && options.accept_pending_edits;
    if (is_accepted) proposal.warnings.push_back("accepted: " + each.message.substr(0, each.message.rfind("; ")));
    return is_accepted || (drains && is_about_pods(each));
  });
  for (Finding& each : findings) {
    if (is_about_pods(each) && options.drain && facts.view.pods)
      each.message += describe_spared(*facts.view.pods, *options.drain);
  }
  return risks_pods && options.force;
}

NamedAmounts devices_of_plugins(const OwnNode& node, const PreflightFacts& facts) {
  NamedAmounts devices;
  for (const auto& [name, count] : node.named_allocatable) {
    if (count > 0 && is_plugin_resource(facts.checkpoints.devices, name)) devices[name] = count;
  }
  return devices;
}

std::optional<Finding> check_node_may_restart(const OwnNode& node, const ChangeOptions& options) {
  if (node.is_being_removed()) return being_removed();
  const bool is_tainted = options.block == SchedulingBlock::Taint && node.has_taint(k8s::kChangeTaint);
  if (!options.is_second_check || options.block == SchedulingBlock::None || node.cordoned || is_tainted)
    return std::nullopt;
  return Finding{Reason::CannotCordon,
                 fmt::format("someone has {} the node in the middle of this change; try again",
                             options.block == SchedulingBlock::Cordon ? "uncordoned" : "removed Tare's taint from")};
}

void plan_restart(const PreflightFacts& facts, const EditPlan& edit, const Preflight& preflight, SchedulingBlock block,
                  Proposal& proposal) {
  Change& change = proposal.change;
  change.unit = facts.state.installation.unit;
  if (const auto& node = facts.view.node) {
    change.block = block;
    change.unhealthy_before = unhealthy_conditions(*node);
    change.expect_old.devices = change.expect_new.devices = devices_of_plugins(*node, facts);
    if (block == SchedulingBlock::Cordon && !node->cordoned && facts.view.pods)
      proposal.cordon_warnings = warn_of_cordon(*facts.view.pods);
  }
  change.needs_reload = preflight.pending.has_unit;
  change.expect_old.may_be_not_ready = change.expect_new.may_be_not_ready = facts.view.node && !facts.view.node->ready;
  if (change.spares_reload && (edit.guard_needs_reload || change.needs_reload)) {
    proposal.warnings.push_back(fmt::format(
        "`systemctl daemon-reload` can take NVIDIA GPUs from running containers, so Tare does not run it here; "
        "until the next boot {}",
        change.needs_reload ? "the edits of the unit may not be loaded"
                            : "the guard cannot count the kubelet's starts, and acts only at its deadline"));
  }
}

}  // namespace

Proposal decide(const PreflightFacts& facts, const EditPlan& edit, const Committed& committed, const Goal& goal,
                const ChangeOptions& options, Time now) {
  const KubeletState& state = facts.state;
  Proposal proposal{.plan = edit.plan, .refusal = edit.refusal};
  Change& change = proposal.change;
  change.files = edit.files;
  change.expect_old = expectation(facts, state.configured.values);
  change.expect_new = edit.is_written ? change.expect_old : expectation(facts, edit.plan.kubelet);
  if (const auto& process = state.installation.process) change.kubelet = process->id;
  change.summary = reservation::describe_change(state.running.values.settings, edit.plan.kubelet.settings);
  change.result = committed_after(committed, goal, edit.plan.own);
  change.result.owned = edit.owned;
  change.spares_reload = has_nvidia_gpu(facts);
  if (proposal.refusal) return proposal;

  const bool is_loaded = runs_as_configured(facts, change.expect_old);
  proposal.in_sync = change.files.empty() && is_loaded && (state.installation.process || edit.flaws.empty());
  if (proposal.in_sync) return proposal;

  const reservation::KubeletValues& values = change.expect_new.values;
  const bool changes_values = !is_loaded || values.settings != change.expect_old.values.settings;
  PlannedState& next =
      proposal.planned_state = {.values = values,
                                .flaws = edit.flaws,
                                .restarts = changes_values && options.restart && state.installation.process,
                                .puts_back = !state.installation.process && goal.kind == Goal::Kind::Repair &&
                                             committed.applied && committed.applied->settings == edit.plan.own};
  next.values.max_pods = pod_capacity(state.configured.start, state.machine, values.settings.max_pods());
  if (next.values.max_pods != state.running.values.max_pods) {
    change.expect_old.pod_capacity = state.running.values.max_pods;
    change.expect_new.pod_capacity = next.values.max_pods;
  }
  for (const FileChange& file : change.files) next.rewritten.push_back(file.path);
  const Preflight preflight = run_preflight(facts, next);

  const Accounts accounts = reservation::account(state.machine, values);
  Findings obstacles;
  if (const auto excess = reservation::over_limit(accounts, goal.policy.max_reserved); !excess.empty()) {
    obstacles.push_back({Reason::TooMuchReserved, excess[0] + "; reserve less, or raise that limit"});
  }
  if (edit.cannot_write) {
    obstacles.push_back(*edit.cannot_write);
  } else if (edit.cannot_restart && next.restarts) {
    obstacles.push_back(*edit.cannot_restart);
  }
  if (next.restarts && facts.view.node) {
    if (const auto obstacle = check_node_may_restart(*facts.view.node, options)) obstacles.push_back(*obstacle);
  }
  Findings findings = in_order(preflight.findings, obstacles);
  proposal.warnings = preflight.warnings;
  const bool loses_pods = drop_accepted(findings, facts, options, now, proposal);
  if (!findings.empty()) proposal.refusal = Refusal(std::move(findings));

  for (const std::string& hint : state.installation.unread_hints) {
    proposal.warnings.push_back(fmt::format("the kubelet is not started with {}, so it will not read that", hint));
  }
  warn_of_karpenter(facts, edit.plan, proposal.warnings);
  LimitChange limits = plan_limits(edit.enforced, state.running.values.settings, values.settings, committed.displaced);
  change.limits_on_undo = std::move(limits.on_undo);
  change.limits_on_confirm = std::move(limits.on_confirm);
  change.result.displaced = std::move(limits.displaced);
  if (!next.restarts) return proposal;
  plan_restart(facts, edit, preflight, options.block, proposal);
  const Resources before = reservation::account(state.machine, state.running.values).allocatable;
  change.grows = std::any_of(kResources.begin(), kResources.end(),
                             [&](Resource r) { return accounts.allocatable.of(r) > before.of(r); });
  change.grows = change.grows || next.values.max_pods > state.running.values.max_pods;
  if (facts.view.pods && !loses_pods) change.pods = expect_pods(*facts.view.pods, options.suspects, now);
  return proposal;
}

// systemd goes by the files' times, so it also minds the same content written again, and Tare's guard.
void ask_about_unit(PreflightFacts& facts, Systemd& systemd) {
  const std::string& unit = facts.state.installation.unit;
  if (unit.empty() || systemd.obstacle()) return;
  for (RequiredUnit& each : facts.unit_start.required) each.active_state = systemd.active_state(each.name);
  if (!facts.loaded) return;
  const std::string digest = facts.inputs.unit_digest();
  if (facts.loaded->unit == digest) return;
  if (!systemd.needs_reload(unit)) {
    facts.loaded->unit = digest;
  } else if (!facts.loaded->unit.empty()) {
    facts.unit_is_stale = true;
  } else {
    // After `systemctl enable --no-reload` newer versions say so of every unit, even of one that has no file.
    facts.unit_is_stale = !Guard(facts.state.root(), systemd).awaits_reload() && !systemd.needs_reload("init.scope");
  }
}

}  // namespace tare::kubelet
