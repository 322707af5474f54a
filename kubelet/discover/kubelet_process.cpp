#include "kubelet/discover/kubelet_process.h"

#include <filesystem>

#include "kubelet/discover/flags.h"

namespace tare::kubelet {
namespace {

// systemd gives each run of a unit an ID. The process has it in its environment, and a link in /run names its unit.
std::optional<std::string> unit_of_invocation(const posix::Root& node, const std::string& id) {
  constexpr std::string_view kFolder = "/run/systemd/units";
  constexpr std::string_view kPrefix = "invocation:";
  const std::string located = node.locate(kFolder);
  for (const std::string& entry : node.list(kFolder)) {
    if (!entry.starts_with(kPrefix) || !entry.ends_with(".service")) continue;
    std::error_code gone;
    if (std::filesystem::read_symlink(located + "/" + entry, gone) == id) return entry.substr(kPrefix.size());
  }
  return std::nullopt;
}

// Without the right to read the environment: it is in no session or container, and has the unit's command line.
bool looks_started_by(const Files& files, const host::Process& process, const std::string& name) {
  const std::string cgroup = host::process_file(files.root(), std::to_string(process.id.pid), "cgroup");
  if (cgroup.find(".scope") != std::string::npos || cgroup.find("/user.slice") != std::string::npos) return false;
  const auto unit = read_unit(files, name);
  if (!unit || process.name != "kubelet") return false;
  return flag_differences(parse_flags(command_of("kubelet", *unit)), parse_flags(process.arguments, "")).empty();
}

std::string starting_unit(const Files& files, const host::Process& process) {
  const auto environment = host::environment_of(files.root(), process.id);
  const auto id = environment.find("INVOCATION_ID");
  if (id != environment.end()) {
    if (auto unit = unit_of_invocation(files.widest(), id->second)) return std::move(*unit);
  }
  const bool may_have_moved = process.service.empty() && (environment.empty() || id != environment.end());
  return may_have_moved && looks_started_by(files, process, "kubelet.service") ? "kubelet.service" : process.service;
}

}  // namespace

std::optional<host::Process> find_kubelet_process(const posix::Root& root) {
  auto process = host::find_daemon(root, {"kubelet", "k3s-server", "k3s-agent", "kubelite"});
  if (process) process->service = starting_unit(Files(root), *process);
  return process;
}

}  // namespace tare::kubelet
