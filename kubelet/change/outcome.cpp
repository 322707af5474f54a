#include "kubelet/change/outcome.h"

#include <fmt/format.h>

namespace tare::kubelet {

Outcome after_failure(Outcome outcome, Step step, const std::string& cause, bool was_seen) {
  const auto rollback_failed = [&](std::string_view what) {
    outcome.kind = Outcome::Kind::RollbackFailed;
    outcome.message += fmt::format("; {}: {}", what, cause);
  };
  switch (step) {
    case Step::Undo:
      rollback_failed(
          "the new files are still there, and the guard and the next run of Tare try again to put the old ones back");
      break;
    case Step::RestartOld:
      rollback_failed("the old files are back, but the kubelet could not be restarted on them");
      break;
    case Step::VerifyOld:
      rollback_failed("the old files are back, but the node is not");
      break;
    case Step::Commit:
    case Step::Discard:
      outcome.notes.push_back(
          fmt::format("the journal could not be closed ({}); the next run of Tare does that", cause));
      break;
    case Step::Uncordon:
      outcome.notes.push_back(
          fmt::format("the node may still be cordoned ({}); the guard keeps trying to lift that", cause));
      break;
    default:
      outcome.kind = was_seen ? Outcome::Kind::RolledBack : Outcome::Kind::NotApplied;
      outcome.message = cause;
  }
  return outcome;
}

}  // namespace tare::kubelet
