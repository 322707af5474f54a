#pragma once

#include <vector>

#include "kubelet/change/file_change.h"
#include "kubelet/discover/installation.h"
#include "reservation/plan.h"

namespace tare::kubelet {

inline constexpr std::string_view kDropInName = "90-tare.conf";

/// The node's files with all of `owned` taken out. Throws Refusal.
[[nodiscard]] Files without_tare(const posix::Root& root, const std::vector<FileChange>& owned);

/// The writes that give `plan` effect on `original`, a node that Tare has not changed: to an environment file where
/// a flag sets the value, else to a drop-in where there is a folder for one, else to the main file. Throws Refusal.
[[nodiscard]] std::vector<FileChange> plan_writes(const Files& original, const Installation& installation,
                                                  const reservation::Plan& plan);

}  // namespace tare::kubelet
