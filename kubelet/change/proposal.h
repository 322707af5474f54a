#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kubelet/change/drain.h"
#include "kubelet/change/edit_plan.h"

namespace tare::kubelet {

struct ChangeOptions {
  bool restart = true;
  bool force = false;  ///< accepts the loss of pods, and nothing else
  bool accept_pending_edits = false;
  std::optional<DrainRules> drain;  ///< the caller will evict pods before the second check
  SchedulingBlock block = SchedulingBlock::Taint;
  bool is_second_check = false;  ///< `block` is in place
  Suspects suspects;
};

/// What it would take to reach a goal.
struct Proposal {
  reservation::Plan plan;
  bool in_sync = false;
  Change change;  ///< to be run only if there is no refusal
  PlannedState planned_state;
  std::optional<Refusal> refusal;
  std::vector<std::string> warnings;
  std::vector<std::string> cordon_warnings;  ///< of operators that act on a cordon, if the change begins with one
};

/// Decides whether an edit is safe, and makes a change of it.
[[nodiscard]] Proposal decide(const PreflightFacts& facts, const EditPlan& edit, const Committed& committed,
                              const Goal& goal, const ChangeOptions& options, Time now);

/// Plans the edit, and decides. It changes nothing.
[[nodiscard]] inline Proposal propose(const PreflightFacts& facts, const Committed& committed, const Goal& goal,
                                      const ChangeOptions& options, Systemd& systemd) {
  return decide(facts, plan_edit(facts.state, goal, systemd), committed, goal, options, k8s::now());
}

/// Asks systemd whether it has read the kubelet's unit as that is on disk, unless that is known already.
void ask_about_unit(PreflightFacts& facts, Systemd& systemd);

}  // namespace tare::kubelet
