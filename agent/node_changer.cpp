#include "agent/node_changer.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "kubelet/change/health_gate.h"
#include "telemetry/log.h"

namespace tare::agent {
namespace {

using kubelet::Outcome;

std::string command_beside_agent() { return std::filesystem::read_symlink("/proc/self/exe").replace_filename("tare"); }

std::pair<const char*, const char*> event_words(Outcome::Kind kind) {
  switch (kind) {
    case Outcome::Kind::Applied:
      return {"ReservationApplied", ""};
    case Outcome::Kind::Refused:
      return {"ReservationRefused", "; refused, because "};
    case Outcome::Kind::RollbackFailed:
      return {"ReservationRollbackFailed", "; it failed, and so did its rollback: "};
    default:
      return {"ReservationRolledBack", "; undone, because "};
  }
}

}  // namespace

NodeChanger::NodeChanger(Parts parts, const Assignment& assignment)
    : parts_(parts),
      assignment_(assignment),
      node_(parts.settings.root, &parts.client, parts.settings.node),
      transaction_(kubelet::Transaction::begin({parts.settings.root,
                                                parts.systemd,
                                                node_,
                                                telemetry::log_info,
                                                parts.settings.limits,
                                                parts.settings.stop,
                                                {parts.settings.node},
                                                command_beside_agent()})) {}

kubelet::Facts NodeChanger::read_afresh() {
  kubelet::ClusterView view = kubelet::view_cluster(parts_.client, parts_.settings.node);
  if (view.node && view.node->uid != assignment_.spec.node_uid)
    throw std::runtime_error("the NodeReport is of an earlier Node");
  if (!view.pods) throw k8s::ApiError(view.error);
  fresh_node_ = view.node;
  return parts_.reader.read_facts(transaction().journal(), std::move(view), true);
}

void NodeChanger::check_still_wanted(const kubelet::BoundPods& pods) {
  using kubelet::Reason;
  const Assignment latest = parts_.settings.latest();
  const auto terms = [](const Assignment& each) {
    const api::Assignment policy = each.policy();
    return std::tuple(each.spec.grant.value_or(rollout::Grant()).attempt, policy.revision, policy.drain.when,
                      policy.drain.delete_empty_dir_data);
  };
  was_called_off_ = terms(latest) != terms(assignment_);
  if (was_called_off_)
    throw kubelet::Refusal(Reason::PodsWouldNotFit, "the rollout was stopped or edited during the drain");
  const bool is_cordoned = latest.view.node && latest.view.node->cordoned;
  if (std::exchange(has_seen_cordon_, is_cordoned) && !is_cordoned)
    throw kubelet::Refusal(Reason::CannotCordon, "someone uncordoned the node during its drain");
  for (const kubelet::BoundPod& pod : pods) {
    if (pod.do_not_disrupt && !pod.deleting)
      throw kubelet::Refusal(Reason::PodsWouldNotFit, pod.name + " was marked not to be disrupted during the drain");
  }
}

// The reporter makes the evictions, so that no agent has the right to evict another node's pods.
void NodeChanger::drain(const kubelet::BoundPods& pods, const Progress& progress) {
  const Seconds timeout = assignment_.policy().drain.timeout;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (kubelet::BoundPods left = pods; !left.empty();) {
    std::vector<std::string> names;
    std::vector<rollout::PodRef> evict;
    for (const kubelet::BoundPod& pod : left) {
      const auto slash = pod.name.find('/');
      names.push_back(pod.name);
      if (!pod.deleting) evict.push_back({pod.name.substr(0, slash), pod.name.substr(slash + 1), pod.uid});
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      drain_timeout_ = {fmt::format(
          "after {} the drain had not removed {}; see their PodDisruptionBudgets, or raise rollout.drain.timeout",
          k8s::describe_duration(timeout), kubelet::some_of(names))};
      throw kubelet::Refusal(kubelet::Reason::PodsWouldNotFit, drain_timeout_->message);
    }
    progress("draining " + kubelet::some_of(names), evict);
    if (!k8s::pause(std::chrono::milliseconds(500), parts_.settings.stop)) throw kubelet::Interrupted();
    left = node_.watched_pods().value_or(left);
    std::erase_if(left, [&](const kubelet::BoundPod& pod) {
      return pod.has_finished() ||
             std::none_of(pods.begin(), pods.end(), [&](const auto& each) { return each.uid == pod.uid; });
    });
    check_still_wanted(left);
  }
}

kubelet::Proposal NodeChanger::check_under_cordon(const kubelet::Goal& goal, kubelet::Manner manner,
                                                  const Progress& progress) {
  const auto propose = [&](const kubelet::Facts& facts) {
    auto proposal = kubelet::propose(facts, transaction().journal().committed, goal, manner, parts_.systemd);
    if (proposal.refusal) throw kubelet::Refusal(*proposal.refusal);
    return proposal;
  };
  manner.is_cordoned = true;
  node_.await_bound_pods(parts_.settings.stop);
  if (const auto rules = manner.drain) {
    const kubelet::Facts facts = read_afresh();
    kubelet::BoundPods going = kubelet::choose_evictions(facts, propose(facts).prospect, *rules);
    std::copy_if(facts.view.pods->begin(), facts.view.pods->end(), std::back_inserter(going),
                 [](const kubelet::BoundPod& pod) { return pod.deleting; });
    drain(going, progress);
    manner.drain.reset();
  }
  kubelet::Proposal proposal = propose(read_afresh());
  for (const std::string& warning : proposal.warnings) telemetry::log_warning(warning);
  progress(fmt::format("{}{}{}", proposal.change.summary, proposal.warnings.empty() ? "" : "; ",
                       fmt::join(proposal.warnings, "; ")),
           {});
  return proposal;
}

Outcome NodeChanger::apply(const Candidate& candidate, const std::string& grant, const std::vector<Time>& repairs,
                           const Progress& progress) {
  const bool is_repair = candidate.goal.kind == kubelet::Goal::Kind::Repair;
  const auto complete = [&](kubelet::Change change) {
    change.grant = grant;
    if (is_repair) change.result.repairs = repairs;
    // A node under its startup taint has no pods to judge it by, and a repair nothing else to go back to.
    const Seconds min_ready = assignment_.policy().min_ready;
    if (min_ready > Seconds(0) && !is_repair && !change.unit.empty() && fresh_node_ &&
        !assignment_.spec.grant.value().outside_budget) {
      change.gate = {Time(), min_ready, grant, transaction().journal().committed.applied.value_or(kubelet::Applied()),
                     kubelet::troubles_of(*fresh_node_)};
    }
    return change;
  };
  Outcome outcome = transaction().run(complete(candidate.proposal.change), [&] {
    return complete(check_under_cordon(candidate.goal, assignment_.manner(), progress).change);
  });
  record(candidate.proposal.change.summary, outcome);
  return outcome;
}

std::optional<Outcome> NodeChanger::recover() {
  if (transaction().journal().pending) return transaction().recover(true);
  look_at_gate();
  return std::nullopt;
}

// The failure is stored before the rollback begins, so that the next agent goes on with it.
void NodeChanger::look_at_gate() {
  const kubelet::Journal& journal = transaction().journal();
  const kubelet::ClusterView& view = assignment_.view;
  if (!journal.gate || !view.node || !view.pods) return;
  const kubelet::HealthGate gate = *journal.gate;
  // A kubelet that has died stays Ready in the API server for longer than most gates last.
  const auto sickness = kubelet::find_kubelet_process(parts_.settings.root)
                            ? kubelet::find_sickness(gate, *view.node, *view.pods)
                            : "the kubelet stopped";
  if (sickness && !journal.failure) {
    transaction().amend([&](kubelet::Journal& edited) {
      edited.failure = {edited.committed.applied.value_or(kubelet::Applied()).revision,
                        *sickness + " within minReadySeconds"};
    });
  }
  if (journal.failure) return put_back(gate);
  if (k8s::now() - gate.since <= gate.length) return;
  transaction().amend([&](kubelet::Journal& edited) {
    edited.gate.reset();
    edited.grant = gate.grant;
  });
}

void NodeChanger::put_back(const kubelet::HealthGate& gate) {
  const kubelet::Goal goal = kubelet::rollback_goal(gate.before);
  const kubelet::Manner manner{.accept_pending_edits = assignment_.policy().accept_pending_edits};
  const kubelet::Facts facts = read_afresh();
  const auto complete = [&](kubelet::Change change) {
    change.result.held = false;
    change.expect_new.may_be_not_ready = std::count(gate.troubles.begin(), gate.troubles.end(), "NotReady") > 0;
    if (!facts.state.installation.process) change.unit = facts.state.installation.unit;
    return change;
  };
  const auto proposal = kubelet::propose(facts, transaction().journal().committed, goal, manner, parts_.systemd);
  kubelet::Failure failure = transaction().journal().failure.value();
  const auto no_progress = [](const std::string&, const std::vector<rollout::PodRef>&) {};
  Outcome outcome = proposal.refusal ? Outcome{Outcome::Kind::Refused, proposal.refusal->what()}
                                     : transaction().run(complete(proposal.change), [&] {
                                         return complete(check_under_cordon(goal, manner, no_progress).change);
                                       });
  failure.rollback_failed = outcome.kind != Outcome::Kind::Applied;
  if (failure.rollback_failed) failure.message += "; the node still has the new values: " + outcome.message;
  transaction().amend([&](kubelet::Journal& edited) {
    edited.gate.reset();
    edited.grant = gate.grant;
    edited.failure = failure;
  });
  record("revision " + failure.revision,
         {failure.rollback_failed ? Outcome::Kind::RollbackFailed : Outcome::Kind::RolledBack, failure.message,
          outcome.notes});
}

void NodeChanger::record(const std::string& summary, const Outcome& outcome) {
  const bool applied = outcome.kind == Outcome::Kind::Applied;
  const auto [reason, link] = event_words(outcome.kind);
  std::string message = fmt::format("{}: {}{}{}", k8s::format_time(k8s::now()), summary, link, outcome.message);
  for (const std::string& note : outcome.notes) message += "; " + note;
  telemetry::log(applied ? telemetry::Level::Info : telemetry::Level::Error, message);
  try {
    parts_.events.record({{"v1", "Node", "", parts_.settings.node, assignment_.spec.node_uid},
                          applied && outcome.notes.empty() ? k8s::Event::Type::Normal : k8s::Event::Type::Warning,
                          reason,
                          message});
  } catch (const k8s::ApiError& error) {
    telemetry::log_warning(error.what());
  }
}

}  // namespace tare::agent
