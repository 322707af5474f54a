#include "sizing/fit.h"

#include <fmt/format.h>

#include <algorithm>

#include "k8s/objects/pod.h"
#include "sizing/decision.h"
#include "sizing/placement.h"
#include "sizing/resources.h"

namespace tare::sizing {
namespace {

using document::at;
using document::integer_at;

Resources times(const Resources& each, std::int64_t pods) {
  Resources sum;
  for (const Resource resource : kResizable)
    sum[resource] = static_cast<std::int64_t>(std::min<Wide>(Wide{each.of(resource)} * pods, reservation::kMaxAmount));
  return sum;
}

std::optional<k8s::WorkloadKey> key_of(const Situation& situation) {
  return situation.workload ? std::optional(situation.workload->key) : std::nullopt;
}

// The container's resources once the plan is written.
Json resources_under(const RoleGroup& group, const Situation& situation, const Json& planned) {
  return situation.workload ? merged_resources(group, at(situation.workload->fields, {"resources"}), planned) : planned;
}

Resources requests_of_pod(const Situation& situation, const Json& resources) {
  return situation.workload ? pod_requests(*situation.workload, resources) : effective_requests(resources);
}

std::int64_t replicas_under(const Situation& situation, const Json& fields) {
  const std::int64_t present = situation.workload ? integer_at(situation.workload->fields, {"replicas"}, 1) : 1;
  if (!fields.contains("autoscaling")) return integer_at(fields, {"replicas"}, present);
  if (present == 0) return 0;  // which turns an HPA off
  const Json& range = fields.at("autoscaling");
  return std::min(std::max(present, integer_at(range, {"minReplicas"})), integer_at(range, {"maxReplicas"}));
}

QuotaAmounts quota_amounts_of(const Workload& workload, const Json& resources, std::int64_t pods) {
  Resources limits = limits_of(resources);
  for (const Resource resource : kResizable) {
    const std::int64_t own = limits[resource].value_or(workload.limit_ranges.default_limits.of(resource));
    limits[resource] = own == 0 ? 0 : own + workload.other_limits.of(resource);
  }
  return quota_amounts(pods, pod_requests(workload, resources), limits);
}

QuotaChange quota_change(const RoleGroup& group, const Situation& situation, const Json& resources,
                         std::int64_t replicas) {
  if (!situation.workload || situation.workload->quotas.empty()) return {};
  const Workload& workload = *situation.workload;
  const std::int64_t present = integer_at(workload.fields, {"replicas"}, situation.progress.desired);
  QuotaChange change{
      quota_amounts_of(workload, at(workload.fields, {"resources"}), present),
      quota_amounts_of(workload, resources, group.allow_scale_down ? replicas : std::max(replicas, present))};
  if (situation.pods == nullptr || situation.pods->empty()) return change;
  // While pods are resized in place, the quota counts sizes that the template does not have yet.
  change.before.clear();
  for (const SizedPod& pod : *situation.pods) {
    for (const auto& [key, amount] : quota_amounts_of(workload, pod.resources, 1)) change.before[key] += amount;
  }
  return change;
}

/// One NodeShare, at any size.
struct ShareFit {
  const RoleGroup& group;
  const Situation& situation;
  std::int64_t pods = 1;
  std::int64_t replicas = 0;
  const std::map<std::string, QuotaAmounts>& promised;

  [[nodiscard]] Resources share_at(Ratio ratio) const { return share_of(group, situation.machines, ratio, pods); }
  [[nodiscard]] Json planned_for(const Resources& share) const {
    return plan_share(group, situation.machines, share, situation.workload);
  }
  [[nodiscard]] Json written_for(const Resources& share) const {
    return resources_under(group, situation, planned_for(share));
  }
  [[nodiscard]] Resources requests_for(const Resources& share) const {
    return requests_of_pod(situation, written_for(share));
  }

  [[nodiscard]] std::optional<std::string> why_not(const Resources& share, const Room& room) const {
    const Resources requests = requests_for(share);
    if (const Ceiling* ceiling = room.exceeded_by(requests)) {
      const PoolNode* node = ceiling->node;
      const std::string place = node == nullptr
                                    ? "every node's allocatable, less its DaemonSets and this sizing's other roles"
                                    : fmt::format("beside the other pods on {}", node->name);
      const bool is_coming = node != nullptr && !node->policy.empty();
      return fmt::format("{} {} of {} CPU and {} {} not fit {}{}", pods, pods == 1 ? "pod" : "pods",
                         reservation::describe_amount(Resource::Cpu, requests.cpu().value),
                         reservation::describe(requests.memory()), pods == 1 ? "does" : "do", place,
                         is_coming ? fmt::format(", in what the ReservationPolicy {} leaves", node->policy) : "");
    }
    if (!situation.workload) return std::nullopt;
    return quota_violation(situation.workload->quotas, quota_change(group, situation, written_for(share), replicas),
                           promised);
  }

  /// Below the group's own, in steps of 0.01.
  [[nodiscard]] std::optional<Ratio> largest_ratio(const Room& room) const {
    constexpr std::int64_t kStep = reservation::kBillion / 100;
    for (Ratio ratio{(group.resource_ratio.billionths - 1) / kStep * kStep}; ratio.billionths > 0;
         ratio.billionths -= kStep) {
      if (!why_not(share_at(ratio), room)) return ratio;
    }
    return std::nullopt;
  }

  /// Absent if no size fits.
  [[nodiscard]] std::optional<Resources> shrunk(const Room& room) const {
    const auto& workload = situation.workload;
    const Resources current = workload ? effective_requests(at(workload->fields, {"resources"})) : Resources();
    const auto within_nodes = [&](Resources share) {
      for (const Resource resource : kResizable) {
        const auto& most = room.of(resource).amount;
        if (!share[resource] || !most) continue;
        const std::int64_t beside = workload ? workload->other_requests.of(resource) : 0;
        share[resource] = shrunk_request(resource, share.of(resource), current.of(resource), *most - beside);
      }
      return share;
    };
    const auto fits = [&](const Resources& share) {
      const auto is_nothing = [&](Resource resource) { return share[resource] && share.of(resource) <= 0; };
      return std::none_of(kResizable.begin(), kResizable.end(), is_nothing) && !why_not(share, room);
    };
    if (const Resources share = within_nodes(share_at(group.resource_ratio)); fits(share)) return share;
    // A quota's limits do not follow from the requests in a straight line.
    const auto ratio = largest_ratio(room);
    return ratio ? std::optional(share_at(*ratio)) : std::nullopt;
  }
};

}  // namespace

FitCheck::FitCheck(const Spec& spec, const std::vector<Situation>& situations, const std::vector<GroupPlan>& drafts) {
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    const RoleGroup& group = spec.groups[i];
    const Situation& situation = situations[i];
    if (group.method == Method::NodeShare || situation.is_missing) continue;
    // Its pods are spread, so any of the nodes may get that many.
    const std::int64_t nodes = std::max<std::int64_t>(situation.machines.count, 1);
    const bool one_a_node = is_daemon_set(group, situation.workload);
    const std::int64_t pods = one_a_node ? 1 : (replicas_under(situation, drafts[i].fields) + nodes - 1) / nodes;
    const Json resources = resources_under(group, situation, at(drafts[i].fields, {"resources"}));
    const Resources requests = times(requests_of_pod(situation, resources), pods);
    Taken& taken = taken_of(placement_of(group, situation.workload));
    taken.companions.push_back({key_of(situation), requests});
    if (!one_a_node) k8s::add_to(taken.by_other_roles, requests);
  }
}

FitCheck::Taken& FitCheck::taken_of(const Placement& placement) {
  const auto found =
      std::find_if(taken_.begin(), taken_.end(), [&](const auto& each) { return each.first == placement; });
  return found != taken_.end() ? found->second : taken_.emplace_back(placement, Taken()).second;
}

void FitCheck::promise(const Situation& situation, const QuotaChange& change) {
  if (!situation.workload) return;
  for (const Quota& quota : situation.workload->quotas) {
    for (const auto& [key, after] : change.after)
      promised_[quota.name][key] += std::max<Wide>(after - change.before.at(key), 0);
  }
}

void FitCheck::check_share(const RoleGroup& group, const Situation& situation, std::int64_t replicas, GroupPlan& plan) {
  const auto& workload = situation.workload;
  const bool one_a_node = is_daemon_set(group, workload);
  const ShareFit fit{group, situation, one_a_node ? 1 : group.pods_per_node, replicas, promised_};
  Taken& taken = taken_of(placement_of(group, workload));
  // What the DaemonSets of a node request includes the pods that the plans of DaemonSets replace.
  Resources replaced = taken.replaced;
  if (workload && one_a_node) k8s::add_to(replaced, pod_requests(*workload, at(workload->fields, {"resources"})));

  const bool scales_down = workload && group.allow_scale_down && replicas < integer_at(workload->fields, {"replicas"});
  const Demand demand{key_of(situation), fit.pods, replicas, group.in_place && !scales_down, taken.companions};
  const auto room_if = [&](bool is_strict) {
    Room room;
    const Resources others = is_strict ? taken.by_other_roles : Resources();
    for (const auto& [node, count] : situation.pool_capacity.classes) {
      const Millicores cpu = node.cpu_room + std::min(replaced.cpu(), node.daemon_set_cpu);
      const Bytes memory = node.memory_room + std::min(replaced.memory(), node.daemon_set_memory);
      room.cpu.lower_to((cpu - taken.by_shares.cpu() - others.cpu()).value, fit.pods, nullptr);
      room.memory.lower_to((memory - taken.by_shares.memory() - others.memory()).value, fit.pods, nullptr);
    }
    if (is_strict) fit_beside_pods(room, situation.nodes, demand);
    return room;
  };
  // Pods that run as planned have shown that they fit beside the others.
  const bool is_proven = workload && !group.shrink_to_fit && !situation.has_unschedulable_pod() &&
                         !changes_template(differences(group, plan.fields, *workload));
  const Room strict = room_if(true);
  Resources share = fit.share_at(group.resource_ratio);
  auto refusal = fit.why_not(share, is_proven ? room_if(false) : strict);
  if (refusal) plan.fitting_ratio = fit.largest_ratio(strict);
  if (const auto smaller = refusal && group.shrink_to_fit ? fit.shrunk(strict) : std::nullopt) {
    share = *smaller;
    plan.fields["resources"] = fit.planned_for(share);
    plan.is_shrunk = true;
    plan.warnings.push_back(
        group.finding(Reason::ShrunkToFit, "its pods get less than resourceRatio, because no more than that fits"));
    refusal.reset();
  }
  if (refusal) {
    plan.obstacle = group.finding(Reason::DoesNotFit, *refusal + "; " + describe_fitting_ratio(plan));
    return;
  }
  if (is_proven && blocked_node(situation.nodes, workload->key) != nullptr)
    plan.fitting_ratio = fit.largest_ratio(strict);

  const Resources requests = times(fit.requests_for(share), fit.pods);
  k8s::add_to(taken.by_shares, requests);
  taken.replaced = replaced;
  taken.companions.push_back({key_of(situation), requests});
  promise(situation, quota_change(group, situation, fit.written_for(share), replicas));
}

void FitCheck::check_quotas(const RoleGroup& group, const Situation& situation, GroupPlan& plan) {
  if (!situation.workload || plan.obstacle) return;
  const Json resources = resources_under(group, situation, at(plan.fields, {"resources"}));
  const std::int64_t replicas =
      situation.workload->is_daemon_set ? situation.progress.desired : replicas_under(situation, plan.fields);
  const QuotaChange change = quota_change(group, situation, resources, replicas);
  if (const auto refusal = quota_violation(situation.workload->quotas, change, promised_)) {
    plan.obstacle = group.finding(Reason::DoesNotFit, *refusal);
    return;
  }
  promise(situation, change);
}

}  // namespace tare::sizing
