#include "host/kernel_memory.h"

#include <fmt/format.h>

#include <algorithm>

#include "posix/file.h"
#include "posix/text.h"
#include "reservation/free_reserve.h"

namespace tare::host {
namespace {

Bytes sum_of_keys(std::string_view text, std::initializer_list<std::string_view> keys, std::int64_t unit) {
  Bytes sum;
  for (const std::string_view key : keys)
    sum += Bytes{std::min(parse_keyed(text, key).value_or(0), std::int64_t{1} << 46) * unit};
  return sum;
}

/// The kernel's memory that is charged to a cgroup and cannot be reclaimed.
struct KernelCharge {
  Bytes in_meminfo;  ///< of the kinds that /proc/meminfo lists too
  Bytes buffers;     ///< of sockets and pipes, which it does not
};

// Linux has the sum "kernel" from 5.18. Without it, only the buffers of TCP and UDP are known.
KernelCharge parse_kernel_charge(std::string_view stat) {
  const Bytes listed = sum_of_keys(stat, {"kernel_stack", "pagetables", "percpu", "slab_unreclaimable"}, 1);
  const Bytes unlisted = sum_of_keys(stat, {"kernel"}, 1) - listed - sum_of_keys(stat, {"slab_reclaimable"}, 1);
  return {listed, sum_of_keys(stat, {"sock"}, 1) + std::max(unlisted, Bytes{})};
}

reservation::Watermarks read_watermarks(const posix::Root& root) {
  const auto setting = [&](std::string_view name) {
    const std::string text = root.try_read_kernel(fmt::format("/proc/sys/vm/{}", name));
    return std::clamp<std::int64_t>(posix::to_integer(text).value_or(0), 0, std::int64_t{1} << 31);
  };
  return {{setting("min_free_kbytes") * kKi}, setting("watermark_scale_factor")};
}

}  // namespace

Bytes read_kernel_memory_outside(std::string_view pods, const posix::Root& root, const Cgroups& cgroups) {
  const auto charged = [&](std::string_view cgroup) -> KernelCharge {
    if (cgroups.is_v2()) return parse_kernel_charge(cgroups.read("memory", cgroup, "memory.stat"));
    // Version 1 has only the sum, with the slabs that can be reclaimed.
    return {{posix::to_integer(cgroups.read("memory", cgroup, "memory.kmem.usage_in_bytes")).value_or(0)}};
  };
  const std::string meminfo = root.try_read_kernel("/proc/meminfo");
  const Bytes machine = sum_of_keys(meminfo, {"KernelStack", "PageTables", "Percpu", "SUnreclaim"}, kKi);
  const KernelCharge of_pods = charged(pods);
  const KernelCharge of_all = charged("");
  const Bytes of_daemons = std::clamp(of_all.in_meminfo - of_pods.in_meminfo, Bytes{}, machine);
  const Bytes buffers = std::max(of_all.buffers - of_pods.buffers, Bytes{});
  // Much is charged to no cgroup. A node in a container, as kind's is, shares that with the rest of the machine.
  const std::string top = root.kernel_path(cgroups.location("memory", ""));
  const bool is_in_container =
      cgroups.is_v2() ? posix::exists(top + "memory.current") : !posix::exists(top + "release_agent");
  if (is_in_container) return buffers + of_daemons;
  const Bytes free_reserve = reservation::free_reserve(sum_of_keys(meminfo, {"MemTotal"}, kKi), read_watermarks(root));
  return buffers + std::max(of_daemons, machine - of_pods.in_meminfo) + free_reserve;
}

}  // namespace tare::host
