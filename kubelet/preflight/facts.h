#pragma once

#include <optional>

#include "kubelet/preflight/checkpoints.h"
#include "kubelet/preflight/cluster_view.h"
#include "kubelet/preflight/host_conditions.h"
#include "kubelet/preflight/limits.h"
#include "kubelet/preflight/listening.h"
#include "kubelet/preflight/needed_files.h"
#include "kubelet/preflight/new_program.h"
#include "kubelet/preflight/start_inputs.h"
#include "kubelet/preflight/unit_start.h"

namespace tare::kubelet {

/// All that the preflight goes by. Reading it changes nothing, and does not depend on what is to be changed.
struct PreflightFacts {
  KubeletState state;
  ClusterView view;  ///< with the static pods that have no mirror
  Load load;
  std::optional<Pids> pid_limit;  ///< of the pods' cgroup
  HostConditions host;
  NamedAmounts huge_pages;
  Checkpoints checkpoints;
  NeededFilesCheck needed_files;
  StartInputs inputs;                   ///< empty with no kubelet running
  std::optional<Loaded> loaded;         ///< the same
  std::optional<Release> next_release;  ///< of the program on disk; absent if it is unknown
  bool unit_is_stale = false;           ///< systemd has not read the unit since its files last changed
  NewProgram new_program;               ///< empty unless the program on disk is another
  UnitStart unit_start;
  Listening listening;
  bool lacks_config_folder = false;
};

/// `known` is an earlier reading's `loaded`, if the caller has one.
[[nodiscard]] PreflightFacts read_facts(KubeletState state, ClusterView view,
                                        const std::optional<Loaded>& known = std::nullopt);

/// Whether the same kubelet runs, and all else that no file's time shows is as in `facts`, the load aside.
[[nodiscard]] bool is_machine_unchanged(const PreflightFacts& facts);

}  // namespace tare::kubelet
