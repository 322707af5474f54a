#include "kubelet/change/steps.h"

#include <array>

namespace tare::kubelet {

Step next_step(Step step, bool succeeded, Course course) {
  const auto or_undo = [&](Step next) { return succeeded ? next : Step::Undo; };
  const auto or_uncordon = [&](Step next) { return succeeded ? next : Step::Uncordon; };
  switch (step) {
    case Step::Cordon:
      return or_uncordon(Step::Recheck);
    case Step::Recheck:
      return or_uncordon(Step::Record);
    case Step::Record:
      return succeeded ? Step::Arm : Step::Discard;
    case Step::Arm:
      return or_undo(Step::Write);
    case Step::Write:
      if (!course.restarts) return or_undo(Step::Confirm);
      return or_undo(course.restarted ? Step::Verify : Step::Restart);
    case Step::Restart:
      return or_undo(Step::Verify);
    case Step::Verify:
      return or_undo(Step::Confirm);
    case Step::Confirm:
      return or_undo(Step::Commit);
    case Step::Undo:
      if (course.restarts && course.disturbed) return or_uncordon(Step::RestartOld);
      return or_uncordon(course.restarts && course.restarted ? Step::VerifyOld : Step::Discard);
    case Step::RestartOld:
      return or_uncordon(Step::VerifyOld);
    case Step::VerifyOld:
      return Step::Discard;
    case Step::Commit:
    case Step::Discard:
      return Step::Uncordon;
    default:
      return Step::Done;
  }
}

Step resume_at(Marker marker, bool wholly_written, Course course) {
  if (marker == Marker::None) return Step::Discard;
  if (marker == Marker::Confirmed) return Step::Commit;
  return marker == Marker::Armed && wholly_written ? next_step(Step::Write, true, course) : Step::Undo;
}

std::string_view describe(Step step) {
  constexpr std::array<std::string_view, 15> kText{"cordoning the node",
                                                   "waiting for bound pods, and checking again",
                                                   "recording the old files",
                                                   "arming the guard",
                                                   "writing",
                                                   "restarting the kubelet",
                                                   "verifying",
                                                   "confirming",
                                                   "closing the journal",
                                                   "putting the old files back",
                                                   "restarting the kubelet on the old files",
                                                   "verifying the rollback",
                                                   "closing the journal",
                                                   "uncordoning the node",
                                                   "done"};
  return kText.at(static_cast<std::size_t>(step));
}

}  // namespace tare::kubelet
