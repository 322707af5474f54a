#pragma once

#include "kubelet/preflight/start_inputs.h"

namespace tare::kubelet {

/// What a restart would load, and the running kubelet has not.
struct PendingEdits {
  std::vector<std::string> items;  ///< each names its file, flag or variable
  std::vector<std::string> paths;
  bool has_program = false;
  bool has_unit = false;  ///< systemd must be reloaded for the restart to load it
};

/// `rewritten` are the files that the change itself is about to write.
[[nodiscard]] PendingEdits find_pending_edits(const Loaded& loaded, const StartInputs& now,
                                              const std::vector<std::string>& rewritten);

}  // namespace tare::kubelet
