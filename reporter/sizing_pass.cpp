#include "reporter/sizing_pass.h"

#include <fmt/format.h>

#include "api/resource.h"
#include "sizing/decision.h"
#include "telemetry/log.h"

namespace tare::reporter {
namespace {

std::string digest_of_written(const sizing::Group& group, const Target& target, const std::string& key) {
  return api::digest(document::at(written_state(group, target), {key}));
}

}  // namespace

SizingPass::SizingPass(Inputs inputs) : in_(std::move(inputs)) {
  for (std::size_t i = 0; i < in_.spec.groups.size(); ++i) observe(i);
  auto plans = sizing::make_plans(in_.spec, situations_);
  for (std::size_t i = 0; i < plans.size(); ++i) {
    note_forecast(memories_[i], plans[i], situations_[i].pool_capacity, now_);
    try {
      apply(i, plans[i]);
    } catch (const k8s::ApiError& error) {
      note_failure(in_.spec.groups[i], error);
    }
  }
  summarise_all(plans);
}

// Only a refusal says something of the target; any other failure is the API server's, and will pass.
void SizingPass::note_failure(const sizing::Group& group, const k8s::ApiError& error) {
  failure_ = error;
  if (error.status() == k8s::ApiError::kForbidden || error.status() == k8s::ApiError::kInvalid) {
    findings_.push_back(group.finding("ApiError", error.what()));
  }
}

void SizingPass::observe(std::size_t index) {
  const sizing::Group& group = in_.spec.groups[index];
  GroupMemory& memory = memories_.emplace_back(recall(in_.resource.status(), group, in_.resource.generation()));
  Target& target = targets_.emplace_back();
  try {
    target = read_target(in_.client, in_.resource.subject().namespace_, group);
  } catch (const k8s::ApiError& error) {
    if (error.status() != k8s::ApiError::kForbidden) throw;
    note_failure(group, error);
  }
  if (target.problem && !(group.optional && target.problem->reason == "TargetMissing"))
    findings_.push_back(*target.problem);
  if (target.workload) {
    if (std::exchange(memory.target_uid, target.uid) != target.uid) memory.written.clear();
    if (std::exchange(memory.selector, target.workload->selector) != target.workload->selector)
      memory.measured_since = now_;
  }

  const sizing::Placement placement = sizing::placement_of(group, target.workload);
  const sizing::PoolCapacity& pool_capacity = in_.pool_capacity(index, Placed::AsPlanned, placement);
  if (!group.pool.machines && group.method == sizing::Method::NodeShare)
    stabilize(group, pool_capacity, target.workload.has_value(), memory);
  const sizing::Machines counted =
      group.method == sizing::Method::NodeShare ? memory.settled.machines() : pool_capacity.smallest(false);
  sizing::Situation& situation = situations_.emplace_back();
  situation = {group.pool.machines.value_or(counted), pool_capacity, target.workload};
  if (!target.workload) return;
  situation.shares_values = target.owner && target.owner->is_shared;
  situation.awaits_measurement = awaits_measurement(situation, memory);
  // A declared pool may have no node yet, so only a live one says where pods fit.
  if (const sizing::Placement own(target.workload->fields); own != placement && !group.pool.machines) {
    situation.as_placed = in_.pool_capacity(index, Placed::AsNow, own);
  }
}

void SizingPass::look_again_by(Time time) { due_ = std::min(due_.value_or(time), time); }

// Bounded, because a cluster may run no agents.
bool SizingPass::awaits_measurement(const sizing::Situation& situation, const GroupMemory& memory) {
  const Time end = memory.measured_since + std::chrono::minutes(3);
  const auto nodes = std::min(situation.workload.value().ready_pods, situation.pool_capacity.smallest(false).count);
  if (now_ >= end || std::ssize(situation.pool_capacity.largest_pods) >= nodes) return false;
  look_again_by(end);
  return true;
}

void SizingPass::stabilize(const sizing::Group& group, const sizing::PoolCapacity& pool_capacity, bool has_target,
                           GroupMemory& memory) {
  // A pool that the user has redefined is planned afresh, once it has a node to plan from. So is one whose target has
  // appeared, because that brings a selector and tolerations of its own.
  const std::string pool = api::digest({group.pool.name, group.pool.node_selector, group.pool.tolerations,
                                        group.role_affinity, group.group_affinity, has_target});
  if (!pool_capacity.classes.empty() && std::exchange(memory.pool, pool) != pool) memory.settled = {};
  const sizing::Stabilization& waits = in_.spec.stabilization;
  memory.settled = sizing::settle(memory.settled, pool_capacity, waits, now_);

  for (const sizing::Damped& part : {memory.settled.count, memory.settled.cpu, memory.settled.memory}) {
    if (part.heading == 0) continue;
    look_again_by(part.since + (part.heading > part.value ? waits.up : waits.down) + Seconds(1));
  }
  if (memory.settled.is_moving()) {
    findings_.push_back(
        group.finding("PoolChanging", "the pool has changed, and the plan follows once that has lasted"));
  } else if (pool_capacity.smallest(true).count > memory.settled.count.value) {
    findings_.push_back(group.finding("PoolDraining", "scaling up waits while nodes of the pool are cordoned"));
  }
}

void SizingPass::apply(std::size_t index, sizing::GroupPlan& plan) {
  const sizing::Group& group = in_.spec.groups[index];
  Target& target = targets_[index];
  if (plan.obstacle && (target.workload || group.method == sizing::Method::NodeShare))
    findings_.push_back(*plan.obstacle);
  if (!target.workload) return;
  if (target.owner) plan = sizing::as_rendered(group, plan, *target.workload, target.owner->renderer, findings_);
  if (plan.fields.contains("autoscaling") && !target.workload->fields.contains("autoscaling") &&
      target.kind != "DaemonSet") {
    findings_.push_back(
        group.finding("AutoscalerMissing", "there is no HorizontalPodAutoscaler named " + group.target.name));
  }
  if (target.owner && target.owner->is_shared) {
    findings_.push_back(group.finding(
        "OwnerCannotExpress", "the ValdOperatorRelease has one overlay for all its releases, so each gets this plan"));
  }
  if (!in_.spec.applies) return;
  if (const auto older = in_.older_claim(group.target)) {
    findings_.push_back(
        group.finding("ClaimedByOlder", fmt::format("the older sizing {} has the same target, and keeps it", *older)));
    return;
  }

  GroupMemory& memory = memories_[index];
  const sizing::Decision decision = sizing::decide(group, plan, situations_[index]);
  // A field that is as planned is not in dispute, whoever made it so.
  const auto open = keys_to_write(group, target, decision.differing);
  for (auto& [key, digest] : memory.written) {
    if (std::find(open.begin(), open.end(), key) == open.end()) digest = digest_of_written(group, target, key);
  }
  findings_.insert(findings_.end(), decision.held.begin(), decision.held.end());
  write(group, decision.changes, target, memory);
}

void SizingPass::write(const sizing::Group& group, const Json& changes, Target& target, GroupMemory& memory) {
  const auto keys = keys_to_write(group, target, changes);
  const bool was_contested = memory.contested;
  for (const std::string& key : keys) {
    if (memory.written.contains(key) && memory.written[key] != digest_of_written(group, target, key))
      memory.contested = true;
  }
  if (memory.contested) {
    findings_.push_back(group.finding("Reverted",
                                      "something else changed what Tare wrote, so Tare has stopped; feed `tare size -o "
                                      "helm-values` to that tool, or edit this sizing to try again"));
    if (!was_contested)
      events_.push_back({in_.resource.subject(), k8s::Event::Type::Warning, "Contested", findings_.back().message});
    return;
  }
  if (changes.empty()) return;
  // Forgotten first, and durably: if the answer or this reporter is lost, Tare's own write must not look like a revert.
  for (const std::string& key : keys) memory.written.erase(key);
  in_.resource.write(in_.client, without_written(in_.resource.status(), group, keys));
  write_target(in_.client, in_.resource.subject().namespace_, group, changes, target);
  for (const std::string& key : keys) memory.written[key] = digest_of_written(group, target, key);
  if (keys.empty()) return;
  const std::string message =
      group.finding("Sized", fmt::format("wrote {} for {}", fmt::join(keys, ", "), group.target.name)).message;
  const std::string with_values = fmt::format("{}: {}", message, document::to_text(changes));
  telemetry::log_info(
      fmt::format("sizing {}/{}: {}", in_.resource.subject().namespace_, in_.resource.subject().name, with_values));
  events_.push_back({in_.resource.subject(), k8s::Event::Type::Normal, "Sized", with_values});
}

void SizingPass::summarise_all(const std::vector<sizing::GroupPlan>& plans) {
  status_ = {{"groups", Json::array()}, {"warnings", Json::array()}};
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const sizing::Group& group = in_.spec.groups[i];
    const auto& workload = targets_[i].workload;
    const Json current = workload ? workload->fields : Json();
    status_["groups"].push_back(group_status(group, memories_[i], current, plans[i].fields));
    if (group.method == sizing::Method::NodeShare && !status_.contains("planned")) {
      status_.update({{"current", summarise(current)}, {"planned", summarise(plans[i].fields)}});
    }
    for (const sizing::Finding& warning : plans[i].warnings) {
      const Json entry{{"reason", warning.reason}, {"message", warning.message}};
      status_["warnings"].push_back(entry);
      const auto& known = document::items_at(in_.resource.status(), {"warnings"});
      if (std::find(known.begin(), known.end(), entry) == known.end()) {
        events_.push_back({in_.resource.subject(), k8s::Event::Type::Warning, warning.reason, warning.message});
      }
    }
  }
  status_ = in_.resource.complete(status_, sizing_conditions(findings_, in_.spec.applies));
}

}  // namespace tare::reporter
