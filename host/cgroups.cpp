#include "host/cgroups.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "posix/file.h"
#include "posix/text.h"

namespace tare::host {
namespace {

std::vector<std::string> subfolders(const std::string& path) {
  std::vector<std::string> names;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(path, gone), end; !gone && entry != end; entry.increment(gone)) {
    if (std::error_code ignored; entry->is_directory(ignored)) names.push_back(entry->path().filename());
  }
  return names;
}

// "<id>", "crio-<id>" or "<runtime>-<id>.scope"; not CRI-O's monitor of the same ID.
std::optional<std::string> container_id(std::string_view name) {
  if (name.starts_with("crio-conmon")) return std::nullopt;
  if (name.ends_with(".scope")) name.remove_suffix(6);
  name.remove_prefix(name.find_last_of("-:") + 1);
  if (name.size() != 64 || name.find_first_not_of("0123456789abcdef") != std::string_view::npos) return std::nullopt;
  return std::string(name);
}

void collect_containers(const std::string& folder, int levels, std::map<std::string, std::string>& found) {
  for (const std::string& name : subfolders(folder)) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (const auto id = container_id(name)) {
      found[*id] = path;
    } else if (levels > 1) {
      collect_containers(path, levels - 1, found);
    }
  }
}

// A service, a session or a container may hold the pods of another node, as kind's do.
void collect_pod_parents(const std::string& top, const std::string& path, int levels, std::vector<std::string>& found) {
  for (const std::string& name : subfolders(top + path)) {
    if (name == "kubepods" || name.ends_with("-kubepods.slice")) {
      found.push_back(path + name);
    } else if (levels > 1 && !name.ends_with(".service") && !name.ends_with(".scope") && name != "user.slice" &&
               name != "kubepods.slice" && !container_id(name)) {
      collect_pod_parents(top, path + name + "/", levels - 1, found);
    }
  }
}

void collect_services(const std::string& top, const std::string& parent, std::string_view pods,
                      std::vector<std::string>& found) {
  constexpr std::size_t kMostServices = 512;
  for (const std::string& name : subfolders(top + parent)) {
    const std::string path = parent + name;
    if (path == pods || found.size() == kMostServices) continue;
    const bool holds_pods = pods.starts_with(path + "/");
    const bool holds_units = name.ends_with(".slice") && name != "user.slice";
    if (holds_pods || holds_units) {
      collect_services(top, path + "/", pods, found);
    } else {
      found.push_back(path);
    }
  }
}

// The cgroup tree is among the first mounts, of what may be thousands.
bool has_hugetlb_accounting(const posix::Root& root) {
  std::ifstream mounts(root.kernel_path("/proc/1/mounts"));
  for (std::string line; std::getline(mounts, line);) {
    if (line.find(" cgroup2 ") != std::string::npos) return line.find("memory_hugetlb_accounting") != std::string::npos;
  }
  return false;
}

}  // namespace

std::string slice_path(std::string name) {
  std::replace(name.begin(), name.end(), '-', '_');
  const auto parts = posix::split(name, "/");
  std::vector<std::string> slices;
  for (auto last = parts.begin(); last != parts.end(); ++last) {
    slices.push_back(fmt::format("{}.slice", fmt::join(parts.begin(), last + 1, "-")));
  }
  return fmt::format("{}", fmt::join(slices, "/"));
}

std::vector<std::int64_t> read_processes(const std::string& folder) {
  std::string list = posix::try_read_file(folder + "/cgroup.procs");
  if (list.empty()) {  // crun keeps a container's processes one level down
    for (const std::string& name : subfolders(folder))
      list += posix::try_read_file(fmt::format("{}/{}/cgroup.procs", folder, name));
  }
  std::vector<std::int64_t> pids;
  for (const auto line : posix::split(list, "\n")) {
    if (const auto pid = posix::to_integer(line).value_or(0); pid > 0) pids.push_back(pid);
  }
  return pids;
}

Cgroups::Cgroups(posix::Root root)
    : root_(std::move(root)), v2_(posix::exists(root_.kernel_path("/sys/fs/cgroup/cgroup.controllers"))) {}

Cgroups::Cgroups(posix::Root root, std::string cgroup_root) : Cgroups(std::move(root)) {
  cgroup_root_ = std::move(cgroup_root);
}

// systemd leaves an empty folder where it could not mount a controller.
bool Cgroups::has_v1(std::string_view controller) const {
  const std::string top = folder(controller, "");
  return !v2_ && (posix::exists(top + "tasks") || !posix::list_folder(top).empty());
}

std::string Cgroups::location(std::string_view controller, std::string_view path) const {
  return v2_ ? fmt::format("/sys/fs/cgroup/{}", path) : fmt::format("/sys/fs/cgroup/{}/{}", controller, path);
}

std::string Cgroups::folder(std::string_view controller, std::string_view path) const {
  return root_.kernel_path(location(controller, path));
}

std::string Cgroups::read(std::string_view controller, std::string_view path, std::string_view name) const {
  return root_.try_read_kernel(fmt::format("{}/{}", location(controller, path), name));
}

std::vector<std::string> Cgroups::pods_below(std::string_view cgroup_root) const {
  const std::string name = fmt::format("{}/kubepods", cgroup_root);
  std::vector<std::string> paths{slice_path(name), fmt::format("{}", fmt::join(posix::split(name, "/"), "/"))};
  std::erase_if(paths, [&](const std::string& path) { return !posix::is_folder(folder("memory", path)); });
  return paths;
}

bool Cgroups::is_unused(std::string_view path) const {
  return posix::to_integer(read("pids", path, "pids.current")) == 0;
}

// A kubelet with another root or driver leaves its empty cgroup behind, so one that is in use goes first.
std::optional<std::string> Cgroups::pods() const {
  constexpr int kLevels = 5;
  if (pods_ && posix::is_folder(folder("memory", *pods_)) && (cgroup_root_ || !is_unused(*pods_))) return pods_;
  const auto is_used = [&](const std::string& path) { return !is_unused(path); };
  std::vector<std::string> found = pods_below(cgroup_root_.value_or(""));
  if (cgroup_root_ && found.size() == 1) return pods_ = found[0];
  if (found.empty() || (!cgroup_root_ && std::none_of(found.begin(), found.end(), is_used))) {
    for (std::string& path : pods_below("kubelet")) found.push_back(std::move(path));
    if (pods_ && posix::is_folder(folder("memory", *pods_))) found.push_back(*pods_);
    const auto now = std::chrono::steady_clock::now();
    if (now >= next_search_ && std::none_of(found.begin(), found.end(), is_used)) {
      next_search_ = now + std::chrono::seconds(30);
      collect_pod_parents(folder("memory", ""), "", kLevels, found);
    }
  }
  const auto used = std::find_if(found.begin(), found.end(), is_used);
  pods_.reset();
  if (!found.empty()) pods_ = used != found.end() ? *used : found[0];
  return pods_;
}

std::optional<std::string> Cgroups::service(std::string_view unit) const {
  for (const std::string& slice : subfolders(folder("memory", ""))) {
    const std::string path = fmt::format("{}/{}", slice, unit);
    if (posix::is_folder(folder("memory", path))) return path;
  }
  return std::nullopt;
}

std::vector<std::string> Cgroups::services(std::string_view pods) const {
  std::vector<std::string> found;
  collect_services(folder("memory", ""), "", pods, found);
  return found;
}

// The same few cgroups are read at every sample.
Cgroups::UsageFiles& Cgroups::usage_files(std::string_view path) const {
  if (const auto known = usage_files_.find(path); known != usage_files_.end()) return known->second;
  UsageFiles files{location("memory", path) + "/memory.stat", location("cpuacct", path) + "/cpuacct.usage",
                   location("unified", path) + "/cpu.stat", location("pids", path) + "/pids.current"};
  return usage_files_.emplace(path, std::move(files)).first->second;
}

// On v1, systemd gives a service no cpuacct cgroup unless asked, but its hybrid tree counts CPU as v2 does. The two
// counters differ, so the second is kept to for as long as it serves.
std::optional<std::chrono::microseconds> Cgroups::cpu_time(UsageFiles& files) const {
  if (!v2_ && !files.lacks_cpuacct) {
    const auto nanoseconds = posix::to_integer(root_.try_read_kernel(files.cpuacct_usage));
    if (nanoseconds) return std::chrono::microseconds(*nanoseconds / 1000);
  }
  const auto microseconds = parse_keyed(root_.try_read_kernel(files.cpu_stat), "usage_usec");
  files.lacks_cpuacct = microseconds.has_value();
  return microseconds ? std::optional(std::chrono::microseconds(*microseconds)) : std::nullopt;
}

Usage Cgroups::usage(std::string_view path) const {
  UsageFiles& files = usage_files(path);
  const std::string stat = root_.try_read_kernel(files.memory_stat);
  Usage usage{.memory = parse_memory_stat(stat),
              .cpu = cpu_time(files),
              .major_faults = parse_keyed(stat, v2_ ? "pgmajfault" : "total_pgmajfault")};
  auto tasks = posix::to_integer(root_.try_read_kernel(files.pids_current));
  if (!tasks && path.empty()) {  // the very top has no count of its own
    const std::string load = root_.try_read_kernel("/proc/loadavg");
    if (const auto fields = posix::split(load, " /"); fields.size() > 4) tasks = posix::to_integer(fields[4]);
  }
  if (tasks) usage.tasks = Pids{*tasks};
  return usage;
}

Charge Cgroups::charged(std::string_view path) const {
  const Usage found = usage(path);
  if (!found.memory) return {.tasks = found.tasks};
  const auto total = posix::to_integer(read("memory", path, v2_ ? "memory.current" : "memory.usage_in_bytes"));
  const Bytes huge_pages = charged_huge_pages(path);
  const Bytes kernel = Bytes{total.value_or(0)} - found.memory->held() - found.memory->cache - huge_pages;
  return {found.memory->working_set() + std::max(kernel, Bytes{}), found.tasks, huge_pages};
}

// They are in memory.current under a mount option that systemd sets from 259. Linux lists them in memory.stat
// from 6.13.
Bytes Cgroups::charged_huge_pages(std::string_view path) const {
  if (!v2_) return {};
  if (const auto listed = parse_keyed(read("memory", path, "memory.stat"), "hugetlb")) return Bytes{*listed};
  Bytes in_use;
  for (const std::string& name : posix::list_folder(folder("hugetlb", path))) {
    const bool is_use = name.starts_with("hugetlb.") && name.ends_with("B.current");  // not hugetlb.2MB.rsvd.current
    if (is_use) in_use += Bytes{posix::to_integer(read("hugetlb", path, name)).value_or(0)};
  }
  return in_use > Bytes{} && has_hugetlb_accounting(root_) ? in_use : Bytes{};
}

std::vector<std::string> Cgroups::missing_controllers(std::string_view path) const {
  const auto has = [&](std::string_view cgroup, std::string_view controller) {
    if (!v2_) return cgroup.empty() ? has_v1(controller) : posix::is_folder(folder(controller, cgroup));
    const std::string list = posix::read_file(folder("", cgroup) + "/cgroup.controllers").value_or("");
    const auto names = posix::split(list, " \n");
    return std::find(names.begin(), names.end(), controller) != names.end();
  };
  std::vector<std::string> missing;
  for (const char* controller : {"cpu", "cpuacct", "cpuset", "memory", "pids", "hugetlb", "systemd"}) {
    if (has("", controller) && !has(path, controller)) missing.emplace_back(controller);
  }
  return missing;
}

std::optional<Pids> Cgroups::pid_limit(std::string_view path) const {
  const auto limit = posix::to_integer(read("pids", path, "pids.max"));
  return limit ? std::optional(Pids{*limit}) : std::nullopt;
}

std::optional<std::chrono::microseconds> Cgroups::memory_stall() const {
  const auto stall = parse_stall(root_.try_read_kernel("/proc/pressure/memory"));
  return stall ? std::optional(std::chrono::microseconds(*stall)) : std::nullopt;
}

std::optional<std::chrono::microseconds> Cgroups::full_memory_stall(std::string_view path) const {
  const auto stall = parse_stall(read("unified", path, "memory.pressure"), "full");
  return stall ? std::optional(std::chrono::microseconds(*stall)) : std::nullopt;
}

std::map<std::string, std::string> Cgroups::containers() const {
  constexpr int kQosPodContainer = 3;
  std::map<std::string, std::string> found;
  if (const auto top = pods()) collect_containers(folder("memory", *top), kQosPodContainer, found);
  return found;
}

Usage outside(const Usage& machine, const Usage& pods) {
  const auto less = [](auto a, auto b) { return std::max(a - b, decltype(a){}); };
  Usage rest;
  if (machine.memory && pods.memory) {
    const MemoryUse& a = *machine.memory;
    const MemoryUse& b = *pods.memory;
    // The line between mapped and cache is an estimate on each side, and only their sum is exact.
    const Bytes files = less(a.mapped + a.cache, b.mapped + b.cache);
    const Bytes mapped = std::min(less(a.mapped, b.mapped), files);
    rest.memory = {less(a.anon, b.anon),
                   mapped,
                   less(a.shmem, b.shmem),
                   files - mapped,
                   less(a.inactive_file, b.inactive_file),
                   less(a.file_mapped, b.file_mapped)};
  }
  if (machine.cpu && pods.cpu) rest.cpu = less(*machine.cpu, *pods.cpu);
  if (machine.tasks && pods.tasks) rest.tasks = less(*machine.tasks, *pods.tasks);
  if (machine.major_faults && pods.major_faults) rest.major_faults = less(*machine.major_faults, *pods.major_faults);
  return rest;
}

Usage outside(const Usage& pods_before, const Usage& machine, const Usage& pods_after) {
  return outside(machine, pods_after.memory_needed() > pods_before.memory_needed() ? pods_after : pods_before);
}

}  // namespace tare::host
