#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kubelet/change/steps.h"
#include "kubelet/discover/refusal.h"

namespace tare::kubelet {

struct Outcome {
  enum class Kind {
    Applied,
    Refused,         ///< by the check under the cordon; no file was written
    NotApplied,      ///< it failed before any kubelet saw it, and the old files are there
    RolledBack,      ///< the old files are back, and so is the kubelet
    RollbackFailed,  ///< one of the two is not
  };

  Kind kind = Kind::Applied;
  std::string message;             ///< why it is not applied
  std::vector<std::string> notes;  ///< what else a person should know
  std::optional<Refusal> refusal;
};

/// `outcome` once `step` has failed. `was_seen` says that a kubelet may have started on the new files.
[[nodiscard]] Outcome after_failure(Outcome outcome, Step step, const std::string& cause, bool was_seen);

}  // namespace tare::kubelet
