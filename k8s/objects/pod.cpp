#include "k8s/objects/pod.h"

#include <algorithm>

#include "k8s/objects/node.h"
#include "reservation/quantity.h"

namespace tare::k8s {
namespace {

using document::at;
using document::items_at;
using document::text_at;

constexpr std::array kRequested{Resource::Cpu, Resource::Memory, Resource::Storage};

void raise_to(Resources& most, const Resources& other) {
  for (const Resource resource : kRequested) most[resource] = std::max(most.of(resource), other.of(resource));
}

bool resize_is_infeasible(const Json& pod) {
  const auto& conditions = items_at(pod, {"status", "conditions"});
  return at(pod, {"status", "resize"}) == "Infeasible" ||
         std::any_of(conditions.begin(), conditions.end(), [](const Json& condition) {
           return at(condition, {"type"}) == "PodResizePending" && at(condition, {"reason"}) == "Infeasible";
         });
}

// In the middle of a resize a container holds the larger of what it has and what it asks for.
Resources container_requests(const Json& pod, const Json& container) {
  const Json& status = container_status(pod, container);
  Resources most;
  if (at(status, {"resources"}).is_null() || !resize_is_infeasible(pod)) {
    most = read_resource_list(at(container, {"resources", "requests"}));
  }
  raise_to(most, read_resource_list(at(status, {"allocatedResources"})));
  raise_to(most, read_resource_list(at(status, {"resources", "requests"})));
  return most;
}

}  // namespace

const Json& container_status(const Json& pod, const Json& container) {
  static const Json kNone;
  for (const char* list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Json& status : items_at(pod, {"status", list})) {
      if (at(status, {"name"}) == at(container, {"name"})) return status;
    }
  }
  return kNone;
}

void add_to(Resources& sum, const Resources& more) {
  for (const Resource resource : kRequested) {
    sum[resource] = std::min(sum.of(resource) + more.of(resource), reservation::kMaxAmount);
  }
}

Resources pod_requests(const Json& object) {
  const Json& phase = at(object, {"status", "phase"});
  if (phase == "Succeeded" || phase == "Failed") return {};

  Resources total;  // the sidecars so far, and in the end every container that keeps running
  Resources init_peak;
  for (const Json& container : items_at(object, {"spec", "initContainers"})) {
    Resources with_sidecars = total;
    add_to(with_sidecars, container_requests(object, container));
    raise_to(init_peak, with_sidecars);
    if (at(container, {"restartPolicy"}) == "Always") total = with_sidecars;
  }
  for (const Json& container : items_at(object, {"spec", "containers"})) {
    add_to(total, container_requests(object, container));
  }
  raise_to(total, init_peak);

  const Resources pod_level = read_resource_list(at(object, {"spec", "resources", "requests"}));
  for (const Resource resource : kRequested) {
    if (pod_level[resource]) total[resource] = pod_level[resource];
  }
  add_to(total, read_resource_list(at(object, {"spec", "overhead"})));
  return total;
}

Pod read_pod(const Json& object) {
  Pod pod{.namespace_ = text_at(object, {"metadata", "namespace"}),
          .name = text_at(object, {"metadata", "name"}),
          .node = text_at(object, {"spec", "nodeName"}),
          .labels = LabelSet::of(object),
          .requests = pod_requests(object)};
  for (const Json& owner : items_at(object, {"metadata", "ownerReferences"})) {
    // A static pod's owner is its Node. Like a DaemonSet's, it is there whatever else runs.
    pod.of_daemon_set = pod.of_daemon_set || at(owner, {"kind"}) == "DaemonSet" || at(owner, {"kind"}) == "Node";
  }
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : items_at(object, {"spec", list})) {
      const Json& status = container_status(object, container);
      const std::string id = text_at(status, {"containerID"});
      if (id.empty() || at(status, {"state", "running"}).is_null()) continue;
      pod.running.push_back(
          {text_at(container, {"name"}), id.substr(id.rfind('/') + 1), container_requests(object, container).memory()});
    }
  }
  return pod;
}

}  // namespace tare::k8s
