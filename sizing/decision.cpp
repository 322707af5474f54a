#include "sizing/decision.h"

#include <fmt/format.h>

#include "sizing/affinity.h"
#include "sizing/settle.h"

namespace tare::sizing {
namespace {

using document::at;
using document::integer_at;

Resources requests_in(const Json& fields) { return k8s::read_resource_list(at(fields, {"resources", "requests"})); }

Json merged_resources(const Group& group, const Json& current, const Json& planned) {
  Json merged = current.is_object() ? current : Json::object();
  bool is_close = true;
  for (const char* side : {"requests", "limits"}) {
    const Resources have = k8s::read_resource_list(at(current, {side}));
    const Resources want = k8s::read_resource_list(at(planned, {side}));
    for (const Resource resource : kResources) {
      if (!want[resource]) continue;
      merged[side][names_of(resource).kubelet] = at(planned, {side, names_of(resource).kubelet});
      is_close = is_close && have[resource] && is_negligible(have.of(resource), want.of(resource));
    }
  }
  if (group.method == Method::NodeShare && merged["limits"].erase("memory") > 0) is_close = false;
  return is_close ? current : merged;
}

// The API server leaves out what is empty, and a toleration's operator is Equal unless it says otherwise.
Json comparable(const std::string& field, Json value) {
  if (field == "affinity") value = strip_affinity(value);
  if (field == "tolerations") {
    for (Json& toleration : value) {
      for (const char* key : {"key", "value", "effect", "operator"}) {
        if (toleration.value(key, "x").empty() || at(toleration, {key}) == "Equal") toleration.erase(key);
      }
    }
  }
  return value.is_structured() && value.empty() ? Json() : value;
}

Json differences(const Group& group, const GroupPlan& plan, const Workload& workload) {
  Json changes = Json::object();
  if (plan.fields.is_null()) return changes;
  for (const auto& [field, planned] : plan.fields.get_ref<const Json::object_t&>()) {
    const Json& current = at(workload.fields, {field});
    // A DaemonSet has no replicas, and Tare creates no autoscaler.
    if ((field == "replicas" || field == "autoscaling") && current.is_null()) continue;
    const Json wanted = field == "resources" ? merged_resources(group, current, planned) : planned;
    if (comparable(field, wanted) != comparable(field, current)) changes[field] = wanted;
  }
  return changes;
}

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
  Decider(const Group& group, const GroupPlan& plan, const Situation& situation)
      : group_(group), plan_(plan), situation_(situation), current_(situation.workload->fields) {}

  Decision decide() {
    decision_.differing = differences(group_, plan_, *situation_.workload);
    if (plan_.obstacle) return decision_;
    decision_.changes = decision_.differing;
    if (group_.method == Method::NodeShare && !group_.pool.machines && !group_.max_replicas) {
      decision_.changes.clear();
      hold(Reason::MaxReplicasRequired,
           "set maxReplicas to apply to a live pool: an autoscaler and Tare could chase each other");
    }
    keep_memory_above_use();
    hold_template();
    hold_replicas();
    hold_range();
    return decision_;
  }

 private:
  void hold(Reason reason, const std::string& text) { decision_.held.push_back(group_.finding(reason, text)); }

  void keep_memory_above_use() {
    const auto& measured = situation_.pool_capacity.largest_pods;
    const Bytes planned = requests_in(decision_.changes).memory();
    if (!decision_.changes.contains("resources") || planned >= requests_in(current_).memory()) return;
    if (measured.empty() || planned >= *measured.rbegin()) {
      if (!situation_.awaits_measurement) return;
      // All of it waits, so that the pods are replaced once.
      hold(Reason::AwaitingMeasurement, "a lower memory request waits until the agents have measured the pods");
      drop_restarts(decision_.changes);
      return;
    }
    hold(Reason::BelowMeasuredUse, fmt::format("the memory request stays, because a pod uses more than the planned {}",
                                               reservation::describe(planned)));
    GroupPlan kept{plan_.fields};
    kept.fields["resources"]["requests"]["memory"] = at(current_, {"resources", "requests", "memory"});
    if (group_.method != Method::NodeShare && kept.fields["resources"].contains("limits")) {
      kept.fields["resources"]["limits"].erase("memory");
    }
    decision_.changes = differences(group_, kept, *situation_.workload);
  }

  void hold_template() {
    if (group_.allow_restart) return;
    const std::vector<std::string> fields = drop_restarts(decision_.changes);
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
    const Resources requests = requests_in(decision_.changes.contains("resources") ? decision_.changes : current_);
    if (current_.contains("autoscaling")) {
      hold(Reason::HasAutoscaler, "an autoscaler also sets its replicas; delete that");
    } else if (to < from && !group_.allow_scale_down) {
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
                (!group_.allow_restart && situation_.as_placed && places_for(*situation_.as_placed, requests) < to))) {
      hold(Reason::PodsWouldNotFit,
           fmt::format("{} replicas would not fit with the requests and the placement that the pods have now", to));
    } else {
      return;
    }
    decision_.changes.erase("replicas");
  }

  void hold_range() {
    const auto most = [](const Json& fields) { return integer_at(fields, {"autoscaling", "maxReplicas"}); };
    if (group_.allow_scale_down || !decision_.changes.contains("autoscaling") ||
        most(decision_.changes) >= most(current_))
      return;
    hold(Reason::ScaleDownNotAllowed, "a lower maxReplicas could remove pods; set allowScaleDown once that is safe");
    decision_.changes.erase("autoscaling");
  }

  const Group& group_;
  const GroupPlan& plan_;
  const Situation& situation_;
  const Json& current_;
  Decision decision_;
};

}  // namespace

Decision decide(const Group& group, const GroupPlan& plan, const Situation& situation) {
  return Decider(group, plan, situation).decide();
}

}  // namespace tare::sizing
