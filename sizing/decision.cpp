#include "sizing/decision.h"

#include <fmt/format.h>

#include <algorithm>

#include "sizing/placement.h"
#include "sizing/resize.h"
#include "sizing/resources.h"

namespace tare::sizing {
namespace {

using document::at;
using document::integer_at;

// Takes out the changes that would replace the pods, and names them.
std::vector<std::string> drop_restarts(Json& changes) {
  std::vector<std::string> dropped;
  if (changes.erase("resources") > 0) dropped.emplace_back("resources");
  for (const char* field : kPlacementFields) {
    if (changes.erase(field) > 0) dropped.emplace_back(field);
  }
  return dropped;
}

std::int64_t places_for(const PoolCapacity& pool_capacity, const Resources& requests) {
  constexpr std::int64_t kPlenty = 1000;
  const auto times = [&](std::int64_t room, std::int64_t each) { return each > 0 ? room / each : kPlenty; };
  std::int64_t places = 0;
  for (const auto& [node, count] : pool_capacity.classes) {
    const auto by_cpu = times(node.cpu_room.value, requests.cpu().value);
    places += count * std::clamp<std::int64_t>(std::min(by_cpu, times(node.memory_room.value, requests.memory().value)),
                                               0, kPlenty);
  }
  return places;
}

class Decider {
 public:
  Decider(const RoleGroup& group, const GroupPlan& plan, const Situation& situation)
      : group_(group),
        plan_(plan),
        situation_(situation),
        workload_(situation.workload.value()),
        current_(workload_.fields) {}

  Decision decide() {
    decision_.differing = differences(group_, plan_.fields, workload_);
    if (plan_.obstacle) return decision_;
    decision_.changes = decision_.differing;
    if (group_.method == Method::NodeShare && !workload_.is_daemon_set && !group_.pool.machines &&
        !group_.max_replicas) {
      decision_.changes.clear();
      hold(Reason::MaxReplicasRequired,
           "set maxReplicas to apply to a live pool: an autoscaler and Tare could chase each other");
    }
    yield_to_autoscalers();
    keep_memory_above_use();
    hold_above_limit();
    hold_outside_limit_range();
    choose_in_place();
    hold_template();
    hold_after_upgrade();
    decision_.is_in_place = decision_.is_in_place && decision_.changes.contains("resources");
    hold_for_pending_pod();
    hold_replicas();
    hold_range();
    return decision_;
  }

 private:
  void hold(Reason reason, const std::string& text) { decision_.held.push_back(group_.finding(reason, text)); }

  [[nodiscard]] bool lowers(document::Path path) const {
    return integer_at(decision_.changes, path, integer_at(current_, path)) < integer_at(current_, path);
  }

  // This holds even if nothing differs now, because the other autoscaler can override the plan at any time.
  void yield_to_autoscalers() {
    const bool plans_count = plan_.fields.contains("replicas") || plan_.fields.contains("autoscaling");
    const bool meets_hpa = plan_.fields.contains("replicas") && current_.contains("autoscaling");
    if (meets_hpa || (plans_count && !workload_.scaled_by.empty())) {
      const std::string rival =
          workload_.scaled_by.empty() ? "the HorizontalPodAutoscaler " + workload_.autoscaler : workload_.scaled_by;
      hold(Reason::HasAutoscaler,
           rival + " also sets its replicas; delete that, or leave the replicas to it with sizing: Fixed");
      decision_.changes.erase("replicas");
      decision_.changes.erase("autoscaling");
    }
    if (plan_.fields.contains("resources") && !workload_.resized_by.empty()) {
      hold(Reason::HasAutoscaler, workload_.resized_by + " also sets its requests; set its updateMode to \"Off\"");
      decision_.changes.erase("resources");
    }
  }

  // The least of the memory request and the memory limit that the changes lower.
  [[nodiscard]] std::optional<Bytes> lowered_memory() const {
    if (!decision_.changes.contains("resources")) return std::nullopt;
    const Json& from = at(current_, {"resources"});
    const Json& to = at(decision_.changes, {"resources"});
    if (effective_requests(to).memory() < effective_requests(from).memory()) return effective_requests(to).memory();
    const auto limit = [](const Json& resources) {
      return k8s::read_resource_list(at(resources, {"limits"})).memory();
    };
    const bool is_lower = limit(to) > Bytes() && (limit(from) == Bytes() || limit(to) < limit(from));
    return is_lower ? std::optional(limit(to)) : std::nullopt;
  }

  void keep_memory_above_use() {
    const auto& measured = situation_.pool_capacity.largest_pods;
    const std::optional<Bytes> planned = lowered_memory();
    if (!planned) return;
    if (measured.empty() || *planned >= *measured.rbegin()) {
      if (!situation_.awaits_measurement) return;
      // All of it waits, so that the pods are replaced once.
      hold(Reason::AwaitingMeasurement,
           "a lower memory request or limit waits until the agents have measured the pods");
      drop_restarts(decision_.changes);
      return;
    }
    hold(Reason::BelowMeasuredUse, fmt::format("its memory stays as it is, because a pod uses more than the planned {}",
                                               reservation::describe(*planned)));
    Json kept{{"resources", at(plan_.fields, {"resources"})}};
    for (Json& side : kept["resources"]) side.erase("memory");
    decision_.changes.erase("resources");
    decision_.changes.update(differences(group_, kept, workload_));
  }

  void hold_above_limit() {
    const Resources requests = k8s::read_resource_list(at(decision_.changes, {"resources", "requests"}));
    const Resources limits = k8s::read_resource_list(at(decision_.changes, {"resources", "limits"}));
    for (const Resource resource : kResources) {
      if (!limits[resource] || requests.of(resource) <= limits.of(resource)) continue;
      hold(Reason::AboveLimit,
           fmt::format("its {} request would be {}, above its limit of {}; change the one that the sizing leaves alone",
                       names_of(resource).kubelet, reservation::describe_amount(resource, requests.of(resource)),
                       reservation::describe_amount(resource, limits.of(resource))));
      decision_.changes.erase("resources");
    }
  }

  // The template would be accepted, and then each new pod refused.
  void hold_outside_limit_range() {
    for (const std::string& violation : limit_range_violations(
             workload_.limit_ranges, at(decision_.changes, {"resources"}), workload_.other_requests)) {
      hold(Reason::OutsideLimitRange, violation + "; change the LimitRange or the sizing");
      decision_.changes.erase("resources");
    }
  }

  [[nodiscard]] bool stays_placed() const {
    return std::none_of(kPlacementFields.begin(), kPlacementFields.end(),
                        [&](const char* field) { return decision_.changes.contains(field); });
  }

  // Why new pods might not be placed as planned; empty if they would.
  [[nodiscard]] std::string misplacement() const {
    if (situation_.keeps_old_template && (situation_.has_old_pods || changes_template(decision_.changes)))
      return "new pods would get the old template; resume it, or lower its partition";
    if (!stays_placed() || situation_.nodes_outside == 0) return "";
    return fmt::format("with the placement that the pods have now, new ones could land on {} {} outside the pool {}",
                       situation_.nodes_outside, situation_.nodes_outside == 1 ? "node" : "nodes", group_.pool.name);
  }

  void hold_after_upgrade() {
    if (!situation_.is_inherited) return;
    std::vector<std::string> fields = drop_restarts(decision_.changes);
    if (lowers({"replicas"})) fields.emplace_back("replicas");
    if (lowers({"autoscaling", "maxReplicas"})) fields.emplace_back("autoscaling");
    if (fields.empty()) return;
    for (const std::string& field : fields) decision_.changes.erase(field);
    hold(Reason::ChangedByUpgrade,
         fmt::format("this release of Tare plans other {} than the last did, which would stop pods; see `tare size "
                     "--diff`, and edit this sizing's spec to apply that",
                     fmt::join(fields, ", ")));
  }

  void choose_in_place() {
    if (!group_.in_place || !decision_.changes.contains("resources")) return;
    if (group_.allow_restart && !stays_placed()) return;  // the pods are replaced in any case
    const auto obstacle = find_resize_obstacle(situation_, decision_.changes.at("resources"));
    decision_.is_in_place = !obstacle;
    if (!obstacle || (obstacle->restart_helps && group_.allow_restart)) return;
    hold(Reason::CannotResizeInPlace,
         fmt::format("its pods keep their size, because {}{}", obstacle->message,
                     obstacle->restart_helps ? "; set allowRestart to replace them instead, once that is safe" : ""));
    decision_.changes.erase("resources");
  }

  // Whether the workload's controller tries the new template on a Pending pod before it stops a running one.
  [[nodiscard]] bool replaces_pending_pod_first() const {
    if (!workload_.template_pod) return true;
    const std::int64_t last = workload_.revisions.first_ordinal + situation_.progress.desired - 1;
    return std::any_of(situation_.unbound.begin(), situation_.unbound.end(),
                       [&](const SizedPod& pod) { return pod.ordinal == last; });
  }

  void hold_for_pending_pod() {
    if (decision_.is_in_place || !changes_template(decision_.changes) || !situation_.has_unschedulable_pod()) return;
    const Json resources = at(decision_.changes, {"resources"});
    const Json& present = at(current_, {"resources"});
    const bool shrinks =
        !resources.is_null() && raises_request(resources, present) && !raises_request(present, resources);
    // Under OrderedReady, a StatefulSet replaces no pod at all while one is Pending, not even that one.
    if (shrinks && workload_.template_pod) decision_.resources_for_pending = resources;
    if (situation_.progress.ready == 0) return;
    if ((shrinks || !stays_placed()) && replaces_pending_pod_first()) return;
    hold(Reason::AwaitingPendingPod, fmt::format("new {} would replace running pods while another has no node; make "
                                                 "room for that one first",
                                                 fmt::join(drop_restarts(decision_.changes), ", ")));
  }

  void hold_template() {
    if (group_.allow_restart) return;
    const Json resized = decision_.is_in_place ? decision_.changes.at("resources") : Json();
    if (decision_.is_in_place) decision_.changes.erase("resources");
    const std::vector<std::string> fields = drop_restarts(decision_.changes);
    if (decision_.is_in_place) decision_.changes["resources"] = resized;
    if (fields.empty()) return;
    hold(Reason::RestartNotAllowed,
         fmt::format("new {} would replace every pod, and erase what they hold in memory; set "
                     "allowRestart once that is safe",
                     fmt::join(fields, ", ")));
  }

  void hold_replicas() {
    if (!decision_.changes.contains("replicas")) return;
    const auto from = integer_at(current_, {"replicas"});
    const auto to = integer_at(decision_.changes, {"replicas"});
    const auto after = [&](const char* field) -> const Json& {
      return at(decision_.changes.contains(field) ? decision_.changes : current_, {field});
    };
    const Resources requests = pod_requests(workload_, after("resources"));
    if (to < from && !group_.allow_scale_down) {
      hold(Reason::ScaleDownNotAllowed,
           fmt::format("going from {} to {} replicas would lose what the last ones hold; set allowScaleDown once that "
                       "is safe",
                       from, to));
    } else if (situation_.shares_values && !group_.allow_scale_down) {
      hold(Reason::ScaleDownNotAllowed,
           fmt::format("its owner's other releases would get {} replicas too, and may have more; "
                       "set allowScaleDown once that is safe",
                       to));
    } else if (to > from && group_.method == Method::NodeShare &&
               (!pods_fit(situation_.pool_capacity, group_.pods_per_node, requests) ||
                (stays_placed() && situation_.as_placed && places_for(*situation_.as_placed, requests) < to))) {
      hold(Reason::PodsWouldNotFit,
           fmt::format("{} replicas would not fit with the requests and the placement that the pods have now", to));
    } else if (to > from && !misplacement().empty()) {
      hold(Reason::PodsOutsidePool, fmt::format("it stays at {} replicas, because {}", from, misplacement()));
    } else {
      return;
    }
    decision_.changes.erase("replicas");
  }

  void hold_range() {
    const auto raises = [&](const char* end) {
      return integer_at(decision_.changes, {"autoscaling", end}) > integer_at(current_, {"autoscaling", end});
    };
    if (!group_.allow_scale_down && lowers({"autoscaling", "maxReplicas"})) {
      hold(Reason::ScaleDownNotAllowed, "a lower maxReplicas could remove pods; set allowScaleDown once that is safe");
    } else if ((raises("minReplicas") || raises("maxReplicas")) && !misplacement().empty()) {
      hold(Reason::PodsOutsidePool, "its range stays, because " + misplacement());
    } else {
      return;
    }
    decision_.changes.erase("autoscaling");
  }

  const RoleGroup& group_;
  const GroupPlan& plan_;
  const Situation& situation_;
  const Workload& workload_;
  const Json& current_;
  Decision decision_;
};

}  // namespace

Json Decision::held_back() const {
  Json rest = Json::object();
  for (const auto& [field, value] : differing.get_ref<const Json::object_t&>()) {
    if (at(changes, {field}) != value) rest[field] = value;
  }
  return rest;
}

Json differences(const RoleGroup& group, const Json& planned, const Workload& workload) {
  Json changes = Json::object();
  if (planned.is_null()) return changes;
  for (const auto& [field, value] : planned.get_ref<const Json::object_t&>()) {
    const Json& current = at(workload.fields, {field});
    const Json wanted = field == "resources" ? merged_resources(group, current, value) : value;
    if (comparable(field, wanted) != comparable(field, current)) changes[field] = wanted;
  }
  return changes;
}

bool changes_template(Json changes) { return !drop_restarts(changes).empty(); }

Decision decide(const RoleGroup& group, const GroupPlan& plan, const Situation& situation) {
  return Decider(group, plan, situation).decide();
}

}  // namespace tare::sizing
