#include "kubelet/change/steps.h"

#include <array>

namespace tare::kubelet {

Step next_step(Step step, bool succeeded, Course course) {
  const auto or_undo = [&](Step next) { return succeeded ? next : Step::Undo; };
  switch (step) {
    case Step::Record:
      return succeeded ? Step::Arm : Step::Discard;
    case Step::Arm:
      return or_undo(Step::Write);
    case Step::Write:
      return or_undo(course.restarts ? Step::Restart : Step::Confirm);
    case Step::Restart:
      return or_undo(Step::Verify);
    case Step::Verify:
      return or_undo(Step::Confirm);
    case Step::Confirm:
      return or_undo(Step::Commit);
    case Step::Undo:
      if (!succeeded) return Step::Stuck;
      return course.restarts && course.disturbed ? Step::RestartOld : Step::Discard;
    case Step::RestartOld:
      return succeeded ? Step::VerifyOld : Step::Stuck;
    case Step::VerifyOld:
      return Step::Discard;
    case Step::Commit:
    case Step::Discard:
      return succeeded ? Step::Done : Step::Stuck;
    default:
      return step;
  }
}

Step resume_at(Marker marker, bool wholly_written, Course course) {
  if (marker == Marker::None) return Step::Discard;
  if (marker == Marker::Confirmed) return Step::Commit;
  return marker == Marker::Armed && wholly_written ? next_step(Step::Write, true, course) : Step::Undo;
}

std::string_view describe(Step step) {
  constexpr std::array<std::string_view, 13> kText{"recording the old files",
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
                                                   "done",
                                                   "stuck"};
  return kText.at(static_cast<std::size_t>(step));
}

}  // namespace tare::kubelet
