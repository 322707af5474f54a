#include "kubelet/preflight/host_conditions.h"

#include <fmt/format.h>

#include <algorithm>

#include "document/phrases.h"
#include "posix/file.h"
#include "posix/text.h"

namespace tare::kubelet {
namespace {

constexpr std::array<std::pair<const char*, std::int64_t>, 6> kKernelDefaults{
    {{"vm.overcommit_memory", 1},
     {"vm.panic_on_oom", 0},
     {"kernel.panic", 10},
     {"kernel.panic_on_oops", 1},
     {"kernel.keys.root_maxkeys", 1'000'000},
     {"kernel.keys.root_maxbytes", 25'000'000}}};

std::string cgroup_root_path(const host::Cgroups& cgroups, const StartSettings& start) {
  if (runs_under_systemd(cgroups, start)) return host::slice_path(start.cgroup_root);
  return fmt::format("{}", fmt::join(posix::split(start.cgroup_root, "/"), "/"));
}

std::string next_host_name(const KubeletState& state) {
  const Installation& installation = state.installation;
  if (!installation.process || installation.is_self_contained()) return "";
  if (flag_value(installation.flags, "hostname-override") > "") {
    const std::string next = node_name_for(installation.flags, state.root());
    return next == installation.node_name ? "" : next;
  }
  // From a container only /etc/hostname shows, and that need not ever have been the live name.
  const bool is_known = state.root().is_own() ||
                        posix::modified_at(state.root().locate("/etc/hostname")) > installation.process->started_at;
  return is_known ? node_name_for(installation.flags, state.root()) : "";
}

}  // namespace

bool runs_under_systemd(const host::Cgroups& cgroups, const StartSettings& start) {
  const auto pods = cgroups.pods();
  return pods ? pods->ends_with(".slice") : start.uses_systemd_cgroups;
}

std::string reserved_cgroup_path(const host::Cgroups& cgroups, const StartSettings& start, const std::string& name) {
  const auto parts = posix::split(name, "/");
  if (parts.empty() || !runs_under_systemd(cgroups, start)) return fmt::format("{}", fmt::join(parts, "/"));
  std::string last(parts.back());
  if (last.ends_with(".slice")) last.resize(last.size() - 6);
  std::replace(last.begin(), last.end(), '-', '/');  // the slice a-b.slice lies in a.slice
  return host::slice_path(last);
}

HostConditions read_host_conditions(const KubeletState& state, const host::Cgroups& cgroups) {
  const posix::Root& root = state.root();
  const StartSettings& start = state.configured.start;
  HostConditions host{.has_cgroup_v1 = cgroups.has_v1("memory"),
                      .host_name = next_host_name(state),
                      .has_apparmor = root.read_kernel("/sys/module/apparmor/parameters/enabled").starts_with('Y'),
                      .has_nvidia_gpu = posix::exists(root.kernel_path("/proc/driver/nvidia")) ||
                                        state.original_files.widest().exists("/dev/nvidiactl")};

  const std::string swaps = root.read_kernel("/proc/swaps");
  for (const auto line : posix::split(posix::trim(swaps), "\n")) {
    if (!line.starts_with("Filename")) host.swap_devices.emplace_back(line.substr(0, line.find_first_of(" \t")));
  }
  for (const auto& [name, wanted] : kKernelDefaults) {
    if (!start.protect_kernel_defaults) break;
    std::string path = fmt::format("/proc/sys/{}", name);
    std::replace(path.begin(), path.end(), '.', '/');
    if (const auto value = posix::to_integer(root.read_kernel(path))) host.sysctls[name] = *value;
  }

  std::vector<std::string> needed{cgroup_root_path(cgroups, start)};
  for (const std::string& name : start.reserved_cgroups) needed.push_back(reserved_cgroup_path(cgroups, start, name));
  for (const std::string& path : needed) {
    if (!path.empty()) host.missing_controllers[path] = cgroups.missing_controllers(path);
  }
  const std::array vital{"cpu", "cpuacct", "cpuset", "memory"};
  std::vector<std::string> unmounted;
  std::copy_if(vital.begin(), vital.end(), std::back_inserter(unmounted),
               [&](const char* controller) { return !cgroups.has_v1(controller); });
  if (unmounted.size() < vital.size()) host.missing_controllers[""] = std::move(unmounted);
  return host;
}

Findings check_host_conditions(const HostConditions& host, const StartSettings& start,
                               const std::optional<OwnNode>& node, std::optional<Release> assumed) {
  Findings findings;
  const auto stops = [&](const std::string& cause, std::string_view way_out) {
    findings.push_back(stops_kubelet(cause, way_out));
  };
  if (start.fail_swap_on && !host.swap_devices.empty()) {
    stops(fmt::format("swap is on ({})", first_few(host.swap_devices)), "run `swapoff -a`, or set failSwapOn: false");
  }
  if (host.has_cgroup_v1 && start.fail_cgroup_v1.value_or(assumed >= Release{35})) {
    stops("the node has cgroup v1, and failCgroupV1 is true, as it is by default from 1.35",
          "set failCgroupV1: false, or boot with cgroup v2");
  }
  for (const auto& [name, wanted] : kKernelDefaults) {
    const auto found = host.sysctls.find(name);
    if (!start.protect_kernel_defaults || found == host.sysctls.end() || found->second == wanted) continue;
    stops(fmt::format("{} is {} under protectKernelDefaults", name, found->second),
          fmt::format("run `sysctl -w {}={}`", name, wanted));
  }
  for (const auto& [path, controllers] : host.missing_controllers) {
    if (controllers.empty()) continue;
    stops(fmt::format("the cgroup /{} is missing for {}", path, fmt::join(controllers, ", ")),
          path.empty() ? "mount those controllers" : "create it");
  }
  const auto registered = node ? node->labels.find("kubernetes.io/hostname") : std::nullopt;
  if (registered && !host.host_name.empty() && host.host_name != *registered && host.host_name != node->name) {
    findings.push_back({Reason::KubeletWouldNotStart,
                        fmt::format("the host name is now {}, so a new kubelet would not be the Node {} and would stop "
                                    "its pods; put the name back, or give the kubelet --hostname-override",
                                    host.host_name, node->name)});
  }
  return findings;
}

}  // namespace tare::kubelet
