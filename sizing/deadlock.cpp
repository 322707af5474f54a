#include "sizing/deadlock.h"

#include <fmt/format.h>

namespace tare::sizing {
namespace {

std::string way_out(const RoleGroup& group, const GroupPlan& plan, const Decision& decision, bool is_applied) {
  const bool plans_less = decision.differing.contains("resources") && !plan.obstacle;
  if (plans_less && !is_applied) return "apply the sizing's plan, or reserve less";
  if (plans_less && !group.allow_restart && !group.in_place)
    return "its plan fits, so set inPlace or allowRestart to have it applied, or reserve less";
  if (plans_less) return "its plan fits but is held, so see the condition Held, or reserve less";
  if (group.method != Method::NodeShare)
    return "lower their requests, set allowRestart so that a drain may move them, or reserve less";
  if (!plan.fitting_ratio) return "no resourceRatio fits, so move other pods away or reserve less";
  const char* means = group.allow_restart || group.in_place ? "" : " together with inPlace";
  return fmt::format("set shrinkToFit or a lower resourceRatio{}, or reserve less; {}", means,
                     describe_fitting_ratio(plan));
}

}  // namespace

std::optional<Deadlock> find_deadlock(const RoleGroup& group, const Situation& situation, const GroupPlan& plan,
                                      const Decision& decision, bool is_applied) {
  const Workload& workload = situation.workload.value();
  const PoolNode* node = blocked_node(situation.nodes, workload.key);
  if (node == nullptr) return std::nullopt;
  const Progress& progress = situation.progress;
  const bool is_rolling = !progress.is_observed || (progress.pods - progress.updated > progress.partition &&
                                                    !progress.on_delete && !progress.paused);
  const bool makes_room = decision.changes.contains("resources") || workload.revisions.is_recorded || is_rolling;
  if (is_applied && (makes_room || (situation.awaits_measurement && decision.differing.contains("resources"))))
    return std::nullopt;
  return Deadlock{
      node->policy,
      group.finding(Reason::ReservationWouldNotFit,
                    fmt::format("the pods of {} would not fit in what the ReservationPolicy {} leaves, so "
                                "their nodes cannot change; {}",
                                group.target.name, node->policy, way_out(group, plan, decision, is_applied)))};
}

std::map<std::string, std::string> read_deadlocks(const std::string& key, const Json& status) {
  std::map<std::string, std::string> deadlocks;
  for (const Json& group : document::items_at(status, {"groups"})) {
    const Json& blocks = document::at(group, {"blocks"});
    if (!blocks.is_object()) continue;
    deadlocks.emplace(document::text_at(blocks, {"policy"}),
                      fmt::format("the WorkloadSizing {}, {}", key, document::text_at(blocks, {"message"})));
  }
  return deadlocks;
}

}  // namespace tare::sizing
