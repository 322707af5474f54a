#include "reporter/sizing/step.h"

#include <fmt/format.h>

#include "api/resource.h"
#include "sizing/decision.h"

namespace tare::reporter {
namespace {

using sizing::Reason;

std::string digest_of_written(const sizing::Group& group, const Target& target, const std::string& key) {
  return api::digest(document::at(written_state(group, target), {key}));
}

void look_again_by(SizingStep& result, Time time) { result.due = std::min(result.due.value_or(time), time); }

void stabilize(SizingStep& result, const SizingFacts& facts, std::size_t index, Time now) {
  const sizing::Group& group = facts.spec.groups[index];
  const sizing::PoolCapacity& pool_capacity = *facts.groups[index].as_planned;
  GroupMemory& memory = result.memories[index];
  // A pool that the user has redefined is planned afresh, once it has a node to plan from. So is one whose target has
  // appeared, because that brings a selector and tolerations of its own.
  const std::string pool =
      api::digest({group.pool.name, group.pool.node_selector, group.pool.tolerations, group.role_affinity,
                   group.group_affinity, facts.groups[index].target.workload.has_value()});
  if (!pool_capacity.classes.empty() && std::exchange(memory.pool, pool) != pool) memory.settled = {};
  const sizing::Stabilization& waits = facts.spec.stabilization;
  memory.settled = sizing::settle(memory.settled, pool_capacity, waits, now);

  for (const sizing::Damped& part : {memory.settled.count, memory.settled.cpu, memory.settled.memory}) {
    if (part.heading != 0)
      look_again_by(result, part.since + (part.heading > part.value ? waits.up : waits.down) + Seconds(1));
  }
  if (memory.settled.is_moving()) {
    result.findings.push_back(
        group.finding(Reason::PoolChanging, "the pool has changed, and the plan follows once that has lasted"));
  } else if (pool_capacity.smallest(true).count > memory.settled.count.value) {
    result.findings.push_back(
        group.finding(Reason::PoolDraining, "scaling up waits while nodes of the pool are cordoned"));
  }
}

sizing::Situation assess(SizingStep& result, const SizingFacts& facts, std::size_t index, Time now) {
  const sizing::Group& group = facts.spec.groups[index];
  const auto& [target, as_planned, as_now, older_claim] = facts.groups[index];
  GroupMemory& memory = result.memories[index];
  if (target.problem && !(group.optional && target.problem->is(Reason::TargetMissing)))
    result.findings.push_back(*target.problem);
  const bool is_share = group.method == sizing::Method::NodeShare;
  if (!group.pool.machines && is_share) stabilize(result, facts, index, now);
  const sizing::Machines counted = is_share ? memory.settled.machines() : as_planned->smallest(false);
  sizing::Situation situation{group.pool.machines.value_or(counted), *as_planned, target.workload};
  if (!target.workload) return situation;

  if (std::exchange(memory.target_uid, target.uid) != target.uid) memory.written.clear();
  if (std::exchange(memory.selector, target.workload->selector) != target.workload->selector)
    memory.measured_since = now;
  situation.shares_values = target.owner && target.owner->is_shared;
  if (as_now != nullptr) situation.as_placed = *as_now;
  // Bounded, because a cluster may run no agents.
  const Time end = memory.measured_since + std::chrono::minutes(3);
  const auto nodes = std::min(target.workload->ready_pods, as_planned->smallest(false).count);
  situation.awaits_measurement = now < end && std::ssize(as_planned->largest_pods) < nodes;
  if (situation.awaits_measurement) look_again_by(result, end);
  return situation;
}

void plan_write(SizingStep& result, const SizingFacts& facts, std::size_t index, const Json& changes) {
  const sizing::Group& group = facts.spec.groups[index];
  const Target& target = facts.groups[index].target;
  GroupMemory& memory = result.memories[index];
  const auto keys = keys_to_write(group, target, changes);
  const bool was_contested = memory.contested;
  for (const std::string& key : keys) {
    if (memory.written.contains(key) && memory.written[key] != digest_of_written(group, target, key))
      memory.contested = true;
  }
  if (memory.contested) {
    result.findings.push_back(
        group.finding(Reason::Reverted,
                      "something else changed what Tare wrote, so Tare has stopped; feed `tare size -o "
                      "helm-values` to that tool, or edit this sizing to try again"));
    if (!was_contested)
      result.events.push_back({facts.subject, k8s::Event::Type::Warning, "Contested", result.findings.back().message});
    return;
  }
  if (changes.empty()) return;
  for (const std::string& key : keys) memory.written.erase(key);
  result.status_before_writes = without_written(std::move(result.status_before_writes), group, keys);
  result.writes.push_back({index, changes, keys});
}

void decide_group(SizingStep& result, const SizingFacts& facts, std::size_t index, const sizing::Situation& situation) {
  const sizing::Group& group = facts.spec.groups[index];
  const Target& target = facts.groups[index].target;
  sizing::GroupPlan& plan = result.plans[index];
  auto& findings = result.findings;
  if (plan.obstacle && (target.workload || group.method == sizing::Method::NodeShare))
    findings.push_back(*plan.obstacle);
  if (!target.workload) return;
  if (target.owner) plan = sizing::as_rendered(group, plan, *target.workload, target.owner->renderer, findings);
  if (plan.fields.contains("autoscaling") && !target.workload->fields.contains("autoscaling") &&
      target.kind != "DaemonSet") {
    findings.push_back(
        group.finding(Reason::AutoscalerMissing, "there is no HorizontalPodAutoscaler named " + group.target.name));
  }
  if (target.owner && target.owner->is_shared) {
    findings.push_back(
        group.finding(Reason::OwnerCannotExpress,
                      "the ValdOperatorRelease has one overlay for all its releases, so each gets this plan"));
  }
  if (!facts.spec.applies) return;
  if (const auto& older = facts.groups[index].older_claim) {
    findings.push_back(group.finding(Reason::ClaimedByOlder,
                                     fmt::format("the older sizing {} has the same target, and keeps it", *older)));
    return;
  }

  const sizing::Decision decision = sizing::decide(group, plan, situation);
  // A field that is as planned is not in dispute, whoever made it so.
  const auto open = keys_to_write(group, target, decision.differing);
  for (auto& [key, digest] : result.memories[index].written) {
    if (std::find(open.begin(), open.end(), key) == open.end()) digest = digest_of_written(group, target, key);
  }
  findings.insert(findings.end(), decision.held.begin(), decision.held.end());
  plan_write(result, facts, index, decision.changes);
}

Json warning_entry(const sizing::Finding& warning) {
  return {{"reason", warning.reason}, {"message", warning.message}};
}

}  // namespace

SizingStep step(const Json& stored, const SizingFacts& facts, Time now) {
  SizingStep result;
  result.status_before_writes = stored;
  std::vector<sizing::Situation> situations;
  for (std::size_t i = 0; i < facts.groups.size(); ++i) {
    result.memories.push_back(recall(stored, facts.spec.groups[i], facts.generation));
    situations.push_back(assess(result, facts, i, now));
  }
  result.plans = sizing::make_plans(facts.spec, situations);
  const auto& known = document::items_at(stored, {"warnings"});
  for (std::size_t i = 0; i < result.plans.size(); ++i) {
    note_forecast(result.memories[i], result.plans[i], situations[i].pool_capacity, now);
    decide_group(result, facts, i, situations[i]);
    for (const sizing::Finding& warning : result.plans[i].warnings) {
      if (std::find(known.begin(), known.end(), warning_entry(warning)) == known.end())
        result.events.push_back({facts.subject, k8s::Event::Type::Warning, warning.reason, warning.message});
    }
  }
  return result;
}

void note_written(SizingStep& step, const SizingFacts& facts, const TargetWrite& write) {
  const sizing::Group& group = facts.spec.groups[write.group];
  for (const std::string& key : write.keys)
    step.memories[write.group].written[key] = digest_of_written(group, facts.groups[write.group].target, key);
  if (write.keys.empty()) return;
  const sizing::Finding sized =
      group.finding(Reason::Sized, fmt::format("wrote {} for {}: {}", fmt::join(write.keys, ", "), group.target.name,
                                               document::to_text(write.changes)));
  step.events.push_back({facts.subject, k8s::Event::Type::Normal, sized.reason, sized.message});
}

// Only a refusal says something of the target; any other failure is the API server's, and will pass.
void note_failure(SizingStep& step, const sizing::Group& group, const k8s::ApiError& error) {
  if (error.status() == k8s::ApiError::kForbidden || error.status() == k8s::ApiError::kInvalid)
    step.findings.push_back(group.finding(Reason::ApiError, error.what()));
}

Json status_after(const SizingStep& step, const SizingFacts& facts) {
  Json status{{"groups", Json::array()}, {"warnings", Json::array()}};
  for (std::size_t i = 0; i < step.plans.size(); ++i) {
    const sizing::Group& group = facts.spec.groups[i];
    const auto& workload = facts.groups[i].target.workload;
    const Json current = workload ? workload->fields : Json();
    status["groups"].push_back(group_status(group, step.memories[i], current, step.plans[i].fields));
    if (group.method == sizing::Method::NodeShare && !status.contains("planned"))
      status.update({{"current", summarise(current)}, {"planned", summarise(step.plans[i].fields)}});
    for (const sizing::Finding& warning : step.plans[i].warnings) status["warnings"].push_back(warning_entry(warning));
  }
  return status;
}

}  // namespace tare::reporter
