#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "posix/root.h"

namespace tare::host {

/// One run of a program. A PID alone can be used again.
struct ProcessId {
  std::int64_t pid = 0;
  std::int64_t start_ticks = 0;

  bool operator==(const ProcessId&) const = default;
};

struct Process {
  ProcessId id;
  std::string name;
  std::vector<std::string> arguments;
  std::string service;         ///< its systemd unit, if any
  std::string working_folder;  ///< empty without the right to see it
  std::chrono::system_clock::time_point started_at;
};

/// A file of /proc/PID. Empty if the process has gone, or hidepid or a security module hides it.
[[nodiscard]] std::string process_file(const posix::Root& root, std::string_view pid, std::string_view name);

/// The oldest of the machine's own daemons with the first of `names` that any has. A process of another user, or in
/// a container, never counts: it could name itself "kubelet" to choose the files that Tare writes.
[[nodiscard]] std::optional<Process> find_daemon(const posix::Root& root, const std::vector<std::string_view>& names);

/// The variables that it was started with; none without the right to see them.
[[nodiscard]] std::map<std::string, std::string> environment_of(const posix::Root& root, ProcessId id);

/// Absent once the process has ended.
[[nodiscard]] std::optional<std::chrono::microseconds> cpu_time_of(const posix::Root& root, ProcessId id);

/// The systemd service that this process runs in; empty if none.
[[nodiscard]] std::string own_service(const posix::Root& root);

[[nodiscard]] std::string boot_id(const posix::Root& root);

[[nodiscard]] std::chrono::milliseconds uptime(const posix::Root& root);

}  // namespace tare::host
