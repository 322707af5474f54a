#include "kubelet/change/step.h"

#include <fmt/format.h>

#include <algorithm>

#include "kubelet/change/closing.h"
#include "kubelet/change/drain.h"
#include "kubelet/change/health_gate.h"
#include "kubelet/change/unloaded.h"

namespace tare::kubelet {
namespace {

// The guard waits this much longer than Tare does, so that it acts only when Tare is gone.
constexpr Seconds kGuardMargin{15};

/// One step. Each `after_` function takes the result of one action, and returns the next.
class Decision {
 public:
  Decision(const Journal& journal, ChangeProgress progress, StepFacts facts, Now now)
      : journal_(journal),
        request_(facts.request),
        facts_(std::move(facts)),
        now_(now),
        progress_(std::move(progress)) {}

  Transition decide() && {
    if (progress_.outcome) {
      std::vector<std::string>& notes = outcome().notes;
      notes.insert(notes.end(), result().notes.begin(), result().notes.end());
    }
    progress_.action = result().error ? after_failure(*result().error) : after_success();
    return {std::move(to_store_), std::move(progress_)};
  }

 private:
  ActionResult& result() { return facts_.result; }
  Change& change() { return progress_.change; }
  Outcome& outcome() { return progress_.outcome.value(); }
  Journal& edit_journal() { return to_store_.emplace(journal_); }

  Action after_success() {
    switch (progress_.action) {
      case Action::None:
        return begin();
      case Action::BlockScheduling:
        change().oom_kills = result().oom_kills;
        return Action::AwaitBoundPods;
      case Action::AwaitBoundPods:
        return request_.drain_timeout && !change().ends_gate ? Action::ChoosePodsToDrain : Action::CheckAgain;
      case Action::ChoosePodsToDrain:
        return begin_drain();
      case Action::CordonForDrain:
        return Action::AwaitEvictions;
      case Action::AwaitEvictions:
        return after_look_at_drain();
      case Action::CheckAgain:
        adopt(std::move(result().plan).value());
        return Action::ClearGuard;
      case Action::Inspect:
        return after_inspection();
      case Action::ClearGuard:
        return record_change();
      case Action::ArmGuard:
        return Action::Write;
      case Action::Write:
        return restart_or_confirm();
      case Action::Restart:
        progress_.old_process = result().process;
        return begin_verifying();
      case Action::PostponeGuard:
        return Action::Verify;
      case Action::Verify:
        return after_look_at_new_kubelet();
      case Action::Confirm:
        return Action::SetLimits;
      case Action::LookAtHealth:
        return after_look_at_health();
      case Action::PlanRollback:
        return begin_change(std::move(result().plan).value(), true);
      case Action::BeginRollback:
        return Action::RestoreFiles;
      case Action::RestoreFiles:
        return after_restoring_files();
      case Action::RestartOld:
        progress_.old_process = result().process;
        return begin_verifying_rollback();
      case Action::VerifyOld:
        return after_look_at_old_kubelet();
      case Action::SetLimits:
        return close();
      case Action::Close:
        progress_.unstored.reset();
        return allow_scheduling();
      case Action::AllowScheduling:
        return after_allowing_scheduling();
      case Action::ReturnToIdle:
      case Action::TidyUp:
      case Action::Finish:
        break;
    }
    return Action::Finish;
  }

  Action after_failure(const std::string& error) {
    switch (progress_.action) {
      case Action::BlockScheduling:
      case Action::AwaitBoundPods:
      case Action::ChoosePodsToDrain:
      case Action::CordonForDrain:
      case Action::AwaitEvictions:
      case Action::CheckAgain:
      case Action::ClearGuard:
        return give_up(error, result().refusal);
      case Action::ArmGuard:
        return journal_.pending ? roll_back({Blame::Change, error}) : give_up(error, std::nullopt);
      case Action::Inspect:
      case Action::Write:
      case Action::Restart:
      case Action::PostponeGuard:
      case Action::Verify:
      case Action::Confirm:
        return roll_back({Blame::Change, error});
      case Action::PlanRollback:
        return after_failure_to_plan_rollback(error);
      case Action::BeginRollback:
        return Action::RestoreFiles;  // a full disk must not keep the old files from going back
      case Action::RestoreFiles:
        fail_rollback(
            "the new files are still there, and the guard and the next run of Tare try again to put the old ones back",
            error);
        return allow_scheduling();
      case Action::RestartOld:
        fail_rollback("the old files are back, but the kubelet could not be restarted on them", error);
        return allow_scheduling();
      case Action::VerifyOld:
        fail_rollback("the old files are back, but the node is not", error);
        return close();
      case Action::SetLimits:
        note(error);
        return close();
      case Action::Close:
        note(fmt::format("the journal could not be closed ({}); the next run of Tare does that", error));
        return allow_scheduling();
      case Action::AllowScheduling:
        note(fmt::format("the node may still be tainted or cordoned ({}); the guard keeps trying to lift that", error));
        return after_allowing_scheduling();
      case Action::None:
      case Action::LookAtHealth:
      case Action::ReturnToIdle:
      case Action::TidyUp:
      case Action::Finish:
        break;
    }
    return Action::Finish;
  }

  void note(std::string text) {
    if (progress_.outcome) outcome().notes.push_back(std::move(text));
  }

  // Idle, or whichever phase an earlier process left.

  Action begin() {
    if (journal_.pending) return resume();
    if (request_.change) return begin_change(*request_.change, false);
    if (request_.by != Actor::Agent) return Action::Finish;
    const bool has_leftover_block =
        journal_.phase == Phase::Draining || facts_.guard_watches_block || request_.node_is_blocked;
    return has_leftover_block ? Action::AllowScheduling : go_on_watching();
  }

  Action begin_change(Change plan, bool ends_gate) {
    change().ends_gate = ends_gate;
    adopt(std::move(plan));
    progress_.outcome = {.summary = change().summary};
    if (change().block == SchedulingBlock::None) return Action::ClearGuard;
    progress_.has_blocked_scheduling = true;
    if (!ends_gate) edit_journal().phase = Phase::Draining;
    return Action::BlockScheduling;
  }

  // A plan has the files and what to expect. This adds the request's grant, repairs and health gate.
  void adopt(Change plan) {
    plan.ends_gate = change().ends_gate;
    plan.oom_kills = change().oom_kills;
    if (plan.ends_gate) {
      const auto& before = journal_.gate.value().unhealthy_before;
      plan.result.held = false;
      plan.expect_new.may_be_not_ready = std::count(before.begin(), before.end(), kNotReady) > 0;
    } else if (request_.repairs) {
      plan.grant = request_.grant;
      plan.result.repairs = *request_.repairs;  // and no health gate: a repair has nothing else to go back to
    } else {
      plan.grant = request_.grant;
      if (request_.min_ready > Seconds(0) && !plan.unit.empty()) {
        plan.gate = {Time(), request_.min_ready, request_.grant, journal_.committed.applied.value_or(Applied()),
                     plan.unhealthy_before};
      }
    }
    change() = std::move(plan);
  }

  Action resume() {
    change() = journal_.pending.value();
    progress_.outcome = {.summary = change().summary};
    progress_.is_resumed = true;
    progress_.restarts = !change().unit.empty() && request_.may_restart;
    progress_.old_process = change().kubelet;
    return Action::Inspect;
  }

  Action after_inspection() {
    const Marker marker = facts_.marker;
    if (marker == Marker::Confirmed && !change().rollback_cause) return Action::SetLimits;
    const bool is_untouched = marker == Marker::None || old_kubelet_still_runs();
    progress_.keeps_grant = is_untouched && !change().rollback_cause;
    progress_.may_have_restarted = !is_untouched;
    if (marker == Marker::None) return give_up("it was interrupted", std::nullopt);

    const bool can_complete = marker == Marker::Armed && !change().rollback_cause && result().files_are_new &&
                              request_.may_complete && (request_.may_restart || change().unit.empty());
    if (can_complete) {
      progress_.keeps_grant = false;
      return progress_.restarts && result().started_on_new_files ? begin_verifying() : restart_or_confirm();
    }
    if (marker != Marker::Undone)
      return roll_back(change().rollback_cause.value_or(RollbackCause{Blame::Change, "it was interrupted"}));
    // Any time may have passed since, and a reboot with it.
    change().pods.clear();
    change().expect_old.devices.clear();
    return roll_back(change().rollback_cause.value_or(
        RollbackCause{Blame::Change, "it was not confirmed, and the host's guard undid it"}));
  }

  bool old_kubelet_still_runs() { return result().process && result().process == change().kubelet; }

  // Draining

  Action begin_drain() {
    progress_.draining = std::move(result().pods_to_drain);
    progress_.waiting_since = now_.steady;
    if (progress_.draining.empty()) return Action::CheckAgain;
    // Other operators act on a cordon, so there is none unless pods are really to be evicted.
    progress_.has_cordoned_for_drain = std::any_of(progress_.draining.begin(), progress_.draining.end(),
                                                   [](const BoundPod& pod) { return !pod.deleting; });
    return progress_.has_cordoned_for_drain ? Action::CordonForDrain : Action::AwaitEvictions;
  }

  Action after_look_at_drain() {
    const ClusterView& view = result().view;
    if (view.pods) progress_.draining = still_present(progress_.draining, *view.pods);
    if (!result().is_still_granted) {
      progress_.was_called_off = true;
      return refuse({Reason::PodsWouldNotFit, "the rollout was stopped or edited during the drain"});
    }
    const bool is_cordoned = view.node && view.node->cordoned;
    if (progress_.has_cordoned_for_drain && progress_.has_seen_cordon && !is_cordoned)
      return refuse({Reason::CannotCordon, "someone uncordoned the node during its drain"});
    progress_.has_seen_cordon = is_cordoned;
    if (view.node && view.node->is_being_removed()) return refuse(being_removed());
    for (const BoundPod& pod : progress_.draining) {
      if (!pod.deleting && now_.wall < pod.disruption.protected_until)
        return refuse({Reason::PodsWouldNotFit, pod.name + " was marked not to be disrupted during the drain"});
    }
    if (progress_.draining.empty()) return Action::CheckAgain;

    const Seconds timeout = request_.drain_timeout.value();
    if (now_.steady - progress_.waiting_since < timeout) return Action::AwaitEvictions;
    const std::string message = describe_drain_timeout(progress_.draining, timeout);
    progress_.retry = {"", std::string(kDrainTimedOut), message, now_.wall + request_.wait_after_drain_timeout};
    return refuse({Reason::PodsWouldNotFit, message});
  }

  Action refuse(const Finding& finding) { return give_up(finding.message, Refusal({finding})); }

  // No file has changed.
  Action give_up(const std::string& message, std::optional<Refusal> refusal) {
    outcome().kind = refusal ? Outcome::Kind::Refused : Outcome::Kind::NotApplied;
    outcome().message = message;
    outcome().refusal = std::move(refusal);
    return close();
  }

  // Changing

  Action record_change() {
    // A pod's status lags behind a kill, so an earlier count is better, but one from before a drain is too old.
    if (!change().oom_kills || request_.drain_timeout) change().oom_kills = result().oom_kills;
    progress_.writes = change().files;
    progress_.restarts = !change().unit.empty();
    if (progress_.restarts) change() = with_unloaded_writes(journal_, change());
    progress_.guard_deadline = verifier_for(Verifier::Direction::Forward).longest() + kGuardMargin;
    Journal& journal = edit_journal();
    journal.pending = change();
    journal.phase = derive_phase(journal);
    return Action::ArmGuard;
  }

  Action restart_or_confirm() {
    if (!progress_.restarts) return Action::Confirm;
    progress_.may_have_restarted = true;
    return Action::Restart;
  }

  Verifier verifier_for(Verifier::Direction direction) {
    return {direction == Verifier::Direction::Forward ? change().expect_new : change().expect_old,
            change().pods,
            progress_.old_process,
            request_.limits,
            direction,
            change().oom_kills};
  }

  Action begin_verifying() {
    const Verifier& verifier = progress_.verifier.emplace(verifier_for(Verifier::Direction::Forward));
    progress_.waiting_since = now_.steady;
    progress_.guard_deadline = verifier.longest() + kGuardMargin;
    return progress_.is_resumed ? Action::PostponeGuard : Action::Verify;
  }

  Action after_look_at_new_kubelet() {
    if (facts_.marker != Marker::Armed) return roll_back({Blame::Change, "the kubelet kept exiting"});
    Verifier& verifier = progress_.verifier.value();
    const Observation& seen = result().observation;
    const Verifier::Result verdict = verifier.observe(seen, now_.steady - progress_.waiting_since);
    if (verdict == Verifier::Result::Wait) return Action::Verify;
    if (verdict == Verifier::Result::Good) return Action::Confirm;

    RollbackCause cause = verifier.cause();
    if (seen.node && seen.node->is_being_removed()) cause.blame = Blame::NodeRemoval;
    // This change goes back from values that failed their health gate, so an unclear result must not restore those.
    if (change().ends_gate && cause.blame == Blame::Unclear) {
      note(cause.message);
      return Action::Confirm;
    }
    return roll_back(std::move(cause));
  }

  // Watching

  Action go_on_watching() {
    if (!journal_.gate) return Action::Finish;
    return journal_.failure ? Action::PlanRollback : Action::LookAtHealth;
  }

  Action after_look_at_health() {
    const HealthGate& gate = journal_.gate.value();
    const ClusterView& view = result().view;
    if (!view.node || !view.pods) return Action::Finish;
    const auto problem = find_health_problem(gate, {*view.node, *view.pods, result().process.has_value()}, now_.wall);
    if (!problem && now_.wall <= gate.end()) return Action::Finish;

    Journal& journal = edit_journal();
    if (problem) {
      journal.failure = {journal.committed.applied.value_or(Applied()).revision, *problem + " within minReadySeconds"};
    } else {
      journal.grant = gate.grant;
      journal.gate.reset();
    }
    journal.phase = derive_phase(journal);
    return problem ? Action::PlanRollback : Action::ReturnToIdle;
  }

  // RollingBack

  // Only a refusal is final. After any other error, the next look plans again.
  Action after_failure_to_plan_rollback(const std::string& error) {
    if (!result().refusal) return Action::Finish;
    change().ends_gate = true;
    progress_.outcome.emplace();
    return give_up(error, result().refusal);
  }

  // The cause is stored first, so that a process which takes over blames the same thing.
  Action roll_back(RollbackCause cause) {
    outcome().kind = Outcome::Kind::RolledBack;
    outcome().message = cause.message;
    change().rollback_cause = cause;
    if (progress_.keeps_grant || journal_.pending.value().rollback_cause) return Action::RestoreFiles;
    Journal& journal = edit_journal();
    journal.pending.value().rollback_cause = std::move(cause);
    journal.phase = Phase::RollingBack;
    return Action::BeginRollback;
  }

  // The process was looked for after the old files were back, so a restart that is still queued will load those.
  Action after_restoring_files() {
    progress_.has_restored_files = true;
    const bool may_have_seen_new_files =
        change().kubelet && progress_.restarts ? !old_kubelet_still_runs() : progress_.may_have_restarted;
    if (!may_have_seen_new_files) {
      outcome().kind = Outcome::Kind::NotApplied;
      if (progress_.may_have_restarted && !progress_.is_resumed)
        outcome().message = "the restart never began, and the kubelet runs on as it was: " + outcome().message;
      return close();
    }
    progress_.keeps_grant = false;
    if (!progress_.restarts) return close();
    // The guard's own restart is proof of the old files, unless it had to leave one of them to Tare.
    const bool guard_has_restarted = progress_.is_resumed && !progress_.verifier && facts_.marker == Marker::Undone;
    return guard_has_restarted && !result().restored_a_file ? begin_verifying_rollback() : Action::RestartOld;
  }

  Action begin_verifying_rollback() {
    progress_.verifier.emplace(verifier_for(Verifier::Direction::Back));
    progress_.waiting_since = now_.steady;
    return Action::VerifyOld;
  }

  Action after_look_at_old_kubelet() {
    Verifier& verifier = progress_.verifier.value();
    const Verifier::Result verdict = verifier.observe(result().observation, now_.steady - progress_.waiting_since);
    if (verdict == Verifier::Result::Wait) return Action::VerifyOld;
    if (verdict == Verifier::Result::Bad && !verifier.kubelet_is_back()) {
      fail_rollback("the old files are back, but the node is not", verifier.doubt());
      return close();
    }
    if (verdict == Verifier::Result::Bad)
      outcome().message += "; the kubelet runs on the old files again, but " + verifier.doubt();

    const Survival& pods = verifier.survival();
    RollbackCause& cause = change().rollback_cause.value();
    if (!pods.harmed.empty()) note("the rollback cannot undo the harm to " + describe(pods.harmed));
    if (!pods.harmed.empty() && cause.blame == Blame::Unclear) cause.blame = Blame::Change;
    // A pod that is still unready on the old values is no evidence against the new ones.
    for (const std::string& name : pods.unready) std::erase(cause.suspects, name);
    return close();
  }

  void fail_rollback(std::string_view what, const std::string& error) {
    outcome().kind = Outcome::Kind::RollbackFailed;
    outcome().message += fmt::format("; {}: {}", what, error);
  }

  // The end of any change

  Action close() {
    Closed closed = close_change(journal_, progress_, request_, now_.wall);
    progress_.outcome = std::move(closed.outcome);
    progress_.unstored = closed.journal;
    to_store_ = std::move(closed.journal);
    return Action::Close;
  }

  Action allow_scheduling() {
    // With no restart this may be the kubelet's own hook, and the API server one of its pods.
    const bool was_left_blocked = request_.node_is_blocked || (progress_.restarts && facts_.guard_watches_block);
    if (!progress_.has_blocked_scheduling && !was_left_blocked) return after_allowing_scheduling();
    if (!(change().grows && journal_.pending && facts_.marker == Marker::Undoing)) return Action::AllowScheduling;
    note("the node stays cordoned or tainted until then, so that no pod comes that the old values have no room for");
    return after_allowing_scheduling();
  }

  Action after_allowing_scheduling() {
    if (progress_.outcome) return journal_.pending ? Action::Finish : Action::TidyUp;
    if (journal_.phase != Phase::Draining || result().error) return go_on_watching();
    // An earlier process died before it had recorded its change.
    edit_journal().phase = derive_phase(journal_);
    return Action::ReturnToIdle;
  }

  const Journal& journal_;
  const Request& request_;
  StepFacts facts_;
  Now now_;
  ChangeProgress progress_;
  std::optional<Journal> to_store_;
};

}  // namespace

Transition step(const Journal& journal, ChangeProgress progress, StepFacts facts, Now now) {
  return Decision(journal, std::move(progress), std::move(facts), now).decide();
}

// A pod that is scheduled by the undone values could be rejected, so the Node should show the old ones first.
bool must_stay_blocked(const Journal& journal, Marker marker, Seconds marker_age, const Observation& seen) {
  constexpr std::chrono::minutes kPatience{2};
  if (marker == Marker::Armed) return true;
  if (!journal.pending) return false;
  if (marker == Marker::Undoing) return journal.pending->grows || marker_age <= kPatience;
  return marker == Marker::Undone && marker_age <= kPatience && find_difference(journal.pending->expect_old, seen);
}

std::string_view describe(Action action, SchedulingBlock block) {
  const bool cordons = block == SchedulingBlock::Cordon;
  switch (action) {
    case Action::BlockScheduling:
      return cordons ? "cordoning the node" : "tainting the node";
    case Action::AwaitBoundPods:
      return "waiting for bound pods, and checking again";
    case Action::CordonForDrain:
      return "cordoning the node for its drain";
    case Action::Inspect:
      return "finishing an earlier change";
    case Action::ClearGuard:
      return "recording the old files";
    case Action::ArmGuard:
      return "arming the guard";
    case Action::Write:
      return "writing";
    case Action::Restart:
      return "restarting the kubelet";
    case Action::Verify:
      return "verifying";
    case Action::Confirm:
      return "confirming";
    case Action::RestoreFiles:
      return "putting the old files back";
    case Action::RestartOld:
      return "restarting the kubelet on the old files";
    case Action::VerifyOld:
      return "verifying the rollback";
    case Action::Close:
      return "closing the journal";
    case Action::AllowScheduling:
      return cordons ? "uncordoning the node" : "letting pods onto the node again";
    default:
      return "";
  }
}

}  // namespace tare::kubelet
