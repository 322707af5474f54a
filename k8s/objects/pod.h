#pragma once

#include <string>
#include <vector>

#include "k8s/objects/labels.h"
#include "reservation/units.h"

namespace tare::k8s {

struct Container {
  std::string name;
  std::string id;  ///< the runtime's
  Bytes memory_request;
};

/// What Tare needs of a Pod.
struct Pod {
  std::string namespace_;  ///< its namespace
  std::string name;
  std::string node;
  LabelSet labels;
  Resources requests;  ///< what the kubelet admits it by; zero once it has finished
  bool of_daemon_set = false;
  std::vector<Container> running;
};

[[nodiscard]] Pod read_pod(const Json& object);

/// The status of a container in the spec of `pod`; null if it has none.
[[nodiscard]] const Json& container_status(const Json& pod, const Json& container);

/// The requests of a Pod, or of a pod template.
[[nodiscard]] Resources pod_requests(const Json& object);

/// Adds CPU, memory and storage, stopping at the largest amount there can be.
void add_to(Resources& sum, const Resources& more);

}  // namespace tare::k8s
