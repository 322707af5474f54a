#include "sizing/step.h"

#include <fmt/format.h>

#include "document/digest.h"
#include "sizing/placement.h"

namespace tare::sizing {
namespace {

std::string digest_of_written(const Group& group, const Target& target, const std::string& key) {
  return document::digest(document::at(written_state(group, target), {key}));
}

Finding awaiting_owner(const Group& group, const Owner& owner) {
  return group.finding(Reason::AwaitingOwner, fmt::format("the {} {} has the plan, and has not rendered it into {} yet",
                                                          owner.kind, owner.name, group.target.name));
}

Json warnings_of(const Step& step) {
  Json warnings = Json::array();
  for (const GroupStep& each : step.groups) {
    for (const Finding& warning : each.plan.warnings) warnings.push_back(write_finding(warning));
  }
  return warnings;
}

/// The step of one group.
class GroupStepper {
 public:
  GroupStepper(Step& result, const Facts& facts, std::size_t index, Time now)
      : result_(result),
        facts_(facts),
        index_(index),
        now_(now),
        group_(facts.spec.groups[index]),
        target_(facts.groups[index].target),
        own_(result.groups[index]),
        memory_(own_.memory) {}

  Situation assess() {
    if (target_.problem && !(group_.optional && target_.problem->reason == Reason::TargetMissing))
      result_.findings.push_back(*target_.problem);
    Situation situation{.workload = target_.workload, .knows_nodes = static_cast<bool>(facts_.count)};
    if (situation.workload) {
      if (std::exchange(memory_.target_uid, target_.uid) != target_.uid) memory_.forget_target();
      situation.workload->placed = memory_.placed;
    }
    if (facts_.count) count_nodes(situation);
    const bool is_share = group_.method == Method::NodeShare;
    if (!group_.pool.machines && is_share) stabilize(situation.pool_capacity);
    situation.machines =
        group_.pool.machines.value_or(is_share ? memory_.settled.machines() : situation.pool_capacity.smallest(false));
    if (!target_.workload) return situation;

    if (std::exchange(memory_.selector, target_.workload->selector) != target_.workload->selector)
      memory_.measured_since = now_;
    situation.shares_values = target_.owner && target_.owner->is_shared;
    const Progress& progress = target_.progress;
    situation.keeps_old_template = progress.paused || progress.partition > progress.desired;
    situation.has_old_pods = !progress.is_observed || progress.pods > progress.updated;
    situation.is_inherited = memory_.is_inherited && facts_.spec.applies;
    // Bounded, because a cluster may run no agents.
    const Time end = memory_.measured_since + std::chrono::minutes(3);
    const auto nodes = std::min(progress.ready, situation.pool_capacity.smallest(false).count);
    situation.awaits_measurement = now_ < end && std::ssize(situation.pool_capacity.largest_pods) < nodes;
    if (situation.awaits_measurement) look_again_by(end);
    return situation;
  }

  void decide(const Situation& situation) {
    GroupPlan& plan = own_.plan;
    auto& findings = result_.findings;
    note_forecast(memory_, plan, situation.pool_capacity, now_);
    if (plan.obstacle && (target_.workload || group_.method == Method::NodeShare)) findings.push_back(*plan.obstacle);
    // This release has agreed with the last only once it has had a whole plan to compare.
    const bool is_unread = target_.problem && target_.problem->reason == Reason::ApiError;
    memory_.is_inherited =
        is_unread ? memory_.is_inherited : situation.is_inherited && (memory_.settled.is_moving() || plan.obstacle);
    if (!target_.workload) return;
    note_owner();

    Decision& decision = own_.decision = sizing::decide(group_, plan, situation);
    if (const auto& older = facts_.groups[index_].older_claim) {
      decision.changes.clear();
      decision.held = {group_.finding(Reason::ClaimedByOlder,
                                      fmt::format("the older sizing {} has the same target, and keeps it", *older))};
    } else if (facts_.spec.applies) {
      own_.is_applied = true;
      plan_write();
    }
    if (!facts_.spec.applies) return;
    findings.insert(findings.end(), decision.held.begin(), decision.held.end());
    for (const Finding& held : decision.held) memory_.is_inherited |= held.reason == Reason::ChangedByUpgrade;
  }

 private:
  void look_again_by(Time time) { result_.due = std::min(result_.due.value_or(time), time); }

  void count_nodes(Situation& situation) const {
    const Placement planned = placement_of(group_, situation.workload);
    situation.pool_capacity = facts_.groups[index_].measured;
    situation.pool_capacity.classes = facts_.count(planned).classes;
    if (!situation.workload) return;
    if (situation.pool_capacity.classes.empty())
      situation.pool_has_nodes = !facts_.count(placement_of_pool(group_, *situation.workload)).classes.empty();
    const Placement present(situation.workload->fields);
    if (present == planned) return;
    situation.nodes_outside = facts_.count(present.less(planned)).smallest(false).count;
    // A declared pool may have no node yet, so only a live one says where pods fit.
    if (!group_.pool.machines) situation.as_placed = facts_.count(present);
  }

  void stabilize(const PoolCapacity& pool_capacity) {
    // A pool that the user has redefined is planned afresh, once it has a node to plan from. So is one whose target has
    // appeared, because that brings a selector and tolerations of its own.
    const std::string pool =
        document::digest({group_.pool.name, group_.pool.node_selector, group_.pool.tolerations, group_.role_affinity,
                          group_.group_affinity, target_.workload.has_value()});
    Settled& settled = memory_.settled;
    if (!pool_capacity.classes.empty() && std::exchange(memory_.pool, pool) != pool) settled = {};
    const Stabilization& waits = facts_.spec.stabilization;
    settled = settle(settled, pool_capacity, waits, now_);

    for (const Damped& part : {settled.count, settled.cpu, settled.memory}) {
      if (part.heading != 0)
        look_again_by(part.since + (part.heading > part.value ? waits.up : waits.down) + Seconds(1));
    }
    if (settled.is_moving()) {
      result_.findings.push_back(
          group_.finding(Reason::PoolChanging, "the pool has changed, and the plan follows once that has lasted"));
    } else if (pool_capacity.smallest(true).count > settled.count.value) {
      result_.findings.push_back(
          group_.finding(Reason::PoolDraining, "scaling up waits while nodes of the pool are cordoned"));
    }
  }

  void note_owner() {
    if (!target_.other_owner.empty()) {
      own_.plan.warnings.push_back(group_.finding(
          Reason::OwnedByAnother,
          fmt::format("{} belongs to the {}, whose operator may undo what Tare writes; set the size there, or keep "
                      "mode: Recommend",
                      group_.target.name, target_.other_owner)));
    }
    if (!target_.owner) return;
    own_.plan = as_rendered(group_, own_.plan, target_.workload.value(), target_.owner->renderer, result_.findings);
    if (target_.owner->is_shared) {
      result_.findings.push_back(
          group_.finding(Reason::OwnerCannotExpress,
                         "the ValdOperatorRelease has one overlay for all its releases, so each gets this plan"));
    }
  }

  // Whether something else has changed what Tare wrote, and would now write again.
  bool is_contested(const std::vector<std::string>& keys) {
    // A field that is as planned is not in dispute, whoever made it so.
    const auto open = keys_to_write(group_, target_, own_.decision.differing);
    for (auto& [key, digest] : memory_.written) {
      const std::string present = digest_of_written(group_, target_, key);
      if (std::find(open.begin(), open.end(), key) == open.end()) digest = present;
      memory_.contested |= digest != present && std::find(keys.begin(), keys.end(), key) != keys.end();
    }
    return memory_.contested &= !open.empty();
  }

  void plan_write() {
    Decision& decision = own_.decision;
    const auto keys = keys_to_write(group_, target_, decision.changes);
    const bool was_contested = memory_.contested;
    if (is_contested(keys)) {
      decision.changes.clear();
      decision.held.push_back(group_.finding(Reason::Reverted,
                                             "something else changed what Tare wrote, so Tare has stopped; feed `tare "
                                             "size -o helm-values` to that tool, or edit this sizing to try again"));
      if (!was_contested) result_.events_before_writes.push_back({Reason::Contested, decision.held.back().message});
    }
    if (decision.changes.empty()) return;
    if (const std::string field = unrendered_field(group_, target_, decision.changes); !field.empty()) {
      const Owner& owner = target_.owner.value();
      own_.unmade = group_.finding(
          Reason::AwaitingOwner,
          fmt::format("the {} {} has {} that it has not rendered into {} yet, and a write now would lose that",
                      owner.kind, owner.name, field, group_.target.name));
      return;
    }
    auto patches = patches_for(group_, target_, decision.changes);
    own_.unmade = patches.empty() ? awaiting_owner(group_, target_.owner.value())
                                  : group_.finding(Reason::RollingOut, "the plan is not written yet");
    if (patches.empty()) return;
    for (const std::string& key : keys) memory_.written.erase(key);
    result_.status_before_writes = without_written(std::move(result_.status_before_writes), group_, keys);
    result_.writes.push_back({index_, decision.changes, std::move(patches), keys});
  }

  Step& result_;
  const Facts& facts_;
  std::size_t index_;
  Time now_;
  const Group& group_;
  const Target& target_;
  GroupStep& own_;
  GroupMemory& memory_;
};

}  // namespace

Step step(const Json& stored, const Facts& facts, Time now) {
  Step result{stored};
  for (const Group& group : facts.spec.groups) result.groups.push_back({recall(stored, group, facts.generation)});
  std::vector<Situation> situations;
  for (std::size_t i = 0; i < result.groups.size(); ++i)
    situations.push_back(GroupStepper(result, facts, i, now).assess());
  std::vector<GroupPlan> plans = make_plans(facts.spec, situations);
  const auto& known = document::items_at(stored, {"warnings"});
  for (std::size_t i = 0; i < plans.size(); ++i) {
    result.groups[i].plan = std::move(plans[i]);
    GroupStepper(result, facts, i, now).decide(situations[i]);
    for (const Finding& warning : result.groups[i].plan.warnings) {
      if (std::find(known.begin(), known.end(), write_finding(warning)) == known.end())
        result.events_before_writes.push_back(warning);
    }
  }
  if (!result.writes.empty() && !result.events_before_writes.empty())
    result.status_before_writes["warnings"] = warnings_of(result);
  return result;
}

void note_answer(Facts& facts, const Write& write, const Patch& patch, const Json& answer) {
  for (std::size_t i = 0; i < facts.groups.size(); ++i) {
    Target& target = facts.groups[i].target;
    const bool shares_owner = target.owner && target.owner->kind == patch.kind && target.owner->name == patch.name;
    if (i == write.group || shares_owner) update_target(target, patch.kind, answer);
  }
}

Finding note_written(Step& step, const Facts& facts, const Write& write) {
  const Group& group = facts.spec.groups[write.group];
  const Target& target = facts.groups[write.group].target;
  GroupStep& own = step.groups[write.group];
  for (const std::string& key : write.keys) own.memory.written[key] = digest_of_written(group, target, key);
  own.unmade.reset();
  if (target.owner && write.patches.back().kind == target.owner->kind)
    own.unmade = awaiting_owner(group, *target.owner);
  if (!target.owner && !differences(group, write.changes, target.workload.value()).empty()) {
    own.memory.contested = true;
    own.unmade = group.finding(Reason::Reverted,
                               "the API server stored other values than Tare wrote; see its admission webhooks");
  }
  const auto keys = write.keys.empty() ? std::vector<std::string>{"resources"} : write.keys;
  return group.finding(Reason::Sized, fmt::format("wrote {} for {}: {}", fmt::join(keys, ", "), group.target.name,
                                                  document::to_text(write.changes)));
}

Json describe_diff(const Step& step, const Facts& facts, std::size_t group) {
  const Target& target = facts.groups[group].target;
  if (!target.workload) return nullptr;
  const GroupStep& own = step.groups[group];
  Json diff = describe_changes(facts.spec.groups[group], target, own.decision.changes);
  if (own.decision.held.empty() && !own.plan.obstacle) return diff;
  Json& held = diff["held"] = describe_changes(facts.spec.groups[group], target, own.decision.held_back());
  if (own.plan.obstacle) held["reasons"].push_back(write_finding(*own.plan.obstacle));
  for (const Finding& finding : own.decision.held) held["reasons"].push_back(write_finding(finding));
  return diff;
}

Json status_after(const Step& step, const Facts& facts) {
  Json status{{"groups", Json::array()}, {"warnings", warnings_of(step)}};
  for (std::size_t i = 0; i < step.groups.size(); ++i) {
    const Group& group = facts.spec.groups[i];
    const GroupStep& own = step.groups[i];
    std::optional<Workload> workload = facts.groups[i].target.workload;
    GroupMemory memory = own.memory;
    if (workload && own.is_applied) {
      workload->placed = memory.placed;
      memory.placed = placed_by(group, *workload);
    }
    const Json current = workload ? workload->fields : Json();
    Json entry = group_status(group, memory, current, own.plan.fields);
    if (workload && !facts.spec.applies) entry["diff"] = describe_diff(step, facts, i);
    status["groups"].push_back(std::move(entry));
    if (group.method == Method::NodeShare && !status.contains("planned"))
      status.update({{"current", summarise(current)}, {"planned", summarise(own.plan.fields)}});
  }
  return status;
}

std::vector<Condition> conditions_after(const Step& step, const Facts& facts) {
  std::vector<Finding> findings = step.findings;
  for (std::size_t i = 0; i < step.groups.size(); ++i) {
    const GroupStep& own = step.groups[i];
    const Target& target = facts.groups[i].target;
    if (!own.is_applied) continue;
    const auto lag = own.unmade ? own.unmade : lag_of(facts.spec.groups[i], target.workload.value(), target.progress);
    if (lag) findings.push_back(*lag);
  }
  return conditions_of(findings, facts.spec.applies);
}

}  // namespace tare::sizing
