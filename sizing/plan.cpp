#include "sizing/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "sizing/affinity.h"
#include "sizing/settle.h"

namespace tare::sizing {
namespace {

using document::at;
using reservation::describe;
using reservation::describe_amount;
using reservation::kBillion;

constexpr std::int64_t kMegabyte = 1'000'000;
constexpr const char* kComponentLabel = "app.kubernetes.io/component";
constexpr const char* kZoneLabel = "topology.kubernetes.io/zone";

Resources share_of(const Machines& machines, Ratio ratio, std::int64_t pods) {
  const Wide unit = Wide{kBillion} * pods * kMegabyte;
  Resources requests;
  requests[Resource::Cpu] = ratio.of(machines.cpu.value) / pods;
  requests[Resource::Memory] =
      static_cast<std::int64_t>((Wide{machines.memory.value} * ratio.billionths + unit - 1) / unit) * kMegabyte;
  return requests;
}

std::string decimal_bytes(Bytes bytes) { return reservation::canonical({Wide{bytes.value} * kBillion}); }

Json placement_fields(const Group& group, const std::optional<Workload>& workload, std::vector<Finding>& warnings) {
  Json fields = Json::object();
  if (!group.pool.node_selector.is_null()) fields["nodeSelector"] = group.pool.node_selector;
  if (!group.pool.tolerations.is_null()) fields["tolerations"] = group.pool.tolerations;
  if (Json affinity = fold_affinity(group, warnings); !affinity.is_null()) fields["affinity"] = std::move(affinity);
  // The product's default spreads pods; only the user's own layers may move them off the nodes they are pinned to.
  if (workload && fields.contains("affinity") && !group.sets_affinity()) {
    const Json own = strip_affinity(at(workload->fields, {"affinity"}));
    if (own.contains("nodeAffinity")) fields["affinity"]["nodeAffinity"] = own["nodeAffinity"];
  }
  return fields;
}

Json spread_of(const Group& group, const std::optional<Workload>& workload) {
  Json selector{{"matchLabels", {{kComponentLabel, group.component}}}};
  if (workload) {
    const auto label = workload->pod_labels.find(kComponentLabel);
    if (group.shares_role || label == workload->pod_labels.end() || label->second != group.component) {
      selector = workload->selector;
    }
  } else if (group.shares_role) {
    selector = {{"matchLabels", {{"app", group.target.name}}}};  // the best guess with no workload to read
  }
  return Json::array({{{"maxSkew", 1},
                       {"topologyKey", group.topology_key},
                       {"whenUnsatisfiable", "DoNotSchedule"},
                       {"nodeTaintsPolicy", "Honor"},
                       {"labelSelector", selector}}});
}

class Planner {
 public:
  explicit Planner(const Spec& spec) : spec_(spec) {}

  GroupPlan plan(const Group& group, const Situation& situation) {
    GroupPlan plan;
    plan.fields = placement_fields(group, situation.workload, plan.warnings);
    plan.fields["topologySpreadConstraints"] = spread_of(group, situation.workload);
    if (!group.resources.is_null()) plan.fields["resources"] = group.resources;
    const bool is_live = !group.pool.machines;
    if (is_live && situation.pool_capacity.classes.empty()) {
      plan.obstacle =
          group.finding(Reason::NoNodes, fmt::format("no node of the pool {} admits its pods", group.pool.name));
    }
    if (group.method == Method::NodeShare) {
      share(group, situation, plan);
    } else if (group.method == Method::Follow) {
      follow(group, plan);
    } else if (group.replicas) {
      plan.fields["replicas"] = *group.replicas;
    }
    warn_of_anti_affinity(group, situation, plan);
    return plan;
  }

 private:
  void share(const Group& group, const Situation& situation, GroupPlan& plan) {
    const Machines& machines = situation.machines;
    if (machines.count == 0) {
      plan.obstacle =
          group.finding(Reason::NoNodes, fmt::format("the pool {} has no node that admits its pods", group.pool.name));
      plan.fields = nullptr;
      return;
    }
    const std::int64_t wanted = machines.count * group.pods_per_node;
    const std::int64_t replicas = std::min(wanted, group.max_replicas.value_or(wanted));
    if (replicas < wanted) {
      plan.warnings.push_back(
          group.finding(Reason::Capped, fmt::format("maxReplicas holds {} replicas to {}", wanted, replicas)));
    }
    const Resources requests = share_of(machines, group.resource_ratio, group.pods_per_node);
    plan.fields["replicas"] = replicas;
    plan.fields["resources"] = {
        {"requests",
         {{"cpu", reservation::format_amount(Resource::Cpu, requests.cpu().value)},
          {"memory", decimal_bytes(requests.memory())}}},
        {"limits", {{"cpu", reservation::format_amount(Resource::Cpu, group.resource_ratio.of(machines.cpu.value))}}}};
    check_fit(group, situation, requests, plan);
    // A plan that does not fit is not applied, so its followers go by what there is.
    const bool stays = plan.obstacle && situation.workload;
    replicas_of_role_[group.role] += stays ? document::integer_at(situation.workload->fields, {"replicas"}) : replicas;
    warn_of_mixed_sizes(group, situation, plan);
    plan.forecast = forecast(situation.pool_capacity);
  }

  Resources& taken_of(const Placement& placement) {
    const auto found =
        std::find_if(taken_.begin(), taken_.end(), [&](const auto& each) { return each.first == placement; });
    return found != taken_.end() ? found->second : taken_.emplace_back(placement, Resources()).second;
  }

  // Groups that are placed alike share their nodes, so each is checked against what the earlier ones leave.
  void check_fit(const Group& group, const Situation& situation, const Resources& requests, GroupPlan& plan) {
    Resources& taken = taken_of(placement_of(group, situation.workload));
    const auto with_others = [&](const Resources& each) {
      Resources sum;
      for (const Resource r : {Resource::Cpu, Resource::Memory})
        sum[r] = taken.of(r) + each.of(r) * group.pods_per_node;
      return sum;
    };
    if (pods_fit(situation.pool_capacity, 1, with_others(requests))) {
      taken = with_others(requests);
      return;
    }
    constexpr std::int64_t kStep = kBillion / 100;
    Ratio ratio{(group.resource_ratio.billionths - 1) / kStep * kStep};
    while (ratio.billionths > 0 && !pods_fit(situation.pool_capacity, 1,
                                             with_others(share_of(situation.machines, ratio, group.pods_per_node)))) {
      ratio.billionths -= kStep;
    }
    plan.obstacle = group.finding(
        Reason::DoesNotFit,
        fmt::format("{} pods of {} CPU and {} do not fit every node's allocatable, less its DaemonSets; {}",
                    group.pods_per_node, describe_amount(Resource::Cpu, requests.cpu().value),
                    describe(requests.memory()),
                    ratio.billionths > 0
                        ? "the largest resourceRatio that fits is " + reservation::format_percent({ratio.billionths})
                        : "no resourceRatio fits"));
  }

  static void warn_of_mixed_sizes(const Group& group, const Situation& situation, GroupPlan& plan) {
    const Machines least = situation.pool_capacity.smallest(false);
    Wide cpu = 0;
    Wide memory = 0;
    for (const auto& [node, count] : situation.pool_capacity.classes) {
      if (!is_negligible(node.cpu.value, least.cpu.value)) cpu += Wide{(node.cpu - least.cpu).value} * count;
      if (!is_negligible(node.memory.value, least.memory.value))
        memory += Wide{(node.memory - least.memory).value} * count;
    }
    if (cpu == 0 && memory == 0) return;
    const auto stranded = [&](Resource resource, Wide amount) {
      return describe_amount(resource, group.resource_ratio.of(
                                           static_cast<std::int64_t>(std::min<Wide>(amount, reservation::kMaxAmount))));
    };
    plan.warnings.push_back(
        group.finding(Reason::MixedNodeSizes,
                      fmt::format("pods are sized for the smallest node ({} CPU, {}), which strands {} CPU and {} on "
                                  "the larger ones; give each size a pool and a role group of its own",
                                  describe_amount(Resource::Cpu, least.cpu.value), describe(least.memory),
                                  stranded(Resource::Cpu, cpu), stranded(Resource::Memory, memory))));
  }

  [[nodiscard]] std::optional<Forecast> forecast(const PoolCapacity& pool_capacity) const {
    Wide room = 0;
    std::int64_t nodes = 0;
    for (const auto& [node, count] : pool_capacity.classes) {
      room += Wide{node.memory_room.value} * count;
      nodes += count;
    }
    if (pool_capacity.growth_per_second <= 0 || room <= 0) return std::nullopt;
    constexpr Wide kCentury = Wide{100} * 365 * 24 * 3600;
    const Wide seconds =
        std::clamp<Wide>((room - pool_capacity.used.value) / pool_capacity.growth_per_second, 0, kCentury);
    const Wide then = pool_capacity.used.value + Wide{pool_capacity.growth_per_second} * spec_.forecast_horizon.count();
    return Forecast{Seconds(static_cast<std::int64_t>(seconds)),
                    static_cast<std::int64_t>((then * nodes + room - 1) / room)};
  }

  void follow(const Group& group, GroupPlan& plan) const {
    const auto leader = replicas_of_role_.find(group.follow.role);
    if (leader == replicas_of_role_.end()) {
      plan.warnings.push_back(
          group.finding(Reason::NothingToFollow, "its range stays while " + group.follow.role + " has no plan"));
      return;
    }
    const auto bound = [&](Ratio ratio) {
      const std::int64_t count = std::max<std::int64_t>(ratio.of(leader->second), 1);
      return std::min(count, group.max_replicas.value_or(count));
    };
    plan.fields["autoscaling"] = {{"minReplicas", bound(group.follow.min)}, {"maxReplicas", bound(group.follow.max)}};
  }

  static void warn_of_anti_affinity(const Group& group, const Situation& situation, GroupPlan& plan) {
    const auto replicas = document::integer_at(plan.fields, {"replicas"},
                                               document::integer_at(plan.fields, {"autoscaling", "maxReplicas"}));
    std::set<std::string> zones;
    for (const auto& [node, count] : situation.pool_capacity.classes) {
      if (!node.zone.empty()) zones.insert(node.zone);
    }
    for (const Json& term : document::items_at(plan.fields, {"affinity", "podAntiAffinity", kRequired})) {
      const bool by_zone = at(term, {"topologyKey"}) == kZoneLabel;
      if (!by_zone && at(term, {"topologyKey"}) != "kubernetes.io/hostname") continue;
      const auto places = by_zone ? static_cast<std::int64_t>(zones.size()) : situation.machines.count;
      if (places == 0 || replicas <= places || !may_select_own_pods(group, situation, term)) continue;
      plan.warnings.push_back(group.finding(
          Reason::AntiAffinityUnsatisfiable,
          fmt::format(
              "required anti-affinity allows one pod in each of {} {}, but there are up to {} replicas; make it "
              "preferred",
              places, by_zone ? "zones" : "nodes", replicas)));
    }
  }

  static bool may_select_own_pods(const Group& group, const Situation& situation, const Json& term) {
    const k8s::Selector selector = k8s::read_selector(document::Field(at(term, {"labelSelector"})));
    if (situation.workload) return selector.matches(k8s::LabelSet(situation.workload->pod_labels));
    return std::all_of(selector.requirements.begin(), selector.requirements.end(), [&](const auto& each) {
      return each.key != kComponentLabel || each.holds_for(group.component);
    });
  }

  const Spec& spec_;
  std::map<std::string, std::int64_t> replicas_of_role_;
  std::vector<std::pair<Placement, Resources>> taken_;
};

}  // namespace

bool pods_fit(const PoolCapacity& pool_capacity, std::int64_t pods, const Resources& requests) {
  return std::all_of(pool_capacity.classes.begin(), pool_capacity.classes.end(), [&](const auto& entry) {
    const NodeClass& node = entry.first;
    return Wide{requests.cpu().value} * pods <= node.cpu_room.value &&
           Wide{requests.memory().value} * pods <= node.memory_room.value;
  });
}

Placement placement_of(const Group& group, const std::optional<Workload>& workload) {
  std::vector<Finding> unused;
  Json fields = workload ? workload->fields : Json::object();
  fields.update(placement_fields(group, workload, unused));
  return Placement(fields);
}

std::vector<GroupPlan> make_plans(const Spec& spec, const std::vector<Situation>& situations) {
  Planner planner(spec);
  std::vector<GroupPlan> plans;
  for (std::size_t i = 0; i < spec.groups.size(); ++i) plans.push_back(planner.plan(spec.groups[i], situations.at(i)));
  return plans;
}

}  // namespace tare::sizing
