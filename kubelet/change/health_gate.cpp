#include "kubelet/change/health_gate.h"

#include <algorithm>

namespace tare::kubelet {

std::vector<std::string> troubles_of(const OwnNode& node) {
  std::vector<std::string> troubles;
  if (!node.ready) troubles.emplace_back("NotReady");
  if (node.memory_pressure) troubles.emplace_back("MemoryPressure");
  if (node.disk_pressure) troubles.emplace_back("DiskPressure");
  if (node.pid_pressure) troubles.emplace_back("PIDPressure");
  return troubles;
}

std::optional<std::string> find_sickness(const HealthGate& gate, const OwnNode& node, const BoundPods& pods) {
  for (const std::string& trouble : troubles_of(node)) {
    if (std::count(gate.troubles.begin(), gate.troubles.end(), trouble) == 0) return "the node reported " + trouble;
  }
  std::vector<std::string> evicted;
  for (const BoundPod& pod : pods) {
    if (pod.evicted_at >= gate.since) evicted.push_back(pod.name);
  }
  return evicted.empty() ? std::nullopt : std::optional("the kubelet evicted " + some_of(evicted));
}

}  // namespace tare::kubelet
