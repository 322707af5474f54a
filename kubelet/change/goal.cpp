#include "kubelet/change/goal.h"

namespace tare::kubelet {

Goal rollback_goal(const Applied& previous) {
  return {Goal::Kind::Rollback,
          {.name = previous.name, .fixed = previous.settings, .max_reserved = {reservation::Percent::kWhole}},
          previous};
}

Goal original_goal(Actor by, const std::string& revision) {
  Goal goal = rollback_goal({.by = by, .revision = revision});
  goal.kind = Goal::Kind::Original;
  return goal;
}

reservation::Plan plan_for(const KubeletState& state, const Goal& goal) {
  reservation::KubeletValues before = state.original.values;
  if (goal.record.max_pods) before.max_pods = goal.record.max_pods;
  return reservation::make_plan(goal.policy, state.machine, before);
}

Committed committed_after(Committed before, const Goal& goal, const reservation::Settings& own) {
  Committed after = before;
  after.applied = goal.record;
  after.applied->settings = own;
  if (goal.kind == Goal::Kind::Repair) return after;
  after.repairs.clear();
  after.held =
      goal.kind == Goal::Kind::Rollback || (goal.kind == Goal::Kind::Original && goal.record.by != Actor::Agent);
  if (goal.kind != Goal::Kind::Apply) {
    after.previous.reset();
  } else if (!before.applied || !reservation::in_sync(before.applied->settings, own)) {
    // The same values again are no new change, and must not become what a rollback returns to.
    after.previous = std::move(before.applied).value_or(Applied());
  }
  return after;
}

}  // namespace tare::kubelet
