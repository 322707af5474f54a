#include "host/kernel_memory.h"

#include <fmt/format.h>

#include <algorithm>

#include "posix/text.h"

namespace tare::host {
namespace {

Bytes sum_of_keys(std::string_view text, std::initializer_list<std::string_view> keys, std::int64_t unit) {
  Bytes sum;
  for (const std::string_view key : keys)
    sum += Bytes{std::min(parse_keyed(text, key).value_or(0), std::int64_t{1} << 46) * unit};
  return sum;
}

}  // namespace

Bytes read_kernel_memory_outside(std::string_view pods, const posix::Root& root, const Cgroups& cgroups,
                                 KernelFiles& files) {
  const auto file = [&](std::string_view cgroup, std::string_view name) {
    return root.kernel_path(fmt::format("{}/{}", cgroups.location("memory", cgroup), name));
  };
  const auto charged = [&](std::string_view cgroup) {
    // Version 1 has only the sum, with the slabs that can be reclaimed.
    return cgroups.is_v2()
               ? sum_of_keys(files.read(file(cgroup, "memory.stat")),
                             {"kernel_stack", "pagetables", "percpu", "sock", "slab_unreclaimable"}, 1)
               : Bytes{posix::to_integer(files.read(file(cgroup, "memory.kmem.usage_in_bytes"))).value_or(0)};
  };
  const Bytes machine = sum_of_keys(files.read(root.kernel_path("/proc/meminfo")),
                                    {"KernelStack", "PageTables", "Percpu", "SUnreclaim"}, kKi);
  const Bytes of_pods = charged(pods);
  const Bytes of_daemons = std::clamp(charged("") - of_pods, Bytes{}, machine);
  // Much is charged to no cgroup. A node in a container, as kind's is, shares that with the rest of the machine.
  const bool is_in_container =
      cgroups.is_v2() ? posix::exists(file("", "memory.current")) : !posix::exists(file("", "release_agent"));
  return is_in_container ? of_daemons : std::max(of_daemons, machine - of_pods);
}

}  // namespace tare::host
