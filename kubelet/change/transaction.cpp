#include "kubelet/change/transaction.h"

#include <fmt/format.h>

#include <algorithm>

#include "k8s/client/client.h"
#include "kubelet/change/unloaded.h"
#include "kubelet/discover/refusal.h"
#include "posix/file.h"

namespace tare::kubelet {
namespace {

// The guard waits this much longer than Tare does, so that it acts only when Tare is gone.
constexpr std::chrono::seconds kGuardMargin{15};
constexpr std::chrono::milliseconds kPollInterval{250};

void write_new(const posix::Root& root, const std::vector<FileChange>& files) {
  for (const FileChange& file : files) {
    if (root.read(file.path) != file.before) throw std::runtime_error(file.path + " was edited in the meantime");
    write_content(root, file.path, file.after);
  }
}

// Says whether there was anything to put back.
bool write_old(const posix::Root& root, const std::vector<FileChange>& files) {
  bool wrote = false;
  for (const FileChange& file : files) {
    posix::remove_leftover(root.locate(file.path));
    const Content current = root.read(file.path);
    const Content restored = take_back(file, current);
    if (restored == current) continue;
    write_content(root, file.path, restored);
    wrote = true;
  }
  return wrote;
}

bool started_on_new_files(const posix::Root& root, const Change& change, const Observation& seen) {
  return seen.process && seen.process != change.kubelet &&
         std::all_of(change.files.begin(), change.files.end(), [&](const FileChange& file) {
           return posix::modified_at(root.locate(file.after ? file.path : posix::parent_of(file.path))) <
                  seen.started_at + kStartTimeSlack;
         });
}

}  // namespace

struct Transaction::Run {
  Change change;
  Course course;
  Outcome outcome;
  std::function<Change()> recheck;
  std::optional<host::ProcessId> old_process;
  std::vector<FileChange> writes;  ///< those of the change's files that are still to be written
  bool is_undone = false;
  bool is_resumed = false;
};

posix::Descriptor lock_node(const posix::Root& root) {
  const std::string folder = root.locate(kStateFolder);
  if (!posix::can_create(folder + "/lock")) {
    throw Refusal(Reason::ReadOnly,
                  fmt::format("{} is not writable; run as root, on a writable file system", kStateFolder));
  }
  posix::make_folders(folder);
  return posix::try_lock(folder + "/lock");
}

Transaction::Transaction(Surroundings surroundings, posix::Descriptor lock)
    : world_(std::move(surroundings)),
      lock_(std::move(lock)),
      guard_(world_.root, world_.systemd),
      journal_(load_journal(world_.root)) {}

std::optional<Transaction> Transaction::begin(Surroundings surroundings) {
  posix::Descriptor lock = lock_node(surroundings.root);
  if (!lock) return std::nullopt;
  return Transaction(std::move(surroundings), std::move(lock));
}

void Transaction::amend(const std::function<void(Journal&)>& edit) {
  Journal edited = journal_;
  edit(edited);
  save_journal(world_.root, edited);
  journal_ = std::move(edited);
}

void Transaction::lift_leftover_cordon() {
  if (journal_.pending) return;
  world_.node.uncordon();
  guard_.forget_cordon();
}

void Transaction::remove_idle_guard(bool spares_reload) {
  if (!journal_.committed.owned.empty() || journal_.pending || guard_.cordon_note()) return;
  guard_.uninstall(!spares_reload && !world_.systemd.obstacle());
}

std::optional<Outcome> Transaction::recover(bool may_restart, bool may_complete) {
  if (!journal_.pending) return std::nullopt;
  Run run{.change = *journal_.pending, .is_resumed = true};
  const Change& change = run.change;
  const Marker marker = guard_.marker();
  const bool needs_proof = !change.unit.empty();
  const Observation seen = needs_proof && may_restart ? world_.node.observe() : Observation();
  const bool is_untouched = seen.process && seen.process == change.kubelet;
  const bool wholly_written = std::all_of(change.files.begin(), change.files.end(), [&](const FileChange& file) {
    return world_.root.read(file.path) == file.after;
  });
  run.course = {.restarts = needs_proof && may_restart,
                .disturbed = marker != Marker::Undone && !is_untouched,
                .restarted = marker == Marker::Undone
                                 ? !is_untouched
                                 : wholly_written && started_on_new_files(world_.root, change, seen)};
  run.old_process = change.kubelet;
  const Step first = resume_at(marker, may_complete && wholly_written && (may_restart || !needs_proof), run.course);
  if (first == Step::Undo || first == Step::Discard) {
    run.outcome = {Outcome::Kind::RolledBack, marker == Marker::Undone
                                                  ? "it was not confirmed, and the host's guard undid it"
                                                  : "it was interrupted"};
    // No kubelet has seen the values, so this says nothing against them, and the grant still holds.
    if (marker == Marker::None || is_untouched) {
      run.outcome.kind = Outcome::Kind::NotApplied;
      run.change.grant.clear();
    }
    // Only a restart that the guard or a reboot made is proof of the old files.
    run.course.restarted = run.course.restarted && marker == Marker::Undone;
  }
  // Any time may have passed since, and a reboot with it.
  if (marker == Marker::Undone) run.change.pods.clear();
  world_.report("finishing an earlier change: " + change.summary);
  return drive(run, first);
}

Outcome Transaction::run(Change change, const std::function<Change()>& recheck) {
  if (journal_.pending) throw std::logic_error("an earlier change must be finished first");
  Run run{.change = std::move(change), .recheck = recheck};
  return drive(run, run.change.cordons ? Step::Cordon : Step::Record);
}

Outcome Transaction::drive(Run& run, Step step) {
  while (step != Step::Done) {
    // With no restart this may be the kubelet's own hook, and the API server one of its pods.
    if (step == Step::Uncordon && !run.change.cordons && (!run.course.restarts || !guard_.cordon_note())) break;
    world_.report(describe(step));
    bool succeeded = false;
    try {
      perform(run, step);
      succeeded = true;
    } catch (const Interrupted&) {
      throw;
    } catch (const Refusal& refusal) {
      run.outcome = {Outcome::Kind::Refused, refusal.what(), {}, refusal};
    } catch (const std::exception& error) {
      run.outcome =
          after_failure(std::move(run.outcome), step, error.what(), run.course.restarts && run.course.disturbed);
    }
    step = next_step(step, succeeded, run.course);
  }
  tidy_up(run);
  return run.outcome;
}

void Transaction::perform(Run& run, Step step) {
  switch (step) {
    case Step::Cordon:
      guard_.watch_cordon(run.change, world_.cordon_note, world_.program);
      return world_.node.cordon();
    case Step::Recheck:
      if (run.recheck) run.change = run.recheck();
      run.change.cordons = true;
      return;
    case Step::Record:
      run.writes = run.change.files;
      run.course.restarts = !run.change.unit.empty();
      if (run.course.restarts) run.change = reach_back(journal_, run.change);
      guard_.clear();
      return amend([&](Journal& journal) { journal.pending = run.change; });
    case Step::Arm:
      return guard_.arm(run.change, verifier_for(run, Verifier::Direction::Forward).longest() + kGuardMargin);
    case Step::Write:
      return write_new(world_.root, run.writes);
    case Step::Restart:
    case Step::RestartOld:
      run.course.disturbed = true;
      run.old_process = world_.node.observe().process;
      world_.systemd.restart(run.change.unit);
      if (step == Step::RestartOld) guard_.end_undo();
      return;
    case Step::Verify:
      return verify(run, Verifier::Direction::Forward);
    case Step::VerifyOld:
      return verify(run, Verifier::Direction::Back);
    case Step::Confirm:
      if (!guard_.confirm()) throw std::runtime_error("the host's guard undid the change");
      return;
    case Step::Undo:
      return undo(run);
    case Step::Uncordon:
      if (run.change.grows && guard_.marker() == Marker::Undoing) {
        run.outcome.notes.emplace_back(
            "the node stays cordoned until then, so that no pod comes that the old values have no room for");
        return;
      }
      world_.node.uncordon();
      return guard_.forget_cordon();
    default:
      return close(run, step == Step::Commit);
  }
}

void Transaction::undo(Run& run) {
  guard_.begin_undo();
  // Files that the guard had to leave have been in force since its restart.
  if (write_old(world_.root, run.change.files) && guard_.marker() == Marker::Undone) run.course.disturbed = true;
  run.is_undone = true;
  if (!run.course.restarts || !run.course.disturbed) return;
  for (std::string& note : set_limits(world_.root, world_.systemd, run.change.limits_on_undo)) {
    run.outcome.notes.push_back(std::move(note));
  }
}

Verifier Transaction::verifier_for(const Run& run, Verifier::Direction direction) const {
  const Change& change = run.change;
  return {direction == Verifier::Direction::Forward ? change.expect_new : change.expect_old, change.pods,
          run.old_process, world_.limits, direction};
}

void Transaction::verify(Run& run, Verifier::Direction direction) {
  const bool is_forward = direction == Verifier::Direction::Forward;
  Verifier verifier = verifier_for(run, direction);
  if (is_forward && run.is_resumed) guard_.postpone(verifier.longest() + kGuardMargin);
  const auto began = std::chrono::steady_clock::now();
  auto verdict = Verifier::Verdict::Wait;
  while (verdict == Verifier::Verdict::Wait) {
    const Observation seen = world_.node.observe();
    if (world_.stop.stop_requested()) throw Interrupted();
    if (is_forward && guard_.marker() != Marker::Armed) throw std::runtime_error("the kubelet kept exiting");
    verdict = verifier.observe(
        seen, std::chrono::duration_cast<Verifier::Duration>(std::chrono::steady_clock::now() - began));
    if (verdict == Verifier::Verdict::Wait) k8s::pause(kPollInterval, world_.stop);
  }
  const bool is_good = verdict == Verifier::Verdict::Good;
  if (!is_good && (is_forward || !verifier.kubelet_is_back())) throw std::runtime_error(verifier.doubt());
  if (!is_good) run.outcome.message += "; the kubelet runs on the old files again, but " + verifier.doubt();
  if (!verifier.harmed().empty())
    run.outcome.notes.push_back("the rollback cannot undo the harm to " + some_of(verifier.harmed()));
}

void Transaction::close(Run& run, bool confirmed) {
  const Change& change = run.change;
  if (confirmed) run.outcome.notes = set_limits(world_.root, world_.systemd, change.limits_on_confirm);
  amend([&](Journal& journal) {
    journal.pending.reset();
    if (confirmed) {
      journal.unloaded = unloaded_after(journal, change);
      journal.committed = change.result;
      // Under a health gate, a failure is the reason for this very change.
      const bool needs_proof = journal.failure && journal.failure->rollback_failed && change.unit.empty();
      if (!journal.gate && !needs_proof) journal.failure.reset();
      // A gate that this change ends has kept its grant open.
      if (const auto ended = std::exchange(journal.gate, change.gate)) journal.grant = ended->grant;
      if (journal.gate) journal.gate->since = k8s::now();
    } else if (run.is_undone && !change.unit.empty() && follows_unloaded(journal, change)) {
      journal.committed = std::exchange(journal.unloaded, std::nullopt).value().committed;
    }
    const bool rollback_failed = run.outcome.kind == Outcome::Kind::RollbackFailed;
    if (!confirmed && (rollback_failed || !change.grant.empty())) {
      journal.failure = {change.result.applied.value_or(Applied()).revision, run.outcome.message, rollback_failed,
                         !change.unit.empty() && !run.course.restarts};
    }
    if (!change.grant.empty() && !(confirmed && change.gate)) journal.grant = change.grant;
  });
}

void Transaction::tidy_up(const Run& run) {
  if (journal_.pending) return;
  try {
    guard_.clear();
    if ((run.course.restarts || run.change.cordons) && !guard_.cordon_note()) guard_.stop_timer();
    remove_idle_guard(run.change.spares_reload);
  } catch (const std::runtime_error& error) {
    // The change has ended either way, and what is left of the guard does nothing.
    world_.report(fmt::format("could not tidy up: {}", error.what()));
  }
}

}  // namespace tare::kubelet
