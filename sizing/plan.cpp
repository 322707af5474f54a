#include "sizing/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "k8s/objects/pod.h"
#include "sizing/affinity.h"
#include "sizing/fit.h"
#include "sizing/placement.h"
#include "sizing/resources.h"
#include "sizing/settle.h"

namespace tare::sizing {
namespace {

using document::at;
using reservation::describe;
using reservation::describe_amount;

constexpr const char* kZoneLabel = "topology.kubernetes.io/zone";

std::optional<Finding> lack_of_nodes(const RoleGroup& group, const Situation& situation, const Json& placement) {
  Json together = situation.workload ? situation.workload->fields : Json::object();
  together.update(placement);
  if (situation.pool_has_nodes || contradicts_itself(together)) {
    return group.finding(Reason::NoNodes,
                         fmt::format("no node matches both the pool {} and the nodeSelector and node affinity of {}; "
                                     "change one of them",
                                     group.pool.name, group.target.name));
  }
  // A declared pool's nodes may be made only once its pods are Pending.
  if (group.pool.machines || !situation.knows_nodes || !situation.pool_capacity.classes.empty()) return std::nullopt;
  return group.finding(Reason::NoNodes, fmt::format("no node of the pool {} admits its pods", group.pool.name));
}

Resources with_other_containers(Resources requests, const Workload& workload) {
  k8s::add_to(requests, workload.other_requests);
  for (const Resource r : {Resource::Cpu, Resource::Memory})
    requests[r] = std::max(requests.of(r), workload.init_requests.of(r));
  return requests;
}

// A LimitRange's default is the user's choice too.
Json product_defaults(const RoleGroup& group, const std::optional<Workload>& workload) {
  Json defaults = group.default_resources;
  for (const Resource r : kResources) {
    if (!workload || !workload->limit_ranges.default_limits[r]) continue;
    for (Json& side : defaults) side.erase(std::string(names_of(r).kubelet));
  }
  return fill_defaults(defaults, workload ? at(workload->fields, {"resources"}) : Json());
}

class Planner {
 public:
  /// Without `fit`, the plans are drafts.
  Planner(const Spec& spec, FitCheck* fit) : spec_(spec), fit_(fit) {}

  GroupPlan plan(const RoleGroup& group, const Situation& situation) {
    const auto& workload = situation.workload;
    GroupPlan plan;
    plan.fields = plan_placement(group, workload, plan.warnings);
    plan.obstacle = lack_of_nodes(group, situation, plan.fields);
    if (!group.resources.is_null()) {
      plan.fields["resources"] = group.resources;
    } else if (!group.default_resources.is_null() && (!workload || workload->resized_by.empty())) {
      plan.fields["resources"] = product_defaults(group, workload);
    }
    if (group.method == Method::NodeShare) {
      share(group, situation, plan);
    } else if (is_daemon_set(group, workload)) {
      if (fit_ != nullptr) fit_->check_quotas(group, situation, plan);
      return plan;
    } else if (group.method == Method::Follow) {
      follow(group, workload, plan);
    } else if (group.replicas) {
      plan.fields["replicas"] = *group.replicas;
    }
    if (fit_ != nullptr && group.method != Method::NodeShare) fit_->check_quotas(group, situation, plan);
    warn_of_anti_affinity(group, situation, plan);
    return plan;
  }

 private:
  void share(const RoleGroup& group, const Situation& situation, GroupPlan& plan) {
    const Machines& machines = situation.machines;
    if (machines.count == 0) {
      if (!situation.pool_has_nodes) {
        plan.obstacle = group.finding(Reason::NoNodes,
                                      fmt::format("the pool {} has no node that admits its pods", group.pool.name));
      }
      plan.fields = nullptr;
      return;
    }
    const bool one_a_node = is_daemon_set(group, situation.workload);
    const std::int64_t pods = one_a_node ? 1 : group.pods_per_node;
    const std::int64_t wanted = machines.count * pods;
    const std::int64_t replicas = one_a_node ? wanted : std::min(wanted, group.max_replicas.value_or(wanted));
    if (replicas < wanted) {
      plan.warnings.push_back(
          group.finding(Reason::Capped, fmt::format("maxReplicas holds {} replicas to {}", wanted, replicas)));
    }
    if (!one_a_node) plan.fields["replicas"] = replicas;
    plan.fields["resources"] =
        plan_share(group, machines, share_of(group, machines, group.resource_ratio, pods), situation.workload);
    if (fit_ != nullptr) fit_->check_share(group, situation, replicas, plan);
    // A plan that does not fit is not applied, so its followers go by what there is.
    const bool stays = plan.obstacle && situation.workload;
    replicas_of_role_[group.role] +=
        stays ? document::integer_at(situation.workload->fields, {"replicas"}, replicas) : replicas;
    warn_of_mixed_sizes(group, situation, plan);
    plan.forecast = forecast(situation.pool_capacity, spec_.forecast_horizon);
  }

  static void warn_of_mixed_sizes(const RoleGroup& group, const Situation& situation, GroupPlan& plan) {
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

  void follow(const RoleGroup& group, const std::optional<Workload>& workload, GroupPlan& plan) const {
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
    if (workload && !workload->fields.contains("autoscaling") && workload->scaled_by.empty()) {
      plan.fields["replicas"] = bound(group.follow.min);
      return;
    }
    plan.fields["autoscaling"] = {{"minReplicas", bound(group.follow.min)}, {"maxReplicas", bound(group.follow.max)}};
  }

  static void warn_of_anti_affinity(const RoleGroup& group, const Situation& situation, GroupPlan& plan) {
    const auto replicas = document::integer_at(plan.fields, {"replicas"},
                                               document::integer_at(plan.fields, {"autoscaling", "maxReplicas"}));
    std::set<std::string> zones;
    for (const auto& [node, count] : situation.pool_capacity.classes) {
      if (!node.zone.empty()) zones.insert(node.zone);
    }
    const Json& fields =
        situation.workload && !plan.fields.contains("affinity") ? situation.workload->fields : plan.fields;
    for (const Json& term : document::items_at(fields, {"affinity", "podAntiAffinity", kRequired})) {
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

  static bool may_select_own_pods(const RoleGroup& group, const Situation& situation, const Json& term) {
    const k8s::Selector selector = k8s::read_selector(document::Field(at(term, {"labelSelector"})));
    if (situation.workload) return selector.matches(k8s::LabelSet(situation.workload->pod_labels));
    return std::all_of(selector.requirements.begin(), selector.requirements.end(), [&](const auto& each) {
      return each.key != kComponentLabel || each.holds_for(group.component);
    });
  }

  const Spec& spec_;
  FitCheck* fit_;
  std::map<std::string, std::int64_t> replicas_of_role_;
};

std::vector<GroupPlan> plan_each(const Spec& spec, const std::vector<Situation>& situations, FitCheck* fit) {
  Planner planner(spec, fit);
  std::vector<GroupPlan> plans;
  for (std::size_t i = 0; i < spec.groups.size(); ++i) plans.push_back(planner.plan(spec.groups[i], situations.at(i)));
  return plans;
}

}  // namespace

bool pods_fit(const PoolCapacity& pool_capacity, std::int64_t pods, const Resources& requests) {
  return std::all_of(pool_capacity.classes.begin(), pool_capacity.classes.end(), [&](const auto& entry) {
    const NodeClass& node = entry.first;
    return Wide{requests.cpu().value} * pods <= node.cpu_room.value &&
           Wide{requests.memory().value} * pods <= node.memory_room.value;
  });
}

Resources pod_requests(const Workload& workload, const Json& resources) {
  return with_other_containers(effective_requests(resources), workload);
}

bool Situation::has_unschedulable_pod() const {
  return std::any_of(unbound.begin(), unbound.end(), [](const SizedPod& pod) { return pod.unschedulable.has_value(); });
}

std::string describe_fitting_ratio(const GroupPlan& plan) {
  if (!plan.fitting_ratio) return "no resourceRatio fits";
  return "the largest resourceRatio that fits is " + reservation::format_percent({plan.fitting_ratio->billionths});
}

std::vector<GroupPlan> draft_plans(const Spec& spec, const std::vector<Situation>& situations) {
  return plan_each(spec, situations, nullptr);
}

std::vector<GroupPlan> make_plans(const Spec& spec, const std::vector<Situation>& situations) {
  FitCheck fit(spec, situations, draft_plans(spec, situations));
  return plan_each(spec, situations, &fit);
}

}  // namespace tare::sizing
