#pragma once

#include <vector>

#include "kubelet/discover/file_change.h"
#include "kubelet/discover/installation.h"
#include "reservation/plan.h"

namespace tare::kubelet {

/// The writes that give `plan` effect on `original`, a node that Tare has not changed: to an environment file where
/// a flag sets the value, else to a drop-in where there is a folder for one, else to the main file. Throws Refusal.
[[nodiscard]] std::vector<FileChange> plan_writes(const Files& original, const Installation& installation,
                                                  const reservation::Plan& plan);

}  // namespace tare::kubelet
