#include "kubelet/preflight/admission.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "document/phrases.h"
#include "k8s/objects/pod.h"
#include "kubelet/preflight/pod_rules.h"
#include "reservation/quantity.h"

namespace tare::kubelet {
namespace {

using Queue = std::vector<const BoundPod*>;

Queue in_order_of_admission(const BoundPods& pods) {
  Queue queue;
  for (const BoundPod& pod : pods) {
    if (!pod.has_finished()) queue.push_back(&pod);
  }
  std::stable_sort(queue.begin(), queue.end(), [](const BoundPod* a, const BoundPod* b) {
    return std::tie(a->precedence, a->created) < std::tie(b->precedence, b->created);
  });
  return queue;
}

/// One resource that pods are admitted by.
struct Supply {
  std::string name;
  Resource unit = Resource::Pid;
  std::int64_t allocatable = 0;
  std::function<std::int64_t(const BoundPod&)> request;
  std::int64_t requested = 0;
  std::vector<std::string> rejected;

  [[nodiscard]] std::string describe(std::int64_t amount) const { return reservation::describe_amount(unit, amount); }
};

Supply supply_of(Resource resource, std::string_view name, std::int64_t allocatable) {
  return {std::string(name), resource, allocatable,
          [resource](const BoundPod& pod) { return pod.requests.of(resource); }};
}

// Returns those of `supplies` that are short for some pod. A pod that is being deleted takes room like any other.
std::vector<Supply> find_short(const Queue& queue, std::vector<Supply> supplies) {
  k8s::Room::Amounts amounts;
  for (const Supply& supply : supplies) amounts.push_back(supply.allocatable);
  k8s::Room room(amounts);
  for (const BoundPod* pod : queue) {
    for (std::size_t i = 0; i < supplies.size(); ++i) {
      amounts[i] = supplies[i].request(*pod);
      supplies[i].requested = std::min(supplies[i].requested + amounts[i], reservation::kMaxAmount);
    }
    for (const std::size_t lacking : room.admit(amounts)) supplies[lacking].rejected.push_back(pod->name);
  }
  std::erase_if(supplies, [](const Supply& supply) { return supply.rejected.empty(); });
  return supplies;
}

void reject(Findings& findings, const std::vector<std::string>& pods, const Rejection& why) {
  if (pods.empty()) return;
  findings.push_back({Reason::PodsWouldBeRejected,
                      fmt::format("a new kubelet would kill {}: {}; {}", first_few(pods), why.cause, why.way_out),
                      pods});
}

// Its Node may still show the last kubelet's allocatable as a kubelet admits pods, so they must fit into both.
std::vector<Supply> supplies_of(const Admission& admission) {
  const OwnNode& node = admission.node;
  std::vector<Supply> supplies;
  for (const Resource resource : {Resource::Cpu, Resource::Memory, Resource::Storage}) {
    const auto next = admission.allocatable[resource];
    const auto shown = node.allocatable[resource];
    if (next && shown) supplies.push_back(supply_of(resource, names_of(resource).kubelet, std::min(*next, *shown)));
  }
  const std::int64_t max_pods = node.max_pods > 0 ? std::min(admission.max_pods, node.max_pods) : admission.max_pods;
  supplies.push_back({"pods", Resource::Pid, max_pods, [](const BoundPod&) { return std::int64_t{1}; }});

  // A resource that the Node lacks is ignored, and a plugin's is raised to what is allocated.
  for (const auto& shown : node.named_allocatable) {
    const std::string& name = shown.first;
    if (is_plugin_resource(admission.checkpoints.devices, name)) continue;
    const auto now = admission.huge_pages.find(name);
    const auto request = [&name, &admission](const BoundPod& pod) {
      const NamedAmounts& requests = admission.knows_claims() ? pod.unclaimed_requests : pod.named_requests;
      return requests.contains(name) ? requests.at(name) : 0;
    };
    supplies.push_back({name, name.starts_with("hugepages-") ? Resource::Memory : Resource::Pid,
                        now == admission.huge_pages.end() ? shown.second : std::min(shown.second, now->second),
                        request});
  }
  return supplies;
}

void check_room(const Admission& admission, const Queue& queue, Findings& findings) {
  for (const Supply& supply : find_short(queue, supplies_of(admission))) {
    reject(findings, supply.rejected,
           {fmt::format("pods take {} of allocatable {}, and it may find only {}", supply.describe(supply.requested),
                        supply.name, supply.describe(supply.allocatable)),
            "drain some of them"});
  }
}

void check_host_ports(const Queue& queue, Findings& findings) {
  std::vector<std::pair<HostPort, const BoundPod*>> taken;
  for (const BoundPod* pod : queue) {
    const auto holder = std::find_if(taken.begin(), taken.end(), [&](const auto& held) {
      return std::any_of(pod->host_ports.begin(), pod->host_ports.end(), [&](const HostPort& port) {
        return port.port == held.first.port && port.protocol == held.first.protocol &&
               (port.address.empty() || held.first.address.empty() || port.address == held.first.address);
      });
    });
    if (holder == taken.end()) {
      for (const HostPort& port : pod->host_ports) taken.emplace_back(port, pod);
    } else if (pod->phase == BoundPod::Phase::Running && !pod->deleting) {
      reject(findings, {pod->name},
             {fmt::format("{} comes first and takes the host port {}", holder->second->name, holder->first.port),
              "remove one of the two"});
    }
  }
}

}  // namespace

Findings replay_admission(const Admission& admission, const BoundPods& pods) {
  Queue queue = in_order_of_admission(pods);
  std::map<Rejection, std::vector<std::string>> rejected;
  std::erase_if(queue, [&](const BoundPod* pod) {
    const auto rejection = judge_alone(admission, *pod);
    // A static pod that does not run has been rejected already.
    const bool is_lost = !pod->deleting && (!pod->uid.empty() || pod->phase == BoundPod::Phase::Running);
    if (rejection && is_lost) rejected[*rejection].push_back(pod->name);
    return rejection.has_value();
  });
  Findings findings;
  for (const auto& [rejection, names] : rejected) reject(findings, names, rejection);
  check_room(admission, queue, findings);
  check_host_ports(queue, findings);
  return findings;
}

Findings check_requests(const Resources& allocatable, const BoundPods& pods) {
  const Queue queue = in_order_of_admission(pods);
  std::vector<Supply> supplies;
  for (const Resource r : kResources) {
    if (allocatable[r]) supplies.push_back(supply_of(r, names_of(r).policy, allocatable.of(r)));
  }
  Findings findings;
  for (const Supply& supply : find_short(queue, supplies)) {
    const BoundPod& largest = **std::max_element(queue.begin(), queue.end(), [&](const BoundPod* a, const BoundPod* b) {
      return supply.request(*a) < supply.request(*b);
    });
    findings.push_back(
        {Reason::PodsWouldNotFit,
         fmt::format("pods request {} of {}, but this policy leaves {}, so a new kubelet would kill {}; drain {} "
                     "(largest: {}, {})",
                     supply.describe(supply.requested), supply.name, supply.describe(supply.allocatable),
                     first_few(supply.rejected), supply.describe(supply.requested - supply.allocatable), largest.name,
                     supply.describe(supply.request(largest))),
         supply.rejected});
  }
  return findings;
}

// A kubelet admits a pod at the size in its checkpoint, and without one at the size in the spec. The running kubelet
// grants a resize as soon as there is room, which may be between this check and the restart.
std::optional<BoundPods> with_pending_resizes(const BoundPods& pods, const Resources& allocatable,
                                              const Checkpoints& checkpoints) {
  if (std::none_of(pods.begin(), pods.end(), [](const BoundPod& pod) { return pod.resize.has_value(); }))
    return std::nullopt;
  Resources allocated;
  for (const BoundPod& pod : pods) {
    if (!pod.has_finished()) k8s::add_to(allocated, pod.requests);
  }
  BoundPods resized = pods;
  for (BoundPod& pod : resized) {
    if (!pod.resize || pod.has_finished()) continue;
    const Resources wanted = pod.resize->requests;
    const auto has_room = [&](Resource resource) {
      return allocated.of(resource) - pod.requests.of(resource) + wanted.of(resource) <= allocatable.of(resource);
    };
    const bool is_granted = !pod.resize->is_infeasible && has_room(Resource::Cpu) && has_room(Resource::Memory);
    if (!is_granted && !checkpoints.has_lost_allocations()) continue;
    for (const Resource resource : {Resource::Cpu, Resource::Memory}) {
      allocated[resource] = allocated.of(resource) - pod.requests.of(resource) + wanted.of(resource);
    }
    pod.requests = wanted;
  }
  return resized;
}

}  // namespace tare::kubelet
