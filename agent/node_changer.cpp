#include "agent/node_changer.h"

#include <fmt/format.h>

#include <filesystem>

#include "agent/memory.h"
#include "document/phrases.h"
#include "telemetry/events.h"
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
                                                parts.settings.stop,
                                                {parts.settings.node},
                                                command_beside_agent()})) {}

kubelet::PreflightFacts NodeChanger::read_afresh() {
  kubelet::ClusterView view = kubelet::view_cluster(parts_.client, parts_.settings.node);
  if (view.node && view.node->uid != assignment_.spec.node_uid)
    throw std::runtime_error("the NodeReport is of an earlier Node");
  if (!view.pods) throw k8s::ApiError(view.error);
  return parts_.reader.read_facts(transaction().journal(), std::move(view), true);
}

kubelet::Proposal NodeChanger::propose(const kubelet::PreflightFacts& facts, const kubelet::Goal& goal,
                                       kubelet::ChangeOptions options) {
  const kubelet::Journal& journal = transaction().journal();
  if (journal.inconclusive && journal.inconclusive->revision == goal.record.revision)
    options.suspects = journal.inconclusive->suspects;
  kubelet::Proposal proposal = kubelet::propose(facts, journal.committed, goal, options, parts_.systemd);
  if (proposal.refusal) throw kubelet::Refusal(*proposal.refusal);
  return proposal;
}

kubelet::Change NodeChanger::check_again(const kubelet::Goal& goal, const Progress& progress) {
  kubelet::ChangeOptions options = assignment_.change_options();
  options.drain.reset();  // it is over
  options.is_second_check = true;
  kubelet::Proposal proposal = propose(read_afresh(), goal, options);
  std::string message = proposal.change.summary;
  for (const auto* warnings : {&proposal.warnings, &proposal.cordon_warnings}) {
    for (const std::string& warning : *warnings) {
      telemetry::log_warning(warning);
      message += "; " + warning;
    }
  }
  progress(message, {});
  return std::move(proposal.change);
}

kubelet::BoundPods NodeChanger::choose_pods_to_drain(const kubelet::Goal& goal) {
  kubelet::ChangeOptions options = assignment_.change_options();
  options.is_second_check = true;
  const kubelet::PreflightFacts facts = read_afresh();
  return kubelet::choose_pods_to_drain(facts, propose(facts, goal, options).planned_state, options.drain.value(),
                                       k8s::now());
}

// The reporter makes the evictions, so that no agent has the right to evict another node's pods.
kubelet::ActionResult NodeChanger::ask_for_evictions(const kubelet::BoundPods& pods, const Progress& progress) {
  std::vector<std::string> names;
  std::vector<rollout::PodRef> evict;
  for (const kubelet::BoundPod& pod : pods) {
    names.push_back(pod.name);
    if (!pod.deleting) evict.push_back({pod.namespace_(), pod.own_name(), pod.uid});
  }
  progress("draining " + first_few(names), evict);
  const Assignment latest = parts_.settings.latest();
  return {.view = {latest.view.node, node_.watched_pods()},
          .is_still_granted = allows_same_drain(assignment_.spec, latest.spec)};
}

kubelet::Change NodeChanger::plan_rollback(bool is_second_check) {
  kubelet::ChangeOptions options = assignment_.change_options();
  options.drain.reset();
  options.is_second_check = is_second_check;
  const kubelet::PreflightFacts facts = read_afresh();
  const kubelet::Goal goal = kubelet::rollback_goal(transaction().journal().gate.value().before);
  kubelet::Change change = propose(facts, goal, options).change;
  // A kubelet that has stopped is started on the old values.
  if (!facts.state.installation.process) change.unit = facts.state.installation.unit;
  return change;
}

kubelet::Request NodeChanger::base_request() const {
  const auto& node = assignment_.view.node;
  return {.by = kubelet::Actor::Agent,
          .limits = parts_.settings.limits,
          .wait_after_inconclusive = parts_.settings.wait_after_inconclusive,
          .node_is_blocked = node && kubelet::is_blocked_by_tare(*node)};
}

kubelet::ChangeProgress NodeChanger::apply(const Candidate& candidate, const rollout::AgentStep& step,
                                           const Progress& progress) {
  const kubelet::Goal& goal = candidate.goal;
  kubelet::Request request = base_request();
  request.change = candidate.proposal.change;
  add_terms_of_grant(request, assignment_.spec, step.next, goal.kind == kubelet::Goal::Kind::Repair);
  return transaction().run(request, [&](const kubelet::ChangeProgress& change) -> kubelet::ActionResult {
    if (change.action == kubelet::Action::ChoosePodsToDrain) return {.pods_to_drain = choose_pods_to_drain(goal)};
    if (change.action == kubelet::Action::AwaitEvictions) return ask_for_evictions(change.draining, progress);
    return {.plan = check_again(goal, progress)};
  });
}

kubelet::ChangeProgress NodeChanger::go_on() {
  return transaction().run(base_request(), [&](const kubelet::ChangeProgress& change) -> kubelet::ActionResult {
    if (change.action == kubelet::Action::LookAtHealth)
      return {.view = assignment_.view, .process = node_.find_process()};
    return {.plan = plan_rollback(change.action == kubelet::Action::CheckAgain)};
  });
}

void NodeChanger::record(const Outcome& outcome) {
  const bool applied = outcome.kind == Outcome::Kind::Applied;
  const auto [reason, link] = event_words(outcome.kind);
  std::string message = outcome.summary + link + outcome.message;
  for (const std::string& note : outcome.notes) message += "; " + note;
  telemetry::log(applied ? telemetry::Level::Info : telemetry::Level::Error, message);
  const auto type = applied && outcome.notes.empty() ? k8s::Event::Type::Normal : k8s::Event::Type::Warning;
  telemetry::try_to_record(parts_.events,
                           k8s::node_event(parts_.settings.node, assignment_.spec.node_uid, type, reason, message));
}

}  // namespace tare::agent
