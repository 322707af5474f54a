#pragma once

#include <set>
#include <string>
#include <vector>

#include "kubelet/preflight/bound_pod.h"

namespace tare::kubelet {

/// A pod as it was before a restart, and as it must be again.
struct ExpectedPod {
  struct Container {
    std::string name;
    std::string id;
    bool ready = false;
  };

  std::string name;
  std::string uid;  ///< empty for a static pod with no mirror, which shows only in its containers' cgroups
  bool ready = false;
  Seconds probe_time{};
  std::vector<Container> containers;
};
using ExpectedPods = std::vector<ExpectedPod>;

/// A container that was crashing already may go on doing so, and is left out.
[[nodiscard]] ExpectedPods expect_pods(const BoundPods& pods, Time now);

struct Survival {
  std::vector<std::string> harmed;  ///< each with what happened to it
  std::vector<std::string> unready;
};

/// `now` may hold deleted pods as they were last seen. `containers` are the IDs of those that have a cgroup. A pod that
/// has finished or is deleted for its own reasons is neither harmed nor waited for.
[[nodiscard]] Survival check_survival(const ExpectedPods& expected, const BoundPods& now,
                                      const std::set<std::string>& containers);

}  // namespace tare::kubelet
