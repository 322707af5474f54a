#include "kubelet/preflight/checkpoints.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/procfs.h"
#include "host/totals.h"
#include "posix/file.h"

namespace tare::kubelet {
namespace {

using Cause = std::optional<std::string>;

std::map<std::string, NamedAmounts> read_numa_nodes(const posix::Root& root) {
  std::map<std::string, NamedAmounts> nodes;
  const std::string top = "/sys/devices/system/node";
  for (const std::string& name : posix::list_folder(root.kernel_path(top))) {
    if (!name.starts_with("node")) continue;
    const std::string folder = top + "/" + name;
    const std::string meminfo = root.read_kernel(folder + "/meminfo");
    NamedAmounts& totals = nodes[name.substr(4)];
    totals = host::read_huge_page_sizes(root, folder + "/hugepages");
    totals["memory"] = host::parse_keyed(meminfo, fmt::format("Node {} MemTotal", name.substr(4))).value_or(0) * kKi;
  }
  return nodes;
}

// The kubelet hashes a Go value as go-spew prints it, with 32-bit FNV-1a.
bool sums_to(std::string_view printed, const Json& checksum) {
  std::uint32_t hash = 0x811c9dc5;
  for (const char c : printed) hash = (hash ^ static_cast<unsigned char>(c)) * 0x1000193;
  return checksum == hash;
}

std::string print_go_map(const Json& map) {
  std::vector<std::string> pairs;
  for (auto item = map.begin(); map.is_object() && item != map.end(); ++item) {
    pairs.push_back(item.key() + ":" + (item->is_object() ? print_go_map(*item) : document::text_at(*item, {})));
  }
  return fmt::format("map[{}]", fmt::join(pairs, " "));
}

// Later releases add fields, and so print a checkpoint otherwise.
bool knows_checksums(std::optional<Release> release) { return release && *release < Release{35}; }

bool has_wrong_cpu_checksum(const Checkpoint& cpu, std::optional<Release> release) {
  const Json& checksum = cpu.at({"checksum"});
  if (!knows_checksums(release) || checksum.is_null() || checksum == 0) return false;
  return !sums_to(fmt::format("(*state.CPUManagerCheckpoint){{PolicyName:(string){} DefaultCPUSet:(string){} "
                              "Entries:(map[string]map[string]string){} Checksum:(checksum.Checksum)0}}",
                              document::text_at(cpu.at({"policyName"}), {}),
                              document::text_at(cpu.at({"defaultCpuSet"}), {}), print_go_map(cpu.at({"entries"}))),
                  checksum);
}

bool has_wrong_sum_of_data(const Json& stored, std::string_view checksum_key) {
  const Json& data = document::at(stored, {"data"});
  return data.is_string() && !sums_to("(string)" + data.get<std::string>(), document::at(stored, {checksum_key}));
}

Cause find_damage(const Checkpoint& checkpoint) {
  if (checkpoint.is_damaged()) return "is damaged";
  if (checkpoint.has_wrong_data_checksum) return "has a wrong checksum";
  return std::nullopt;
}

Cause policy_mismatch(const Checkpoint& checkpoint, const std::string& configured) {
  if (checkpoint.at({"policyName"}) == configured) return std::nullopt;
  return fmt::format("was made under the policy {:?}, and the configuration says {:?}",
                     document::text_at(checkpoint.at({"policyName"}), {}), configured);
}

Cause cpu_mismatch(const Checkpoints& all, const StartSettings& start, std::optional<Release> release) {
  if (auto cause = policy_mismatch(all.cpu, start.cpu_manager_policy)) return cause;
  if (has_wrong_cpu_checksum(all.cpu, release)) return "has a wrong checksum";
  if (!start.has_static_cpu_manager()) return std::nullopt;
  const auto shared = host::parse_cpu_set(document::text_at(all.cpu.at({"defaultCpuSet"}), {}));
  auto known = pinned_cpus(all.cpu);
  known.insert(shared.begin(), shared.end());
  if (known.empty()) return std::nullopt;
  const auto reserved = host::parse_cpu_set(start.reserved_cpus);
  for (const auto cpu : reserved) {
    if (shared.contains(cpu) == start.strict_cpu_reservation) return "was made with other reservedSystemCPUs";
  }
  // Under strict-cpu-reservation the reserved CPUs are in no set.
  const bool may_lack_some = start.strict_cpu_reservation && reserved.empty();
  known.insert(reserved.begin(), reserved.end());
  const bool agrees = may_lack_some
                          ? std::includes(all.online_cpus.begin(), all.online_cpus.end(), known.begin(), known.end())
                          : known == all.online_cpus;
  if (agrees) return std::nullopt;
  return fmt::format("knows {} CPUs, which are not the {} that are online", known.size(), all.online_cpus.size());
}

Cause memory_mismatch(const Checkpoints& all, const StartSettings& start) {
  if (auto cause = policy_mismatch(all.memory, start.memory_manager_policy)) return cause;
  const Json& stored = all.memory.at({"machineState"});
  if (!start.static_memory || stored.empty() || all.numa_nodes.empty()) return std::nullopt;
  if (stored.size() != all.numa_nodes.size()) return "was made with another number of NUMA nodes";
  Bytes reserved;
  for (const auto& [node, totals] : all.numa_nodes) {
    reserved += Bytes{document::integer_at(stored, {node, "memoryMap", "memory", "systemReserved"})};
    for (const auto& [resource, total] : totals) {
      const auto then = document::integer_at(stored, {node, "memoryMap", resource, "total"});
      if (then == total) continue;
      return fmt::format("was made with {} bytes of {} on NUMA node {}, which now has {}", then, resource, node, total);
    }
  }
  return reserved == start.static_memory ? Cause() : "was made with another reservedMemory";
}

}  // namespace

const Json& Checkpoint::at(document::Path key) const {
  static const Json kNone;
  return document::at(value ? *value : kNone, key);
}

Checkpoint parse_checkpoint(std::string path, const std::optional<std::string>& text) {
  if (!text) return {std::move(path)};
  Json stored = Json::parse(*text, nullptr, false);
  const bool is_wrapped = !document::at(stored, {"dataChecksum"}).is_null();
  const bool has_wrong_sum = has_wrong_sum_of_data(stored, is_wrapped ? "dataChecksum" : "checksum");
  if (is_wrapped) stored = Json::parse(document::text_at(stored, {"data"}), nullptr, false);
  return {std::move(path), std::move(stored), has_wrong_sum};
}

std::set<std::int64_t> pinned_cpus(const Checkpoint& cpu) {
  std::set<std::int64_t> cpus;
  for (const Json& containers : cpu.at({"entries"})) {
    for (const Json& set : containers) cpus.merge(host::parse_cpu_set(document::text_at(set, {})));
  }
  for (const Json& pod : cpu.at({"podEntries"})) cpus.merge(host::parse_cpu_set(document::text_at(pod, {"cpuSet"})));
  return cpus;
}

Checkpoints read_checkpoints(const posix::Root& root, const std::string& state_folder, const StartSettings& start) {
  const auto read = [&](const std::string& path) {
    return parse_checkpoint(path, posix::read_file(root.locate(path), 4 * posix::kMaxFileBytes));
  };
  Checkpoints all{read(state_folder + "/cpu_manager_state"),
                  read(state_folder + "/memory_manager_state"),
                  read("/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"),
                  read(state_folder + "/allocated_pods_state"),
                  read(state_folder + "/actuated_pods_state"),
                  read(state_folder + "/dra_manager_state")};
  all.online_cpus = host::parse_cpu_set(root.read_kernel("/sys/devices/system/cpu/online"));
  if (start.static_memory) all.numa_nodes = read_numa_nodes(root);
  return all;
}

Findings check_checkpoints(const Checkpoints& all, const StartSettings& start, std::optional<Release> release) {
  Findings findings;
  const auto judge = [&](const Checkpoint& checkpoint, const auto& find_mismatch) {
    if (!checkpoint.value) return;
    Cause cause = find_damage(checkpoint);
    if (!cause) cause = find_mismatch();
    if (!cause) return;
    findings.push_back({Reason::KubeletWouldNotStart,
                        fmt::format("{} {}, which stops a kubelet; put back what was changed, or drain the node and "
                                    "delete that file with the kubelet stopped",
                                    checkpoint.path, *cause)});
  };
  const auto no_mismatch = [] { return Cause(); };
  judge(all.cpu, [&] { return cpu_mismatch(all, start, release); });
  judge(all.memory, [&] { return memory_mismatch(all, start); });
  if (start.gate("InPlacePodVerticalScaling", !release || *release >= Release{33})) {
    judge(all.allocated, no_mismatch);
    judge(all.actuated, no_mismatch);
  }
  if (start.gate("DynamicResourceAllocation", !release || *release >= Release{34})) judge(all.claims, no_mismatch);

  const auto reserved = host::parse_cpu_set(start.reserved_cpus);
  if (!std::includes(all.online_cpus.begin(), all.online_cpus.end(), reserved.begin(), reserved.end())) {
    findings.push_back({Reason::KubeletWouldNotStart,
                        fmt::format("reservedSystemCPUs is {}, and not all of those CPUs are online, which stops a "
                                    "kubelet; bring them back, or change the list",
                                    start.reserved_cpus)});
  }
  return findings;
}

}  // namespace tare::kubelet
