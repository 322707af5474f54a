#include "host/totals.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "host/disk.h"
#include "host/procfs.h"
#include "posix/file.h"
#include "posix/text.h"
#include "reservation/quantity.h"

namespace tare::host {
namespace {

std::int64_t needed(std::optional<std::int64_t> value, std::int64_t unit, const std::string& path,
                    std::string_view what) {
  if (value && *value > 0 && *value <= reservation::kMaxAmount / unit) return *value * unit;
  throw std::invalid_argument(
      fmt::format("{}: cannot read {}; mount it, or describe the machine with --cpus and --memory", path, what));
}

std::optional<std::int64_t> read_pid_capacity(const posix::Root& root) {
  const auto pids = posix::to_integer(root.read_kernel("/proc/sys/kernel/pid_max"));
  const auto threads = posix::to_integer(root.read_kernel("/proc/sys/kernel/threads-max"));
  if (pids && threads) return std::min(*pids, *threads);
  return pids ? pids : threads;
}

}  // namespace

reservation::Machine read_totals(const posix::Root& root, std::string_view kubelet_folder) {
  constexpr std::string_view kOnline = "/sys/devices/system/cpu/online";
  constexpr std::string_view kMeminfo = "/proc/meminfo";
  reservation::Machine machine;
  machine.capacity[Resource::Cpu] =
      needed(parse_cpu_list(root.read_kernel(kOnline)), 1000, root.kernel_path(kOnline), "the online CPUs");
  machine.capacity[Resource::Memory] =
      needed(parse_keyed(root.read_kernel(kMeminfo), "MemTotal"), kKi, root.kernel_path(kMeminfo), "MemTotal");
  machine.capacity[Resource::Pid] = read_pid_capacity(root);
  if (const auto bytes = read_disk(root, kubelet_folder).bytes.total; bytes > 0)
    machine.capacity[Resource::Storage] = bytes;
  for (const auto& [name, bytes] : read_huge_page_sizes(root)) {
    machine.huge_pages += Bytes{bytes};
  }
  return machine;
}

std::map<std::string, std::int64_t> read_huge_page_sizes(const posix::Root& root, std::string_view folder) {
  std::map<std::string, std::int64_t> totals;
  for (const std::string& name : posix::list_folder(root.kernel_path(folder))) {
    const auto words = posix::split(name, "-k");  // hugepages-2048kB
    const auto size = (words.size() > 1 ? posix::to_integer(words[1]).value_or(0) : 0) * kKi;
    const auto count = posix::to_integer(root.read_kernel(fmt::format("{}/{}/nr_hugepages", folder, name)));
    totals["hugepages-" + reservation::format_amount(Resource::Memory, size)] = size * count.value_or(0);
  }
  return totals;
}

}  // namespace tare::host
