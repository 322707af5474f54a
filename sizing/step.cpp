#include "sizing/step.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "document/digest.h"
#include "sizing/deadlock.h"
#include "sizing/placement.h"

namespace tare::sizing {
namespace {

std::string digest_of_written(const RoleGroup& group, const Target& target, const std::string& key) {
  return document::digest(document::at(written_state(group, target), {key}));
}

Finding awaiting_owner(const RoleGroup& group, const Owner& owner) {
  return group.finding(Reason::AwaitingOwner, fmt::format("the {} {} has the plan, and has not rendered it into {} yet",
                                                          owner.kind, owner.name, group.target.name));
}

Json warnings_of(const SizingStep& step) {
  Json warnings = Json::array();
  for (const GroupStep& each : step.groups) {
    for (const Finding& warning : each.plan.warnings) warnings.push_back(write_finding(warning));
  }
  return warnings;
}

// Neither a kubelet's answer to a resize nor the scheduler's to a pod shows in the workload's counts.
constexpr Seconds kLookAtPodsAgain{2};
constexpr Seconds kLookAtUnboundPodsAgain{10};
// A cluster may run no agents.
constexpr std::chrono::minutes kLongestWaitForMeasurement{3};

// The controller's own counts would call the pods old while their labels are changed.
Finding awaiting_revision(const RoleGroup& group) {
  return group.finding(Reason::Resizing,
                       fmt::format("the pods of {} have their new size, and its template follows", group.target.name));
}

Json describe_resize(const RoleGroup& group, const Target& target, const GroupStep& own) {
  constexpr std::size_t kNamedPods = 20;
  Json others = own.decision.changes;
  others.erase("resources");
  Json diff = describe_changes(group, target, others);
  diff["patches"].push_back(describe_patch(in_place_patch(group, target, own.resized_to, own.resized_amounts)));
  const auto& pods = own.resized_pods;
  diff["inPlace"] = {{"count", pods.size()},
                     {"pods", std::vector(pods.begin(), pods.begin() + std::min(pods.size(), kNamedPods))},
                     {"resources", own.resized_amounts}};
  if (!target.progress.on_delete) diff["inPlace"]["partition"] = target.progress.partition;
  return diff;
}

/// The step of one group.
class GroupStepper {
 public:
  GroupStepper(SizingStep& result, const SizingFacts& facts, std::size_t index, Time now)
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
    situation.is_missing = target_.problem.has_value();
    if (situation.workload) {
      const std::string known = std::exchange(memory_.target_uid, target_.uid);
      if (!known.empty() && known != target_.uid) memory_.forget_target();
      if (known.empty()) memory_.is_inherited = false;
      situation.workload->placed = memory_.placed;
    }
    if (facts_.count) count_nodes(situation);
    const bool is_share = group_.method == Method::NodeShare;
    if (!group_.pool.machines && is_share) stabilize(situation.pool_capacity);
    situation.machines =
        group_.pool.machines.value_or(is_share ? memory_.settled.machines() : situation.pool_capacity.smallest(false));
    if (!target_.workload) return situation;

    if (memory_.selector != target_.workload->selector) memory_.measured_since = now_;
    memory_.selector = target_.workload->selector;
    situation.shares_values = target_.owner && target_.owner->is_shared;
    const Progress& progress = target_.progress;
    situation.keeps_old_template = progress.paused || progress.partition > progress.desired;
    situation.has_old_pods = !progress.is_observed || progress.pods > progress.updated;
    situation.is_inherited = memory_.is_inherited && facts_.spec.applies;
    const Time end = memory_.measured_since + kLongestWaitForMeasurement;
    const auto nodes = std::min(progress.ready, situation.pool_capacity.smallest(false).count);
    situation.awaits_measurement = now_ < end && std::ssize(situation.pool_capacity.largest_pods) < nodes;
    if (situation.awaits_measurement) look_again_by(end);
    assess_pods(situation);
    return situation;
  }

  /// Brings in the Pods that the draft calls for, or asks for them.
  void gather(Situation& situation, const GroupPlan& draft) {
    if (!situation.workload) return;
    const Json differing = differences(group_, draft.fields, *situation.workload);
    const bool is_share = group_.method == Method::NodeShare;
    const bool needs_room = is_share && (changes_template(differing) || situation.has_unschedulable_pod());
    const bool may_block = (is_share || !group_.allow_restart) && situation.pool_capacity.may_lose_room();
    std::vector<PoolNode> nodes;
    if (facts_.nodes && (needs_room || may_block)) nodes = facts_.nodes(placement_of(group_, situation.workload));
    const bool loses_room =
        std::any_of(nodes.begin(), nodes.end(), [](const auto& node) { return !node.policy.empty(); });
    if (needs_room || loses_room) situation.nodes = std::move(nodes);

    const bool may_resize = group_.in_place && (differing.contains("resources") || group_.shrink_to_fit);
    const auto& pods = facts_.groups[index_].pods;
    situation.pods = pods ? &*pods : nullptr;
    if (!facts_.listed && situation.workload->template_pod && (may_resize || !memory_.resize.touched.empty()))
      result_.to_list.groups.push_back(index_);
    for (PoolNode& node : situation.nodes) {
      if (!facts_.listed) {
        result_.to_list.add_node(node.name);
      } else if (facts_.requests && (facts_.listed->all_nodes || facts_.listed->nodes.contains(node.name))) {
        node.requests = &facts_.requests->of(node.name);
      }
    }
  }

  void decide(const Situation& situation) {
    GroupPlan& plan = own_.plan;
    auto& findings = result_.findings;
    note_forecast(memory_, plan, situation.pool_capacity, now_);
    if (plan.obstacle && (target_.workload || group_.method == Method::NodeShare)) findings.push_back(*plan.obstacle);
    // A sizing from an earlier release stays inherited until there is a settled plan to compare with that release's.
    const bool is_unread = target_.problem && target_.problem->reason == Reason::ApiError;
    if (!is_unread) memory_.is_inherited = situation.is_inherited && (memory_.settled.is_moving() || plan.obstacle);
    if (!target_.workload) return;
    note_owner();
    wait_before_growing_back();

    own_.decision = sizing::decide(group_, plan, situation);
    Decision& decision = own_.decision;
    if (const auto& older = facts_.groups[index_].older_claim) {
      decision.changes.clear();
      decision.held = {group_.finding(Reason::ClaimedByOlder,
                                      fmt::format("the older sizing {} has the same target, and keeps it", *older))};
    } else if (facts_.spec.applies) {
      own_.is_applied = true;
      stop_if_contested();
    }
    plan_resize(situation);
  }

  /// `awaits_room` says that pods of the sizing have yet to shrink, and until then none may grow.
  void act(const Situation& situation, bool awaits_room) {
    if (!target_.workload) return;
    const Decision& decision = own_.decision;
    if (own_.is_applied) write(situation, awaits_room);
    if (const auto deadlock = find_deadlock(group_, situation, own_.plan, decision, own_.is_applied)) {
      own_.deadlock = deadlock->finding;
      own_.blocked_policy = deadlock->policy;
      result_.findings.push_back(deadlock->finding);
      own_.plan.warnings.push_back(deadlock->finding);
    }
    if (!facts_.spec.applies) return;
    result_.findings.insert(result_.findings.end(), decision.held.begin(), decision.held.end());
    for (const Finding& held : decision.held) {
      if (held.reason == Reason::ChangedByUpgrade) memory_.is_inherited = true;
    }
  }

 private:
  void assess_pods(Situation& situation) {
    situation.progress = target_.progress;
    situation.owner = target_.owner ? target_.owner->kind + " " + target_.owner->name : target_.other_owner;
    if (memory_.resize.failure && now_ >= memory_.resize.failure->retry_at) memory_.resize.failure.reset();
    situation.resize = memory_.resize;
    situation.unbound = facts_.groups[index_].unbound;
    const auto& unbound = situation.unbound;
    const auto refused =
        std::find_if(unbound.begin(), unbound.end(), [](const auto& pod) { return pod.unschedulable; });
    if (refused != unbound.end()) {
      result_.findings.push_back(group_.finding(
          Reason::PodsUnschedulable, fmt::format("{} is Pending: {}", refused->name, refused->unschedulable.value())));
    } else if (!unbound.empty()) {
      look_again_by(now_ + kLookAtUnboundPodsAgain);
    }
  }

  // A pod shrinks at once, and grows only into room that has lasted, so it does not follow a reservation to and fro.
  void wait_before_growing_back() {
    GroupPlan& plan = own_.plan;
    const Json& current = document::at(target_.workload.value().fields, {"resources"});
    const Json differing = differences(group_, plan.fields, target_.workload.value());
    const Json& planned = document::at(differing, {"resources"});
    const bool only_grows = !planned.is_null() && raises_request(current, planned) && !raises_request(planned, current);
    if (!memory_.is_shrunk || !only_grows || plan.obstacle) {
      memory_.is_shrunk = plan.is_shrunk || (memory_.is_shrunk && !planned.is_null());
      memory_.room_since = {};
      return;
    }
    if (memory_.room_since == Time()) memory_.room_since = now_;
    const Time end = memory_.room_since + facts_.spec.stabilization.up;
    if (now_ >= end) return;
    plan.fields["resources"] = current;
    look_again_by(end);
    result_.findings.push_back(
        group_.finding(Reason::RoomAppeared, "there is more room, and its pods grow once that has lasted"));
  }

  void plan_resize(const Situation& situation) {
    const Decision& decision = own_.decision;
    const Workload& workload = target_.workload.value();
    if (decision.is_in_place && decision.changes.contains("resources")) {
      own_.resized_to = decision.changes.at("resources");
    } else if (!memory_.resize.touched.empty() && !decision.differing.contains("resources") && !own_.plan.obstacle) {
      // The plan has gone back to the template while some pods had another size.
      const Json& resources = document::at(workload.fields, {"resources"});
      if (!find_resize_obstacle(situation, resources)) own_.resized_to = resources;
    }
    if (own_.resized_to.is_null()) return;
    own_.resized_amounts = amounts_to_resize(situation, own_.resized_to);
    for (const SizedPod& pod : pods_to_resize(situation)) own_.resized_pods.push_back(pod.name);
    if (own_.is_applied) own_.resize = resize_pods(situation, own_.resized_to, now_);
  }

  void write(const Situation& situation, bool awaits_room) {
    const Json& changes = own_.decision.changes;
    const Json& fields = target_.workload.value().fields;
    if (target_.workload.value().revisions.is_recorded) {
      own_.unmade = awaiting_revision(group_);
      look_again_by(now_ + kLookAtPodsAgain);
      return;
    }
    const bool scales_down = changes.contains("replicas") && changes.at("replicas") < fields.at("replicas");
    if (!own_.resized_to.is_null() && scales_down) return plan_write({{"replicas", changes.at("replicas")}});
    if (!own_.resized_to.is_null()) return write_resize(situation, awaits_room);
    if (awaits_room && changes.contains("resources") && raises_request(fields.at("resources"), changes.at("resources")))
      return wait_to_resize("other pods of the sizing shrink first");
    if (memory_.resize.failure) add_pod_writes(withdraw_resizes(situation));
    if (const Json& smaller = own_.decision.resources_for_pending; !smaller.is_null() && !memory_.contested)
      add_pod_writes(shrink_pending_pods(situation, smaller));
    plan_write(changes);
  }

  void add_pod_writes(const std::vector<PodPatch>& patches) {
    for (const PodPatch& patch : patches) result_.pod_writes.push_back({index_, patch});
  }

  void wait_to_resize(const std::string& why) {
    own_.unmade = group_.finding(Reason::Resizing, why);
    look_again_by(now_ + kLookAtPodsAgain);
  }

  void write_resize(const Situation& situation, bool awaits_room) {
    const ResizeStep& resize = own_.resize;
    const Progress& progress = target_.progress;
    if (!progress.is_observed || progress.pods > progress.desired)
      return wait_to_resize(group_.target.name + " has yet to catch up with its spec");
    if (!resize.growths.empty() && awaits_room) return wait_to_resize("other pods of the sizing shrink first");
    // A node that is changing may yet be rolled back, and then its kubelet would reject a pod that has grown.
    if (!resize.growths.empty() && situation.pool_capacity.has_changing_node())
      return wait_to_resize("its pods grow once no node of the pool is changing");
    memory_.resize = resize.next;
    if (!resize.waits_for.empty()) {
      result_.status_before_writes = with_resize(std::move(result_.status_before_writes), group_, memory_.resize);
      add_pod_writes(resize.shrinks);
      add_pod_writes(resize.growths);
      return wait_to_resize(resize.waits_for);
    }
    if (!own_.decision.changes.contains("resources")) {
      memory_.resize = {};
      return plan_write(own_.decision.changes);
    }
    own_.unmade = awaiting_revision(group_);
    look_again_by(now_ + kLookAtPodsAgain);
    add_write({index_,
               {{"resources", own_.resized_to}},
               {in_place_patch(group_, target_, own_.resized_to, own_.resized_amounts)},
               {"resources"},
               true});
  }

  void add_write(Write planned) {
    for (const std::string& key : planned.keys) memory_.written.erase(key);
    result_.status_before_writes = without_written(std::move(result_.status_before_writes), group_, planned.keys);
    result_.writes.push_back(std::move(planned));
  }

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
    if (!pool_capacity.classes.empty() && memory_.pool != pool) {
      memory_.pool = pool;
      settled = {};
    }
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

  // A target is contested once something else has changed a field that Tare wrote, and would now write again. The
  // contest ends when no field differs from the plan.
  void update_contest() {
    const auto to_write = keys_to_write(group_, target_, own_.decision.changes);
    const auto differing = keys_to_write(group_, target_, own_.decision.differing);
    for (auto& [key, digest] : memory_.written) {
      const std::string present = digest_of_written(group_, target_, key);
      // A field that is as planned is not in dispute, whoever made it so.
      if (std::find(differing.begin(), differing.end(), key) == differing.end()) digest = present;
      const bool would_write = std::find(to_write.begin(), to_write.end(), key) != to_write.end();
      if (digest != present && would_write) memory_.contested = true;
    }
    if (differing.empty()) memory_.contested = false;
  }

  void stop_if_contested() {
    Decision& decision = own_.decision;
    const bool was_contested = memory_.contested;
    update_contest();
    if (memory_.contested) {
      decision.changes.clear();
      decision.held.push_back(group_.finding(Reason::Reverted,
                                             "something else changed what Tare wrote, so Tare has stopped; feed `tare "
                                             "size -o helm-values` to that tool, or edit this sizing to try again"));
      if (!was_contested) result_.events_before_writes.push_back({Reason::Contested, decision.held.back().message});
    }
  }

  void plan_write(const Json& changes) {
    if (changes.empty()) return;
    if (const std::string field = unrendered_field(group_, target_, changes); !field.empty()) {
      const Owner& owner = target_.owner.value();
      own_.unmade = group_.finding(
          Reason::AwaitingOwner,
          fmt::format("the {} {} has {} that it has not rendered into {} yet, and a write now would lose that",
                      owner.kind, owner.name, field, group_.target.name));
      return;
    }
    auto patches = patches_for(group_, target_, changes);
    own_.unmade = patches.empty() ? awaiting_owner(group_, target_.owner.value())
                                  : group_.finding(Reason::RollingOut, "the plan is not written yet");
    if (!patches.empty()) add_write({index_, changes, std::move(patches), keys_to_write(group_, target_, changes)});
  }

  SizingStep& result_;
  const SizingFacts& facts_;
  std::size_t index_;
  Time now_;
  const RoleGroup& group_;
  const Target& target_;
  GroupStep& own_;
  GroupMemory& memory_;
};

}  // namespace

void Listing::add_node(const std::string& name) {
  constexpr std::size_t kMostNodeLists = 50;
  if (all_nodes) return;
  nodes.insert(name);
  all_nodes = nodes.size() > kMostNodeLists;
  if (all_nodes) nodes.clear();
}

SizingStep step(const Json& stored, const SizingFacts& facts, Time now) {
  SizingStep result{.status_before_writes = stored};
  for (const RoleGroup& group : facts.spec.groups) result.groups.push_back({recall(stored, group, facts.generation)});
  std::vector<Situation> situations;
  for (std::size_t i = 0; i < result.groups.size(); ++i)
    situations.push_back(GroupStepper(result, facts, i, now).assess());
  const std::vector<GroupPlan> drafts = draft_plans(facts.spec, situations);
  for (std::size_t i = 0; i < drafts.size(); ++i) GroupStepper(result, facts, i, now).gather(situations[i], drafts[i]);
  if (!result.to_list.empty()) return result;

  std::vector<GroupPlan> plans = make_plans(facts.spec, situations);
  bool awaits_room = false;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    result.groups[i].plan = std::move(plans[i]);
    GroupStepper(result, facts, i, now).decide(situations[i]);
    awaits_room = awaits_room || result.groups[i].resize.is_shrinking;
  }
  const auto& known = document::items_at(stored, {"warnings"});
  for (std::size_t i = 0; i < plans.size(); ++i) {
    GroupStepper(result, facts, i, now).act(situations[i], awaits_room);
    for (const Finding& warning : result.groups[i].plan.warnings) {
      if (std::find(known.begin(), known.end(), write_finding(warning)) == known.end())
        result.events_before_writes.push_back(warning);
    }
  }
  if (!result.writes.empty() && !result.events_before_writes.empty())
    result.status_before_writes["warnings"] = warnings_of(result);
  return result;
}

void note_answer(SizingFacts& facts, const Write& write, const Patch& patch, const Json& answer) {
  for (std::size_t i = 0; i < facts.groups.size(); ++i) {
    Target& target = facts.groups[i].target;
    const bool shares_owner = target.owner && target.owner->kind == patch.kind && target.owner->name == patch.name;
    if (i == write.group || shares_owner) update_target(target, patch.kind, answer);
  }
}

Finding note_written(SizingStep& step, const SizingFacts& facts, const Write& write) {
  const RoleGroup& group = facts.spec.groups[write.group];
  const Target& target = facts.groups[write.group].target;
  GroupStep& own = step.groups[write.group];
  for (const std::string& key : write.keys) own.memory.written[key] = digest_of_written(group, target, key);
  own.unmade.reset();
  if (write.is_in_place) own.unmade = awaiting_revision(group);
  if (target.owner && write.patches.back().kind == target.owner->kind)
    own.unmade = awaiting_owner(group, *target.owner);
  if (!target.owner && !differences(group, write.changes, target.workload.value()).empty()) {
    own.memory.contested = true;
    own.unmade = group.finding(Reason::Reverted,
                               "the API server stored other values than Tare wrote; see its admission webhooks");
  }
  const auto keys = write.keys.empty() ? std::vector<std::string>{"resources"} : write.keys;
  return group.finding(Reason::Sized, fmt::format("wrote {} for {}{}: {}", fmt::join(keys, ", "), group.target.name,
                                                  write.is_in_place ? ", whose pods were resized in place" : "",
                                                  document::to_text(write.changes)));
}

void note_refused_resize(SizingStep& step, std::size_t group, const ResizeObstacle& why, Time now) {
  GroupStep& own = step.groups[group];
  if (!own.resized_to.is_null()) own.memory.resize.failure = resize_failure(own.resized_to, why, now);
}

Json describe_diff(const SizingStep& step, const SizingFacts& facts, std::size_t group) {
  const Target& target = facts.groups[group].target;
  if (!target.workload) return nullptr;
  const GroupStep& own = step.groups[group];
  const bool is_in_place = own.decision.is_in_place && own.decision.changes.contains("resources");
  Json diff = is_in_place ? describe_resize(facts.spec.groups[group], target, own)
                          : describe_changes(facts.spec.groups[group], target, own.decision.changes);
  if (own.decision.held.empty() && !own.plan.obstacle) return diff;
  Json& held = diff["held"];
  held = describe_changes(facts.spec.groups[group], target, own.decision.held_back());
  if (own.plan.obstacle) held["reasons"].push_back(write_finding(*own.plan.obstacle));
  for (const Finding& finding : own.decision.held) held["reasons"].push_back(write_finding(finding));
  return diff;
}

Json status_after(const SizingStep& step, const SizingFacts& facts) {
  Json status{{"groups", Json::array()}, {"warnings", warnings_of(step)}};
  for (std::size_t i = 0; i < step.groups.size(); ++i) {
    const RoleGroup& group = facts.spec.groups[i];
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
    if (own.deadlock) entry["blocks"] = {{"policy", own.blocked_policy}, {"message", own.deadlock->message}};
    status["groups"].push_back(std::move(entry));
    if (group.method == Method::NodeShare && !status.contains("planned"))
      status.update({{"current", summarise(current)}, {"planned", summarise(own.plan.fields)}});
  }
  return status;
}

std::vector<k8s::Condition> conditions_after(const SizingStep& step, const SizingFacts& facts) {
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
