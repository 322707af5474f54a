#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/procfs.h"
#include "posix/root.h"

namespace tare::host {

/// What a group of processes uses. A part that the kernel does not account is absent.
struct Usage {
  std::optional<MemoryUse> memory;
  std::optional<std::chrono::microseconds> cpu;
  std::optional<Pids> tasks;
  std::optional<std::int64_t> major_faults;

  [[nodiscard]] Bytes memory_needed() const { return memory ? memory->needed() : Bytes(); }
};

/// What counts against a cgroup's limits.
struct Charge {
  std::optional<Bytes> memory;  ///< the working set, and the kernel's memory on the group's behalf
  std::optional<Pids> tasks;
  Bytes huge_pages;  ///< beside `memory`, where the kernel counts them against the memory limit
};

/// The machine's cgroup tree, v1 or v2, under either driver. Paths are relative to its top, which is "".
class Cgroups {
 public:
  explicit Cgroups(posix::Root root);
  /// With the kubelet's cgroupRoot, which spares the search for the pods and tells theirs from an earlier kubelet's.
  Cgroups(posix::Root root, std::string cgroup_root);

  [[nodiscard]] bool is_v2() const { return v2_; }
  /// Whether that controller of cgroup v1 is mounted.
  [[nodiscard]] bool has_v1(std::string_view controller) const;
  /// Where a cgroup's files of one controller are, as the machine sees it.
  [[nodiscard]] std::string location(std::string_view controller, std::string_view path) const;
  /// One of those files. Empty after any failure.
  [[nodiscard]] std::string read(std::string_view controller, std::string_view path, std::string_view name) const;
  /// The controllers that the top of the tree has, of those that a kubelet uses, and that `path` lacks.
  [[nodiscard]] std::vector<std::string> missing_controllers(std::string_view path) const;

  /// The parent of every pod, under whichever cgroupRoot; absent until a kubelet has run.
  [[nodiscard]] std::optional<std::string> pods() const;
  /// The cgroup of a systemd service.
  [[nodiscard]] std::optional<std::string> service(std::string_view unit) const;
  /// The cgroups outside `pods` that do not overlap: the units in systemd's slices, user.slice as a whole, and any
  /// other at the top. A few hundred at most.
  [[nodiscard]] std::vector<std::string> services(std::string_view pods) const;

  [[nodiscard]] Usage usage(std::string_view path) const;
  [[nodiscard]] Charge charged(std::string_view path) const;
  /// Absent if there is none, or it cannot be read.
  [[nodiscard]] std::optional<Pids> pid_limit(std::string_view path) const;
  /// The time for which some task waited for memory, where the kernel has PSI.
  [[nodiscard]] std::optional<std::chrono::microseconds> memory_stall() const;
  /// The time for which all of a cgroup's tasks that had work waited for memory. On v1 it needs systemd's hybrid tree.
  [[nodiscard]] std::optional<std::chrono::microseconds> full_memory_stall(std::string_view path) const;

  /// Each container's ID and the folder of its memory cgroup.
  [[nodiscard]] std::map<std::string, std::string> containers() const;

 private:
  struct UsageFiles {
    std::string memory_stat;
    std::string cpuacct_usage;
    std::string cpu_stat;
    std::string pids_current;
    bool lacks_cpuacct = false;
  };

  [[nodiscard]] std::string folder(std::string_view controller, std::string_view path) const;
  [[nodiscard]] std::vector<std::string> pods_below(std::string_view cgroup_root) const;
  [[nodiscard]] UsageFiles& usage_files(std::string_view path) const;
  [[nodiscard]] std::optional<std::chrono::microseconds> cpu_time(UsageFiles& files) const;
  [[nodiscard]] Bytes charged_huge_pages(std::string_view path) const;
  [[nodiscard]] bool is_unused(std::string_view path) const;

  mutable std::map<std::string, UsageFiles, std::less<>> usage_files_;
  posix::Root root_;
  bool v2_;
  std::optional<std::string> cgroup_root_;
  mutable std::optional<std::string> pods_;
  mutable std::chrono::steady_clock::time_point next_search_;
};

/// The processes of the cgroup at `folder`, or else of those just below it. None once it has gone.
[[nodiscard]] std::vector<std::int64_t> read_processes(const std::string& folder);

/// The path of the kubelet's cgroup "/a/b-c" under the systemd driver: a.slice/a-b_c.slice.
[[nodiscard]] std::string slice_path(std::string name);

/// Everything in `machine` that is not in `pods`.
[[nodiscard]] Usage outside(const Usage& machine, const Usage& pods);

/// The same, with the pods read before the machine and after it. Memory that a pod took or freed in between is the
/// pods'.
[[nodiscard]] Usage outside(const Usage& pods_before, const Usage& machine, const Usage& pods_after);

}  // namespace tare::host
