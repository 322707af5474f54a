#include "kubelet/change/checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "reservation/plan.h"

namespace tare::kubelet {
namespace {

using reservation::Accounts;
using reservation::describe_amount;

std::int64_t whole_cores(std::int64_t millicores) { return (millicores + 999) / 1000; }
std::int64_t reserved_cores(const Accounts& accounts) { return whole_cores(accounts.reserved(Resource::Cpu)); }

std::optional<std::int64_t> used(const host::Usage& usage, Resource resource) {
  if (resource == Resource::Memory && usage.memory) return (usage.memory->working_set() + usage.kernel_memory).value;
  if (resource == Resource::Pid && usage.tasks) return usage.tasks->value;
  return std::nullopt;
}

std::optional<Refusal> check_cpu_manager(const Configuration& configuration, const Accounts& now, const Accounts& next,
                                         const Load& load) {
  if (!configuration.static_cpu_manager) return std::nullopt;
  const auto from = load.reserved_cores.value_or(reserved_cores(now));
  const auto to = reserved_cores(next);
  if (to == 0) return Refusal("CpuManager", "the static CPU manager needs a CPU reservation above zero; reserve some");
  if (to != from && from > 0 && (configuration.strict_cpu_reservation || (to > from && load.has_pinned_cpus))) {
    return Refusal("CpuManager",
                   fmt::format("the static CPU manager would go from {} to {} reserved CPUs, which stops the kubelet "
                               "while {}; keep the CPU reservation within {} cores, or drain the node and delete "
                               "cpu_manager_state with the kubelet stopped",
                               from, to,
                               configuration.strict_cpu_reservation ? "strict-cpu-reservation is on"
                                                                    : "containers have CPUs pinned",
                               from));
  }
  return std::nullopt;
}

std::optional<Refusal> check_enforced(const Configuration& configuration, const Accounts& now, const Accounts& next,
                                      const Load& load) {
  for (const auto& [group, cgroup] : configuration.enforced) {
    const auto side = group == reservation::Group::Kube ? &Accounts::kube : &Accounts::system;
    const auto usage = load.enforced_usage.find(group);
    for (const Resource resource : {Resource::Memory, Resource::Pid}) {
      const std::int64_t limit = (next.*side).of(resource);
      const std::int64_t before = (now.*side).of(resource);
      if (limit == 0 || (before != 0 && limit >= before) || usage == load.enforced_usage.end()) continue;
      const auto use = used(usage->second, resource);
      if (use && *use < limit) continue;
      return Refusal("DaemonsWouldNotFit",
                     fmt::format("{} is enforced on {}, where {} use is {}, and this policy limits it to {}; reserve "
                                 "more, or take it out of enforceNodeAllocatable",
                                 names_of(group).flag, cgroup, names_of(resource).policy,
                                 use ? describe_amount(resource, *use) : "unknown", describe_amount(resource, limit)));
    }
  }
  return std::nullopt;
}

std::optional<Refusal> check_requests(Resource resource, std::int64_t room, const std::vector<k8s::Pod>& pods) {
  Resources requested;
  for (const k8s::Pod& pod : pods) k8s::add_to(requested, pod.requests);
  if (requested.of(resource) <= room) return std::nullopt;
  const auto& largest = *std::max_element(pods.begin(), pods.end(), [&](const auto& a, const auto& b) {
    return a.requests.of(resource) < b.requests.of(resource);
  });
  return Refusal(
      "PodsWouldNotFit",
      fmt::format("pods request {} of {}, but this policy leaves {}; drain {} (largest: {}/{}, {})",
                  describe_amount(resource, requested.of(resource)), names_of(resource).policy,
                  describe_amount(resource, room), describe_amount(resource, requested.of(resource) - room),
                  largest.namespace_, largest.name, describe_amount(resource, largest.requests.of(resource))));
}

// What an eviction signal watches, and a resource whose amounts are written the same way.
std::pair<Resource, host::Disk::Room> room_for(std::string_view signal, const Load& load) {
  if (signal == names_of(Resource::Memory).signal) return {Resource::Memory, load.memory};
  if (signal == names_of(Resource::Pid).signal) return {Resource::Pid, load.pids};
  if (!signal.starts_with("nodefs.") && !signal.starts_with("imagefs.")) return {};
  const host::Disk& disk = signal.starts_with("nodefs.") ? load.node_disk : load.image_disk;
  if (signal.ends_with("inodesFree")) return {Resource::Pid, disk.inodes};
  return {Resource::Storage, disk.bytes};
}

}  // namespace

std::optional<Refusal> check_start(const Configuration& configuration, const Accounts& now, const Accounts& next,
                                   const Load& load) {
  if (const auto problem = reservation::leaves_nothing(next))
    return Refusal("LeavesNothing", *problem + "; reserve less");
  if (auto refusal = check_cpu_manager(configuration, now, next, load)) return refusal;
  if (configuration.static_memory && configuration.static_memory->value != next.reserved(Resource::Memory)) {
    return Refusal(
        "MemoryManager",
        fmt::format("the Static memory manager stops the kubelet unless reserved memory and the eviction "
                    "threshold add up to reservedMemory, {}, and this policy makes them {}; use fixed values "
                    "that do",
                    reservation::format_amount(Resource::Memory, configuration.static_memory->value),
                    reservation::format_amount(Resource::Memory, next.reserved(Resource::Memory))));
  }
  return check_enforced(configuration, now, next, load);
}

std::optional<std::int64_t> checkpointed_cores(const Configuration& configuration, const Json* checkpoint,
                                               Millicores capacity, bool puts_back) {
  if (checkpoint == nullptr) return 0;
  if (!configuration.strict_cpu_reservation) return puts_back ? std::optional<std::int64_t>(0) : std::nullopt;
  // Under strict-cpu-reservation, the reserved CPUs are those in no set.
  const auto size = [](const Json& set) { return host::parse_cpu_list(document::text_at(set, {})).value_or(0); };
  std::int64_t cores = capacity.value / 1000 - size(document::at(*checkpoint, {"defaultCpuSet"}));
  for (const Json& pod : document::at(*checkpoint, {"entries"})) {
    for (const Json& set : pod) cores -= size(set);
  }
  return cores;
}

std::int64_t cores_held_back(const std::optional<k8s::Node>& node) {
  return node ? whole_cores((node->capacity.cpu() - node->allocatable.cpu()).value) : 1;
}

std::optional<Refusal> check_thresholds(const reservation::Settings& now, const reservation::Settings& next,
                                        const Load& load) {
  const reservation::Values& old_signals = now[reservation::Group::Eviction];
  for (const auto& [signal, text] : next[reservation::Group::Eviction]) {
    const auto [unit, room] = room_for(signal, load);
    if (room.total == 0) continue;
    const auto least = reservation::threshold(unit, text, room.total);
    const auto old =
        old_signals.contains(signal) ? reservation::threshold(unit, old_signals.at(signal), room.total) : 0;
    if (least <= old || room.free >= least) continue;
    return Refusal("PodsWouldNotFit",
                   fmt::format("{} is {}, and this policy evicts pods below {}; make room on the node", signal,
                               describe_amount(unit, room.free), describe_amount(unit, least)));
  }
  return std::nullopt;
}

std::optional<Refusal> check_fit(const Resources& now, const Resources& next, const Load& load) {
  for (const Resource resource : kResources) {
    const auto room = next[resource];
    if (!room || *room >= now.of(resource)) continue;
    if (!load.pods) {
      return Refusal("PodsUnknown", fmt::format("allocatable {} would shrink, and the node's pods cannot be read ({}); "
                                                "mend that",
                                                names_of(resource).policy, load.pods_error));
    }
    if (auto refusal = check_requests(resource, *room, *load.pods)) return refusal;
    if (const auto use = used(load.pods_usage, resource); use && *use > *room) {
      return Refusal("PodsWouldNotFit",
                     fmt::format("pods use {} of {}, but this policy leaves {}; drain {}",
                                 describe_amount(resource, *use), names_of(resource).policy,
                                 describe_amount(resource, *room), describe_amount(resource, *use - *room)));
    }
  }
  return std::nullopt;
}

}  // namespace tare::kubelet
