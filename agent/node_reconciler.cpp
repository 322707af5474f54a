#include "agent/node_reconciler.h"

#include <fmt/format.h>

#include "telemetry/log.h"

namespace tare::agent {
namespace {

using rollout::AgentAction;

kubelet::Finding finding_of(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const kubelet::Refusal*>(&error)) return refusal->findings()[0];
  return {kubelet::Reason::Unreadable, error.what()};
}

rollout::Obstacle obstacle_of(const kubelet::Finding& finding) {
  return {std::string(name_of(finding.reason)), finding.message};
}

NodeSettings with_recording_root(NodeSettings settings, const StandingCheck& standing) {
  settings.root = standing.recording(settings.root);
  return settings;
}

}  // namespace

// One whole check.
struct NodeReconciler::Round {
  const Assignment& assignment;
  rollout::AgentFacts facts;
  kubelet::Journal journal;
  std::optional<kubelet::Finding> journal_trouble;
  std::optional<kubelet::PreflightFacts> node_facts;
  std::optional<Reading> reading;
  std::optional<NodeChanger> changer;
  bool must_wait = false;  ///< for the lock, or for the API server

  void forget_observation() {
    facts.observation.reset();
    facts.read_failure.reset();
  }
};

NodeReconciler::NodeReconciler(NodeSettings settings, k8s::Client& client,
                               std::function<void(const NodeView&)> announce)
    : settings_(with_recording_root(std::move(settings), standing_)),
      client_(client),
      announce_(std::move(announce)),
      bus_(settings_.root),
      events_(client, "tare-agent"),
      reader_(settings_.root, settings_.hints, bus_, !settings_.observe_only) {}

NodeView NodeReconciler::reconcile(const Assignment& assignment) {
  standing_.begin(assignment.version);
  ++whole_checks_;
  const api::ReportSpec& spec = assignment.spec;
  Round round{assignment, {spec.node_uid, std::nullopt, spec.grant, assignment.approval, settings_.observe_only}};
  if (spec.policy) round.facts.revision = spec.policy->revision;
  round.facts.has_reported_failure = assignment.reported.state == rollout::State::Failed;
  reader_.recall(assignment.loaded_digest);
  load_journal(round);
  if (!round.journal.pending) unstored_.failure.reset();
  lift_leftover_block(round);
  const bool node_is_ready = !assignment.view.node || assignment.view.node->ready;
  while (true) {
    const rollout::AgentMemory memory =
        recall(round.journal, unstored_, spec.node_uid, assignment.reported, node_is_ready);
    const rollout::AgentStep step = rollout::step(memory, round.facts, k8s::now());
    if (step.action == AgentAction::Wait) {
      NodeView view = view_of(round, step);
      if (round.node_facts && !round.changer) standing_.keep(view, std::move(*round.node_facts));
      return view;
    }
    try {
      perform(round, step);
    } catch (const kubelet::Interrupted&) {
      throw;
    } catch (const k8s::ApiError& error) {
      telemetry::log_warning(fmt::format("the change waits for the API server: {}", error.what()));
      round.must_wait = true;
    } catch (const std::exception& error) {
      round.facts.read_failure = obstacle_of(finding_of(error));
      round.facts.can_store = false;
    }
    if (round.must_wait) {
      // The grant and the approval are still there at the next look.
      round.facts.grant.reset();
      round.facts.approval.clear();
    }
    if (!round.changer || !round.changer->has_lock()) continue;
    round.journal = round.changer->transaction().journal();
    // One that came during a change must be taken note of before a failure is reported.
    if (round.journal.failure && !round.facts.has_reported_failure && !round.must_wait)
      round.facts.approval = settings_.latest().approval;
  }
}

void NodeReconciler::load_journal(Round& round) const {
  try {
    round.journal = kubelet::load_journal(settings_.root);
  } catch (const std::exception& error) {
    round.journal_trouble = finding_of(error);
    round.facts.can_store = false;
  }
}

NodeView NodeReconciler::view_of(const Round& round, const rollout::AgentStep& step) const {
  NodeView view{.state = step.state,
                .report = step.report,
                .policy = round.assignment.policy().name,
                .applied_policy = round.journal.committed.applied.value_or(kubelet::Applied()).name,
                .restart = restart_,
                .loaded_digest = reader_.loaded_digest(),
                .is_busy = round.must_wait || (round.journal.gate && !settings_.observe_only),
                .whole_checks = whole_checks_};
  if (round.reading) {
    view.current = round.reading->current;
    view.planned = round.reading->assigned.proposal.plan.accounts;
  }
  return view;
}

bool NodeReconciler::lock(Round& round) {
  if (round.changer) return round.changer->has_lock();
  round.changer.emplace(NodeChanger::Parts{settings_, client_, bus_, reader_, events_}, round.assignment);
  round.must_wait = !round.changer->has_lock();
  if (!round.must_wait) round.journal = round.changer->transaction().journal();
  return !round.must_wait;
}

// The Node alone is enough to go by, since a node may lose Tare's files. An open change sees to this itself.
void NodeReconciler::lift_leftover_block(Round& round) {
  const auto& node = round.assignment.view.node;
  const kubelet::Journal& journal = round.journal;
  if (settings_.observe_only || journal.pending || journal.gate) return;
  try {
    const bool has_leftover = journal.phase == kubelet::Phase::Draining ||
                              (node && kubelet::is_blocked_by_tare(*node)) ||
                              kubelet::Guard(settings_.root, bus_).has_cordon_note();
    if (!has_leftover || !lock(round)) return;
    go_on(round);
    round.journal = round.changer.value().transaction().journal();
  } catch (const kubelet::Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    telemetry::log_warning(fmt::format("cannot lift Tare's taint or cordon: {}", error.what()));
  }
}

void NodeReconciler::perform(Round& round, const rollout::AgentStep& step) {
  const bool was_locked = round.changer.has_value();
  switch (step.action) {
    case AgentAction::Observe:
      return observe(round, false);
    case AgentAction::Recover:
      round.facts.has_tried_recovery = true;
      if (lock(round)) go_on(round);
      return;
    case AgentAction::ReturnGrant:
      unstored_.grant = grant_key(round.facts.node_uid, step.next.attempt);
      if (!was_locked || !lock(round) || !round.facts.can_store) return;
      return round.changer.value().transaction().amend(
          [&](kubelet::Journal& journal) { journal.grant = unstored_.grant; });
    default:
      break;
  }
  // The journal may have changed before the lock was taken, so the step decides again.
  if (!lock(round) || !was_locked) return;
  if (step.action == AgentAction::ObserveAfresh) return observe(round, true);
  if (step.action != AgentAction::NoteApproval) return apply(round, step);
  round.changer.value().transaction().amend(
      [&](kubelet::Journal& journal) { note_approval(step.next, journal, unstored_); });
}

kubelet::PreflightFacts NodeReconciler::check_restart(Round& round, bool afresh) {
  try {
    kubelet::PreflightFacts facts =
        afresh ? round.changer.value().read_afresh() : reader_.read_facts(round.journal, round.assignment.view, false);
    if (!round.journal.pending || !restart_) restart_ = reader_.check_restart(facts);
    return facts;
  } catch (const k8s::ApiError&) {
    throw;
  } catch (const kubelet::HiddenFile&) {
    restart_.reset();
    throw;
  } catch (const std::invalid_argument& error) {
    restart_ = to_restart_check({{kubelet::Reason::BrokenConfiguration, error.what()}});
    throw;
  } catch (const std::exception& error) {
    restart_ = to_restart_check({finding_of(error)});
    throw;
  }
}

void NodeReconciler::observe(Round& round, bool afresh) {
  const kubelet::PreflightFacts& facts = round.node_facts.emplace(check_restart(round, afresh));
  const Reading& reading = round.reading.emplace(reader_.read(round.assignment, round.journal, facts));
  if (round.journal_trouble) throw kubelet::Refusal({*round.journal_trouble});

  round.facts.observation = {reading.assigned.option(),
                             reading.own ? std::optional(reading.own->option()) : std::nullopt, afresh,
                             reading.has_startup_taint};
}

void NodeReconciler::take_result(Round& round, const kubelet::ChangeProgress& progress) {
  NodeChanger& changer = round.changer.value();
  const kubelet::Journal& journal = changer.transaction().journal();
  // A change that stays open is tried again at every look, and is told of once.
  const bool is_news = !journal.pending || !progress.is_resumed || !unstored_.failure;
  if (progress.outcome && is_news) changer.record(*progress.outcome);
  unstored_ = after_change(std::move(unstored_), journal, progress);
  round.forget_observation();
}

void NodeReconciler::go_on(Round& round) { take_result(round, round.changer.value().go_on()); }

void NodeReconciler::apply(Round& round, const rollout::AgentStep& step) {
  const Reading& reading = round.reading.value();
  const Candidate& candidate = step.action == AgentAction::ApplyAssigned ? reading.assigned : reading.own.value();
  NodeView applying = view_of(round, step);
  announce_(applying);
  const auto announce_progress = [&](const std::string& message, const std::vector<rollout::PodRef>& evict) {
    applying.state.message = message;
    applying.report.drain = evict;
    announce_(applying);
  };
  take_result(round, round.changer.value().apply(candidate, step, announce_progress));
  round.facts.has_tried_recovery = true;
}

}  // namespace tare::agent
