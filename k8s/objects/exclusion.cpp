#include "k8s/objects/exclusion.h"

namespace tare::k8s {

std::optional<Exclusion> exclusion_of(const Node& node) {
  if (node.labels.find("eks.amazonaws.com/compute-type") == "fargate") return Exclusion::Fargate;
  if (node.labels.find("type") == "virtual-kubelet" || node.has_taint("virtual-kubelet.io/provider")) {
    return Exclusion::Virtual;
  }
  if (node.labels.find("kubernetes.io/os") == "windows") return Exclusion::Windows;
  for (const Resource r : {Resource::Cpu, Resource::Memory}) {
    if (node.capacity.of(r) == 0 || !node.allocatable[r]) return Exclusion::NoCapacity;
  }
  return std::nullopt;
}

}  // namespace tare::k8s
