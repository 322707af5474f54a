#include "kubelet/change/transaction.h"

#include <fmt/format.h>

#include <algorithm>

#include "k8s/client/client.h"
#include "kubelet/change/refusal.h"
#include "kubelet/change/unloaded.h"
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

}  // namespace

struct Transaction::Run {
  Change change;
  Course course;
  Outcome outcome;
  std::optional<host::ProcessId> old_process;
  std::vector<FileChange> writes;  ///< those of the change's files that are still to be written
  bool is_undone = false;

  void fail(Step step, const std::string& cause) {
    const bool kubelet_saw_it =
        step == Step::Restart || step == Step::Verify || (step == Step::Confirm && course.disturbed);
    const bool is_first = outcome.message.empty();
    outcome.kind = is_first && kubelet_saw_it ? Outcome::Kind::RolledBack : Outcome::Kind::Failed;
    outcome.message += is_first ? cause : fmt::format("; then, while {}: {}", describe(step), cause);
  }
};

Transaction::Transaction(Surroundings surroundings, posix::Descriptor lock)
    : world_(std::move(surroundings)),
      lock_(std::move(lock)),
      guard_(world_.root, world_.systemd),
      journal_(load_journal(world_.root)) {}

std::optional<Transaction> Transaction::begin(Surroundings surroundings) {
  const std::string folder = surroundings.root.locate(kStateFolder);
  if (!posix::can_create(folder + "/lock")) {
    throw Refusal("ReadOnly", fmt::format("{} is not writable; run as root, on a writable file system", kStateFolder));
  }
  posix::make_folders(folder);
  posix::Descriptor lock = posix::try_lock(folder + "/lock");
  if (!lock) return std::nullopt;
  return Transaction(std::move(surroundings), std::move(lock));
}

void Transaction::amend(const std::function<void(Journal&)>& edit) {
  Journal edited = journal_;
  edit(edited);
  save_journal(world_.root, edited);
  journal_ = std::move(edited);
}

void Transaction::remove_idle_guard() {
  if (journal_.standing.owned.empty() && !journal_.pending) guard_.uninstall(!world_.systemd.obstacle());
}

std::optional<Outcome> Transaction::recover(bool may_restart, bool may_complete) {
  if (!journal_.pending) return std::nullopt;
  Run run{*journal_.pending};
  const Marker marker = guard_.marker();
  const bool needs_proof = !run.change.unit.empty();
  run.course = {.restarts = needs_proof && may_restart, .disturbed = marker != Marker::Undone};
  const bool wholly_written =
      std::all_of(run.change.files.begin(), run.change.files.end(),
                  [&](const FileChange& file) { return world_.root.read(file.path) == file.after; });
  const Step first = resume_at(marker, may_complete && wholly_written && (may_restart || !needs_proof), run.course);
  if (first == Step::Undo || first == Step::Discard) {
    run.outcome = {Outcome::Kind::RolledBack, marker == Marker::Undone
                                                  ? "it was not confirmed, and the host's guard undid it"
                                                  : "it was interrupted"};
  }
  world_.report("finishing an earlier change: " + run.change.summary);
  return drive(run, first);
}

Outcome Transaction::run(Change change) {
  if (journal_.pending) throw std::logic_error("an earlier change must be finished first");
  Run run{.course = {.restarts = !change.unit.empty()}, .writes = change.files};
  run.change = run.course.restarts ? reach_back(journal_, std::move(change)) : std::move(change);
  return drive(run, Step::Record);
}

Outcome Transaction::drive(Run& run, Step step) {
  while (step != Step::Done && step != Step::Stuck) {
    world_.report(describe(step));
    bool succeeded = true;
    try {
      perform(run, step);
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      succeeded = false;
      run.fail(step, error.what());
    }
    step = next_step(step, succeeded, run.course);
  }
  if (step == Step::Stuck) run.outcome.message += "; the next run of Tare finishes this change";
  return run.outcome;
}

void Transaction::perform(Run& run, Step step) {
  switch (step) {
    case Step::Record:
      guard_.clear();
      return amend([&](Journal& journal) { journal.pending = run.change; });
    case Step::Arm:
      return guard_.arm(run.change, std::chrono::ceil<std::chrono::seconds>(world_.limits.timeout) + kGuardMargin);
    case Step::Write:
      return write_new(world_.root, run.writes);
    case Step::Restart:
    case Step::RestartOld:
      run.course.disturbed = true;
      run.old_process = world_.observe().process;
      return world_.systemd.restart(run.change.unit);
    case Step::Verify:
    case Step::VerifyOld:
      return verify(run, step == Step::Verify);
    case Step::Confirm:
      if (!guard_.confirm()) throw std::runtime_error("the host's guard undid the change");
      return;
    case Step::Undo:
      guard_.begin_undo();
      // Files that the guard had to leave have been in force since its restart.
      if (write_old(world_.root, run.change.files) && guard_.marker() == Marker::Undone) run.course.disturbed = true;
      run.is_undone = true;
      return;
    default:
      return close(run, step == Step::Commit);
  }
}

void Transaction::verify(Run& run, bool is_new) {
  Verifier verifier(is_new ? run.change.expect_new : run.change.expect_old, run.old_process, world_.limits, is_new);
  const auto began = std::chrono::steady_clock::now();
  while (true) {
    const Observation seen = world_.observe();
    if (world_.stop.stop_requested()) throw Interrupted();
    if (is_new && guard_.marker() != Marker::Armed) throw std::runtime_error("the kubelet kept exiting");
    const auto elapsed = std::chrono::duration_cast<Verifier::Duration>(std::chrono::steady_clock::now() - began);
    const Verifier::Verdict verdict = verifier.observe(seen, elapsed);
    if (verdict == Verifier::Verdict::Good) return;
    if (verdict == Verifier::Verdict::Bad) break;
    k8s::pause(kPollInterval, world_.stop);
  }
  if (is_new || !verifier.process_is_steady()) throw std::runtime_error(verifier.doubt());
  run.outcome.message += "; the kubelet runs on the old files again, but " + verifier.doubt();
}

void Transaction::close(Run& run, bool confirmed) {
  amend([&](Journal& journal) {
    journal.pending.reset();
    if (confirmed) {
      journal.unloaded = unloaded_after(journal, run.change);
      journal.standing = run.change.result;
      journal.failure.reset();
    } else if (run.is_undone && !run.change.unit.empty() && follows_unloaded(journal, run.change)) {
      journal.standing = std::exchange(journal.unloaded, std::nullopt).value().standing;
    }
    if (run.change.grant.empty()) return;
    journal.grant = run.change.grant;
    if (!confirmed) journal.failure = {run.change.result.applied.value_or(Applied()).revision, run.outcome.message};
  });
  try {
    guard_.clear();
    if (run.course.restarts) guard_.stop_timer();
    remove_idle_guard();
  } catch (const std::runtime_error& error) {
    // The change has ended either way, and what is left of the guard does nothing.
    world_.report(fmt::format("could not tidy up: {}", error.what()));
  }
}

}  // namespace tare::kubelet
