#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kubelet/change/refusal.h"
#include "kubelet/change/systemd.h"
#include "kubelet/discover/kubelet_state.h"
#include "reservation/plan.h"

namespace tare::kubelet {

/// What a node is to have, and who asks.
struct Goal {
  enum class Kind {
    Apply,
    Repair,    ///< the policy that the node already has, computed again
    Rollback,  ///< the settings before the last change
    Original,  ///< none of Tare's settings
  };

  Kind kind = Kind::Apply;
  reservation::Policy policy;
  Applied record;
};

/// Exactly the settings of `previous`.
[[nodiscard]] Goal rollback_goal(const Applied& previous);
[[nodiscard]] Goal original_goal(Actor by, const std::string& revision = "");

struct Manner {
  bool restart = true;
  bool force = false;  ///< skips the fit check, and nothing else
};

/// What it would take to reach a goal.
struct Proposal {
  reservation::Plan plan;
  bool in_sync = false;
  Change change;  ///< to be run only if there is no refusal
  std::optional<Refusal> refusal;
  std::vector<std::string> warnings;
};

[[nodiscard]] reservation::Plan plan_for(const KubeletState& state, const Goal& goal);

/// Steps one and two of a change: finds what to write, and checks that it is safe. It changes nothing.
[[nodiscard]] Proposal propose(const KubeletState& state, const Standing& standing, const Goal& goal, Manner manner,
                               const ClusterView& view, const Systemd& systemd);

}  // namespace tare::kubelet
