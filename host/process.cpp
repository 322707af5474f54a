#include "host/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <tuple>

#include "host/procfs.h"
#include "posix/file.h"
#include "posix/text.h"

namespace tare::host {
namespace {

// Linux reports times to programs in hundredths of a second on every architecture that Kubernetes supports.
using Ticks = std::chrono::duration<std::int64_t, std::centi>;

bool is_the_machines_own(std::string_view status, std::string_view cgroup) {
  const auto namespaces = status.find("\nNSpid:");
  const std::string_view pids = namespaces == std::string_view::npos ? "" : status.substr(namespaces + 7);
  return parse_keyed(status, "Uid") == 0 && posix::split(pids.substr(0, pids.find('\n')), " \t").size() <= 1 &&
         cgroup.find("kubepods") == std::string_view::npos;
}

// Empty if it has gone. This is asked of every process, so it takes the fewest system calls.
std::string name_of_process(int proc_folder, const std::string& pid) {
  const posix::Descriptor file(::openat(proc_folder, (pid + "/comm").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> name{};
  const auto size = file ? ::read(file.get(), name.data(), name.size()) : 0;
  return size > 0 ? std::string(posix::trim({name.data(), static_cast<std::size_t>(size)})) : "";
}

// Most of a machine's processes are the kernel's own threads, about ten for each CPU.
std::vector<std::string> list_user_processes(const posix::Root& root) {
  const bool sees_kernel =
      process_file(root, "2", "comm") == "kthreadd\n" && process_file(root, "2", "cmdline").empty();
  const std::string children = sees_kernel ? process_file(root, "2", "task/2/children") : "";
  std::vector<std::int64_t> kernel_threads;
  for (const auto child : posix::split(children, " ")) kernel_threads.push_back(posix::to_integer(child).value_or(0));
  std::sort(kernel_threads.begin(), kernel_threads.end());
  std::vector<std::string> pids = posix::list_unsorted(root.kernel_path("/proc"));
  std::erase_if(pids, [&](const std::string& entry) {
    const auto pid = posix::to_integer(entry);
    return !pid || std::binary_search(kernel_threads.begin(), kernel_threads.end(), *pid);
  });
  return pids;
}

}  // namespace

std::string process_file(const posix::Root& root, std::string_view pid, std::string_view name) {
  return posix::try_read_file(root.kernel_path(fmt::format("/proc/{}/{}", pid, name)));
}

std::optional<Process> find_daemon(const posix::Root& root, const std::vector<std::string_view>& names) {
  const auto rank = [&](const Process& process) {
    return std::tuple(std::find(names.begin(), names.end(), process.name), process.id.start_ticks);
  };
  std::optional<Process> best;
  const posix::Descriptor proc_folder(::open(root.kernel_path("/proc").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  for (const std::string& entry : list_user_processes(root)) {
    Process process{.name = name_of_process(proc_folder.get(), entry)};
    if (std::find(names.begin(), names.end(), process.name) == names.end()) continue;
    const auto stat = parse_process_stat(process_file(root, entry, "stat"));
    const std::string cgroup = process_file(root, entry, "cgroup");
    if (!stat || stat->is_zombie || !is_the_machines_own(process_file(root, entry, "status"), cgroup)) continue;
    const std::string command = process_file(root, entry, "cmdline");
    for (const auto word : posix::split(command, {"\0", 1})) process.arguments.emplace_back(word);
    if (process.arguments.empty()) continue;
    process.id = {posix::to_integer(entry).value_or(0), stat->start_ticks};
    process.service = parse_service(cgroup);
    std::error_code hidden;
    process.working_folder = std::filesystem::read_symlink(root.kernel_path("/proc/" + entry + "/cwd"), hidden);
    process.started_at = std::chrono::system_clock::now() - uptime(root) + Ticks(stat->start_ticks);
    if (!best || rank(process) < rank(*best)) best = std::move(process);
  }
  return best;
}

std::map<std::string, std::string> environment_of(const posix::Root& root, ProcessId id) {
  const std::string block = process_file(root, std::to_string(id.pid), "environ");
  std::map<std::string, std::string> variables;
  for (const auto entry : posix::split(block, {"\0", 1})) {
    const auto equals = entry.find('=');
    if (equals != std::string_view::npos) variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  return variables;
}

std::optional<std::chrono::microseconds> cpu_time_of(const posix::Root& root, ProcessId id) {
  const auto stat = parse_process_stat(root.try_read_kernel(fmt::format("/proc/{}/stat", id.pid)));
  if (!stat || stat->is_zombie || stat->start_ticks != id.start_ticks) return std::nullopt;
  return Ticks(stat->cpu_ticks);
}

std::string own_service(const posix::Root& root) { return parse_service(process_file(root, "self", "cgroup")); }

std::string boot_id(const posix::Root& root) {
  return std::string(posix::trim(process_file(root, "sys", "kernel/random/boot_id")));
}

std::chrono::milliseconds uptime(const posix::Root& root) {
  std::string text = root.read_kernel("/proc/uptime");
  text.resize(std::min(text.find(' '), text.size()));
  std::erase(text, '.');
  return Ticks(posix::to_integer(text).value_or(0));
}

}  // namespace tare::host
