#include "agent/node_reconciler.h"

#include <fmt/format.h>

#include "posix/text.h"
#include "telemetry/log.h"

namespace tare::agent {
namespace {

using rollout::AgentAction;

constexpr std::chrono::minutes kRetryAfter{5};

std::string grant_key(const std::string& node_uid, std::int64_t attempt) {
  return fmt::format("{}/{}", node_uid, attempt);
}

kubelet::Finding finding_of(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const kubelet::Refusal*>(&error)) return refusal->findings()[0];
  return {kubelet::Reason::Unreadable, error.what()};
}

rollout::Obstacle obstacle_of(const kubelet::Finding& finding) {
  return {std::string(name_of(finding.reason)), finding.message};
}

}  // namespace

// One call of reconcile.
struct NodeReconciler::Round {
  const Assignment& assignment;
  rollout::AgentFacts facts;
  kubelet::Journal journal;
  std::optional<kubelet::Finding> journal_trouble;
  std::optional<Reading> reading;
  std::optional<NodeChanger> changer;
  bool must_wait = false;  ///< for the lock, or for the API server

  void forget_observation() {
    facts.observation.reset();
    facts.trouble.reset();
  }
};

NodeReconciler::NodeReconciler(NodeSettings settings, k8s::Client& client,
                               std::function<void(const NodeView&)> announce)
    : settings_(std::move(settings)),
      client_(client),
      announce_(std::move(announce)),
      bus_(settings_.root),
      events_(client, "tare-agent"),
      reader_(settings_.root, settings_.hints, bus_, !settings_.observe_only) {}

NodeView NodeReconciler::reconcile(const Assignment& assignment) {
  const api::ReportSpec& spec = assignment.spec;
  Round round{assignment, {spec.node_uid, std::nullopt, spec.grant, assignment.approval, settings_.observe_only}};
  if (spec.policy) round.facts.revision = spec.policy->revision;
  round.facts.has_reported_failure = assignment.reported.state == rollout::State::Failed;
  reader_.recall(assignment.loaded_digest);
  load_journal(round);
  if (!round.journal.pending) failure_.reset();
  lift_leftover_cordon(round);
  while (true) {
    const rollout::AgentStep step = rollout::step(recall(round), round.facts, k8s::now());
    if (step.action == AgentAction::Wait) return view_of(round, step);
    try {
      perform(round, step);
    } catch (const kubelet::Interrupted&) {
      throw;
    } catch (const k8s::ApiError& error) {
      telemetry::log_warning(fmt::format("the change waits for the API server: {}", error.what()));
      round.must_wait = true;
    } catch (const std::exception& error) {
      round.facts.trouble = obstacle_of(finding_of(error));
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

rollout::AgentMemory NodeReconciler::recall(const Round& round) const {
  const kubelet::Journal& journal = round.journal;
  const Assignment& assignment = round.assignment;
  rollout::AgentMemory memory{
      .attempt = assignment.reported.node_uid == assignment.spec.node_uid ? assignment.reported.attempt : 0,
      .approval = journal.approval,
      .applied = journal.committed.applied.value_or(kubelet::Applied()).revision,
      .drain_timeout = drain_timeout_,
      .held = journal.committed.held,
      .repairs = journal.committed.repairs};
  const std::string prefix = assignment.spec.node_uid + "/";
  for (const std::string& key : {journal.grant, grant_}) {
    if (key.starts_with(prefix))
      memory.attempt = std::max(memory.attempt, posix::to_integer(key.substr(prefix.size())).value_or(0));
  }
  if (journal.gate) memory.changing = "watching the node for minReadySeconds";
  if (journal.pending) memory.changing = journal.pending->summary;
  if (const auto& failure = failure_ ? failure_ : journal.failure) {
    const bool is_not_back = failure->is_unverified && assignment.view.node && !assignment.view.node->ready;
    memory.failure = {failure->revision, failure->message, failure->rollback_failed || is_not_back};
  }
  return memory;
}

NodeView NodeReconciler::view_of(const Round& round, const rollout::AgentStep& step) const {
  NodeView view{.state = step.state,
                .report = step.report,
                .policy = round.assignment.policy().name,
                .applied_policy = round.journal.committed.applied.value_or(kubelet::Applied()).name,
                .restart = restart_,
                .loaded_digest = reader_.loaded_digest(),
                .is_busy = round.must_wait || (round.journal.gate && !settings_.observe_only)};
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

// The annotation alone is enough, since a node may lose Tare's files.
void NodeReconciler::lift_leftover_cordon(Round& round) {
  const auto& node = round.assignment.view.node;
  try {
    if (settings_.observe_only || round.journal.pending) return;
    if (!(node && node->has_cordon_annotation) && !kubelet::Guard(settings_.root, bus_).cordon_note()) return;
    if (lock(round)) round.changer.value().transaction().lift_leftover_cordon();
  } catch (const std::exception& error) {
    telemetry::log_warning(fmt::format("cannot lift Tare's cordon: {}", error.what()));
  }
}

void NodeReconciler::perform(Round& round, const rollout::AgentStep& step) {
  const bool was_locked = round.changer.has_value();
  switch (step.action) {
    case AgentAction::Observe:
      return observe(round, false);
    case AgentAction::Recover:
      round.facts.has_tried_recovery = true;
      if (lock(round)) recover(round);
      return;
    case AgentAction::ReturnGrant:
      grant_ = grant_key(round.facts.node_uid, step.next.attempt);
      if (!was_locked || !lock(round) || !round.facts.can_store) return;
      return round.changer.value().transaction().amend([&](kubelet::Journal& journal) { journal.grant = grant_; });
    default:
      break;
  }
  // The journal may have changed before the lock was taken, so the step decides again.
  if (!lock(round) || !was_locked) return;
  if (step.action == AgentAction::ObserveAfresh) return observe(round, true);
  if (step.action != AgentAction::NoteApproval) return apply(round, step);
  round.changer.value().transaction().amend([&](kubelet::Journal& journal) {
    journal.approval = step.next.approval;
    if (!step.next.failure) journal.failure.reset();
    journal.committed.held = false;
    journal.committed.repairs.clear();
  });
  if (!step.next.failure) failure_.reset();
  drain_timeout_.reset();
  setback_.reset();
}

kubelet::Facts NodeReconciler::check_restart(Round& round, bool afresh) {
  try {
    kubelet::Facts facts =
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
  const Reading& reading =
      round.reading.emplace(reader_.read(round.assignment, round.journal, check_restart(round, afresh)));
  if (round.journal_trouble) throw kubelet::Refusal({*round.journal_trouble});

  const auto option_of = [&](const Candidate& candidate) {
    rollout::Option option = candidate.option();
    if (!option.refusal && setback_ && setback_->revision == option.revision && k8s::now() < setback_->until) {
      option.refusal = setback_->obstacle;
    }
    return option;
  };
  round.facts.observation = {option_of(reading.assigned),
                             reading.own ? std::optional(option_of(*reading.own)) : std::nullopt, afresh,
                             reading.has_startup_taint};
}

void NodeReconciler::recover(Round& round) {
  NodeChanger& changer = round.changer.value();
  const auto pending = changer.transaction().journal().pending;
  const auto outcome = changer.recover();
  round.forget_observation();
  if (!pending || !outcome) return;
  const bool is_closed = !changer.transaction().journal().pending;
  // A change that stays open is tried again at every look, and is told of once.
  if (is_closed || !failure_) changer.record(pending->summary, *outcome);
  failure_.reset();
  if (is_closed || outcome->kind == kubelet::Outcome::Kind::Applied) return;
  failure_ = {pending->result.applied.value_or(kubelet::Applied()).revision, outcome->message,
              outcome->kind == kubelet::Outcome::Kind::RollbackFailed};
}

void NodeReconciler::apply(Round& round, const rollout::AgentStep& step) {
  using Kind = kubelet::Outcome::Kind;
  NodeChanger& changer = round.changer.value();
  const Reading& reading = round.reading.value();
  const Candidate& candidate = step.action == AgentAction::ApplyAssigned ? reading.assigned : reading.own.value();
  const std::string& revision = candidate.goal.record.revision;
  const std::string grant = grant_key(round.facts.node_uid, step.next.attempt);

  NodeView applying = view_of(round, step);
  announce_(applying);
  const auto progress = [&](const std::string& message, const std::vector<rollout::PodRef>& evict) {
    applying.state.message = message;
    applying.report.drain = evict;
    announce_(applying);
  };
  const kubelet::Outcome outcome = changer.apply(candidate, grant, step.next.repairs, progress);
  round.forget_observation();
  round.facts.has_tried_recovery = true;

  const kubelet::Journal& journal = changer.transaction().journal();
  failure_.reset();
  if (journal.grant == grant || journal.gate) return;
  if (journal.pending) {
    if (outcome.kind != Kind::Applied) failure_ = {revision, outcome.message, outcome.kind == Kind::RollbackFailed};
    return;
  }
  // The change never reached the journal.
  grant_ = grant;
  if (changer.was_called_off()) return;
  const auto& timeout = changer.drain_timeout();
  const kubelet::Finding why = outcome.refusal ? outcome.refusal->findings()[0]
                                               : kubelet::Finding{kubelet::Reason::CannotCordon, outcome.message};
  if (timeout) {
    drain_timeout_ = {revision, timeout->message,
                      k8s::now() + std::max<Seconds>(round.assignment.policy().drain.timeout, kRetryAfter)};
  } else if (why.reason == kubelet::Reason::CannotCordon || round.assignment.manner().drain) {
    setback_ = {revision, obstacle_of(why), k8s::now() + kRetryAfter};
  }
}

}  // namespace tare::agent
