#include "kubelet/preflight/pod_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/procfs.h"

namespace tare::kubelet {
namespace {

// An unknown release may be one that still has the bug, or lacks the feature.
bool is_before(const Admission& admission, std::int64_t minor) { return admission.release < Release{minor}; }

std::optional<Rejection> judge_pressure(const Admission& admission, const BoundPod& pod) {
  const OwnNode& node = admission.node;
  if (pod.is_critical()) return std::nullopt;
  const bool minds_memory =
      pod.best_effort && !pod.constraints.tolerates({"node.kubernetes.io/memory-pressure", "", "NoSchedule"});
  if (node.disk_pressure) return Rejection{"the node has DiskPressure", "make room on the node"};
  if (node.pid_pressure) return Rejection{"the node has PIDPressure", "make room on the node"};
  if (node.memory_pressure && minds_memory) return Rejection{"the node has MemoryPressure", "make room on the node"};
  return std::nullopt;
}

std::optional<Rejection> judge_sysctls(const Admission& admission, const BoundPod& pod) {
  // Each with the release from which it counts as safe.
  static const std::map<std::string_view, std::int64_t> kSafe{{"kernel.shm_rmid_forced", 0},
                                                              {"net.ipv4.ip_local_port_range", 0},
                                                              {"net.ipv4.tcp_syncookies", 0},
                                                              {"net.ipv4.ping_group_range", 0},
                                                              {"net.ipv4.ip_unprivileged_port_start", 0},
                                                              {"net.ipv4.ip_local_reserved_ports", 0},
                                                              {"net.ipv4.tcp_keepalive_time", 0},
                                                              {"net.ipv4.tcp_keepalive_intvl", 0},
                                                              {"net.ipv4.tcp_keepalive_probes", 0},
                                                              {"net.ipv4.tcp_fin_timeout", 0},
                                                              {"net.ipv4.tcp_rmem", 32},
                                                              {"net.ipv4.tcp_wmem", 32},
                                                              {"net.ipv4.tcp_slow_start_after_idle", 37},
                                                              {"net.ipv4.tcp_notsent_lowat", 37}};
  const auto dotted = [](std::string name) {
    std::replace(name.begin(), name.end(), '/', '.');
    return name;
  };
  for (const std::string& spelled : pod.sysctls) {
    const std::string name = dotted(spelled);
    const auto allows = [&](const std::string& pattern) {
      return pattern.ends_with('*') ? name.starts_with(dotted(pattern.substr(0, pattern.size() - 1)))
                                    : dotted(pattern) == name;
    };
    const auto& allowed = admission.start.unsafe_sysctls;
    const auto safe = kSafe.find(name);
    if (safe != kSafe.end() && (safe->second == 0 || !is_before(admission, safe->second))) continue;
    if (std::any_of(allowed.begin(), allowed.end(), allows)) continue;
    return Rejection{fmt::format("the sysctl {} is not allowed", name), "add it to allowedUnsafeSysctls"};
  }
  return std::nullopt;
}

// Until a plugin has registered again the kubelet knows no healthy device, and only a running container is excused.
std::optional<Rejection> judge_devices(const Admission& admission, const BoundPod& pod) {
  const Checkpoint& devices = admission.checkpoints.devices;
  for (const PodContainer& container : pod.containers) {
    for (const auto& limit : container.limits) {
      const std::string& resource = limit.first;
      if (admission.knows_claims() && container.from_claims.contains(resource)) continue;
      if (devices.is_damaged() && !resource.starts_with("hugepages-")) {
        return Rejection{fmt::format("{} is damaged, so their devices are unknown", devices.path),
                         "restart the device plugin, which has it written again"};
      }
      if (!is_plugin_resource(devices, resource)) continue;
      const auto holds = [&](std::string_view which) {
        return Rejection{fmt::format("{} holds {}, which a starting kubelet cannot allocate", which, resource),
                         "drain those pods first"};
      };
      if (container.kind == PodContainer::Kind::Init && container.state != PodContainer::State::Running) {
        return holds("a finished init container");
      }
      if (container.state != PodContainer::State::Running) return holds("a container that is not running");
      // It may take the exited instance for the container.
      if (container.has_exited_instance && is_before(admission, 36)) return holds("a container that has restarted");
    }
  }
  return std::nullopt;
}

// Before 1.37 the CPU manager looks for free whole cores before it sees that the container has its CPUs already.
std::optional<Rejection> judge_pinned_cpus(const Admission& admission, const BoundPod& pod) {
  const StartSettings& start = admission.start;
  if (!start.has_static_cpu_manager() || !start.full_pcpus_only || !is_before(admission, 37)) return std::nullopt;
  const Checkpoint& cpu = admission.checkpoints.cpu;
  const auto size = [](const Json& set) { return host::parse_cpu_list(document::text_at(set, {})).value_or(0); };
  const auto reserved = (admission.node.capacity.cpu() - admission.allocatable.cpu()).value;
  const auto free = size(cpu.at({"defaultCpuSet"})) - (start.strict_cpu_reservation ? 0 : (reserved + 999) / 1000);
  for (const Json& set : cpu.at({"entries", pod.uid})) {
    if (size(set) <= free) continue;
    return Rejection{"under full-pcpus-only it wants as many free CPUs as a container has pinned",
                     "drain those pods first"};
  }
  return std::nullopt;
}

// Before 1.38 the managers allocate a second time for a pod that has its CPUs or memory as a whole.
std::optional<Rejection> judge_pod_level_pinning(const Admission& admission, const BoundPod& pod) {
  const Checkpoints& all = admission.checkpoints;
  const bool is_pinned =
      all.cpu.at({"podEntries"}).contains(pod.uid) || all.memory.at({"podEntries"}).contains(pod.uid);
  if (!is_pinned || !admission.start.gate("PodLevelResourceManagers", false) || !is_before(admission, 38))
    return std::nullopt;
  return Rejection{"under PodLevelResourceManagers it rejects or moves a pod whose CPUs or memory are pinned",
                   "drain those pods first"};
}

std::optional<Rejection> judge_predicates(const Admission& admission, const BoundPod& pod) {
  const OwnNode& node = admission.node;
  if (pod.wants_other_os) {
    return Rejection{"the pod's own kubernetes.io/os label, or its spec.os, is not linux", "correct the label"};
  }
  if (pod.wants_strict_groups && !node.supports_strict_groups && !is_before(admission, 33)) {
    return Rejection{"the runtime does not support supplementalGroupsPolicy: Strict", "drain those pods first"};
  }
  if (!pod.constraints.selects(node)) {
    return Rejection{"the Node's labels no longer match the node selector or required node affinity",
                     "put the label back, or drain those pods"};
  }
  if (const auto& relabelling = admission.relabelling; relabelling && !pod.constraints.selects(relabelling->node)) {
    return Rejection{fmt::format("it writes its own labels to the Node, which {}", relabelling->changes),
                     "give the kubelet the Node's values in --node-labels, or drain those pods"};
  }
  if (pod.node_name != node.name) return Rejection{"the pod names another node", "drain those pods first"};
  const bool compares_integers = admission.start.gate("TaintTolerationComparisonOperators", false);
  for (const k8s::Taint& taint : node.taints) {
    if (taint.effect != "NoExecute" || pod.is_static() || pod.constraints.tolerates(taint, compares_integers)) continue;
    return Rejection{fmt::format("the taint {}:NoExecute is not tolerated", taint.key),
                     "remove the taint, or drain those pods"};
  }
  return std::nullopt;
}

std::optional<Rejection> judge_features(const Admission& admission, const BoundPod& pod) {
  if (pod.wants_apparmor && !admission.has_apparmor && pod.phase == BoundPod::Phase::Pending) {
    return Rejection{"the node has no AppArmor", "drain those pods first"};
  }
  if (pod.has_pod_level_resources && !is_before(admission, 34) && !admission.start.gate("PodLevelResources", true)) {
    return Rejection{"the feature gate PodLevelResources is off", "turn it on, or drain those pods"};
  }
  const bool forbids_references = admission.start.gate("PreventStaticPodAPIReferences", !is_before(admission, 34));
  if (pod.refers_to_api_objects && forbids_references) {
    return Rejection{"from 1.34 a static pod may not name a ServiceAccount, Secret or ConfigMap",
                     "take that out of its manifest"};
  }
  return std::nullopt;
}

}  // namespace

bool is_plugin_resource(const Checkpoint& devices, const std::string& name) {
  const Json& entries = devices.at({"Data", "PodDeviceEntries"});
  return devices.at({"Data", "RegisteredDevices"}).contains(name) ||
         std::any_of(entries.begin(), entries.end(),
                     [&](const Json& each) { return document::at(each, {"ResourceName"}) == name; });
}

std::optional<Rejection> judge_alone(const Admission& admission, const BoundPod& pod) {
  for (const auto handler : {judge_pressure, judge_sysctls, judge_devices, judge_pinned_cpus, judge_pod_level_pinning,
                             judge_predicates, judge_features}) {
    if (auto rejection = handler(admission, pod)) return rejection;
  }
  return std::nullopt;
}

}  // namespace tare::kubelet
