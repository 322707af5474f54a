#include "sizing/pool_capacity.h"

#include <algorithm>

#include "sizing/affinity.h"

namespace tare::sizing {
namespace {

using document::at;
using document::items_at;
using document::text_at;

bool marks_draining(const k8s::Taint& taint) {
  return taint.key == "ToBeDeletedByClusterAutoscaler" || taint.key == "karpenter.sh/disrupted" ||
         taint.key == "karpenter.sh/disruption" || taint.key == "node.kubernetes.io/unschedulable";
}

bool marks_starting(const k8s::Taint& taint) {
  return taint.key.starts_with("startup-taint.cluster-autoscaler.kubernetes.io/") ||
         taint.key == "node.cloudprovider.kubernetes.io/uninitialized";
}

bool is_passing(const k8s::Taint& taint) {
  return taint.effect == "PreferNoSchedule" || taint.key.starts_with("node.kubernetes.io/") || marks_draining(taint) ||
         marks_starting(taint);
}

}  // namespace

Placement::Placement(const Json& fields) : selector_(k8s::selector_of(document::labels_at(fields, {"nodeSelector"}))) {
  for (const Json& each : items_at(fields, {"tolerations"})) {
    tolerations_.push_back({{text_at(each, {"key"}), text_at(each, {"value"}), text_at(each, {"effect"})},
                            at(each, {"operator"}) == "Exists"});
  }
  const Json& required = at(fields, {"affinity", "nodeAffinity", kRequired});
  if (required.is_null()) return;
  terms_.emplace();
  for (const Json& each : items_at(required, {"nodeSelectorTerms"})) {
    Term term;
    for (const Json& expression : items_at(each, {"matchExpressions"})) {
      term.labels.requirements.push_back(k8s::read_requirement(document::Field(expression), true));
    }
    for (const Json& expression : items_at(each, {"matchFields"})) {
      term.name.push_back(k8s::read_requirement(document::Field(expression), true));
    }
    if (term != Term()) terms_->push_back(std::move(term));  // an empty term matches nothing
  }
}

bool Placement::admits(const k8s::Node& node) const {
  const auto matches = [&](const Term& term) {
    return term.labels.matches(node.labels) &&
           std::all_of(term.name.begin(), term.name.end(), [&](const auto& each) { return each.holds_for(node.name); });
  };
  const auto is_tolerated = [&](const k8s::Taint& taint) {
    return is_passing(taint) || std::any_of(tolerations_.begin(), tolerations_.end(), [&](const Toleration& each) {
             return (each.taint.effect.empty() || each.taint.effect == taint.effect) &&
                    (each.taint.key.empty() || each.taint.key == taint.key) &&
                    (each.any_value || each.taint.value == taint.value);
           });
  };
  return selector_.matches(node.labels) && (!terms_ || std::any_of(terms_->begin(), terms_->end(), matches)) &&
         std::all_of(node.taints.begin(), node.taints.end(), is_tolerated);
}

NodeClass class_of(const k8s::Node& node, const Resources& reported_capacity, const Resources& daemon_set_requests) {
  const auto tainted = [&](auto marks) { return std::any_of(node.taints.begin(), node.taints.end(), marks); };
  const bool is_reported = reported_capacity.cpu() > Millicores() && reported_capacity.memory() > Bytes();
  const Resources& capacity = is_reported ? reported_capacity : node.capacity;
  const Resources& allocatable = node.allocatable[Resource::Memory] ? node.allocatable : capacity;
  return {capacity.cpu(),
          capacity.memory(),
          allocatable.cpu() - daemon_set_requests.cpu(),
          allocatable.memory() - daemon_set_requests.memory(),
          node.cordoned || node.deleting || tainted(marks_draining) ? NodeClass::Health::Draining
          : !node.ready || tainted(marks_starting)                  ? NodeClass::Health::NotReady
                                                                    : NodeClass::Health::Ready,
          std::string(node.labels.find("topology.kubernetes.io/zone").value_or(""))};
}

void PoolCapacity::count(const NodeClass& node, int sign) {
  if (node.cpu <= Millicores() || node.memory <= Bytes()) return;  // it has not said what it is yet
  if ((classes[node] += sign) == 0) classes.erase(node);
}

void PoolCapacity::count(const Use& use, int sign) {
  used += Bytes{sign * use.total.value};
  growth_per_second += sign * use.growth_per_second;
  if (sign > 0) {
    largest_pods.insert(use.largest);
  } else {
    largest_pods.erase(largest_pods.find(use.largest));
  }
}

std::int64_t PoolCapacity::nodes(NodeClass::Health health) const {
  std::int64_t total = 0;
  for (const auto& [node, number] : classes) total += node.health == health ? number : 0;
  return total;
}

Machines PoolCapacity::smallest(bool ready_only) const {
  Machines found;
  for (const auto& [node, number] : classes) {
    if (ready_only && node.health != NodeClass::Health::Ready) continue;
    found.cpu = found.count == 0 ? node.cpu : std::min(found.cpu, node.cpu);
    found.memory = found.count == 0 ? node.memory : std::min(found.memory, node.memory);
    found.count += number;
  }
  return found;
}

}  // namespace tare::sizing
