#pragma once

#include <string_view>

/// The order of a change, as a state machine with no I/O.
namespace tare::kubelet {

enum class Step {
  Cordon,
  Recheck,
  Record,
  Arm,
  Write,
  Restart,
  Verify,
  Confirm,
  Commit,
  Undo,
  RestartOld,
  VerifyOld,
  Discard,
  Uncordon,
  Done,  ///< after a failed step the journal may still hold the change, for the guard and the next process to finish
};

/// How far a change had come, as the name of one file that Tare and the guard both rename.
enum class Marker { None, Armed, Confirmed, Undoing, Undone };

struct Course {
  bool restarts = false;   ///< the change is to be proven by a restart
  bool disturbed = false;  ///< a kubelet may be running on the new files
  bool restarted = false;  ///< the restart that comes next has been made already, by an earlier process or the guard
};

[[nodiscard]] Step next_step(Step step, bool succeeded, Course course);

/// Where to take up a change that another process left.
[[nodiscard]] Step resume_at(Marker marker, bool wholly_written, Course course);

/// For a person who is waiting.
[[nodiscard]] std::string_view describe(Step step);

}  // namespace tare::kubelet
