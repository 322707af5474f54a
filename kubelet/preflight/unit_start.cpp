#include "kubelet/preflight/unit_start.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "host/cgroups.h"
#include "kubelet/preflight/unit_conditions.h"

namespace tare::kubelet {
namespace {

constexpr std::array kProgramFolders{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"};

template <std::size_t N>
bool has_type_among(std::string_view name, const std::array<std::string_view, N>& types) {
  return std::any_of(types.begin(), types.end(), [&](std::string_view type) { return name.ends_with(type); });
}

// Mounts, devices and slices can do without one. systemd ignores a name with no type.
bool needs_unit_file(std::string_view name) {
  return has_type_among(name, std::to_array<std::string_view>({".service", ".socket", ".target", ".timer", ".path"}));
}

bool can_fail(std::string_view name) {
  return has_type_among(name, std::to_array<std::string_view>({".service", ".socket", ".mount", ".swap"}));
}

// systemd keeps this link from a unit's first process until the unit is inactive or has failed.
bool has_invocation(const posix::Root& node, const std::string& name) {
  std::error_code absent;
  return std::filesystem::is_symlink(fmt::format("{}/invocation:{}", node.locate("/run/systemd/units"), name), absent);
}

std::optional<std::string> fault_of(const NeededPath& needed, const Files& files) {
  const posix::Root& node = files.widest();
  if (!needed.path.starts_with('/')) {
    const auto has_it = [&](const char* folder) {
      return is_executable(node, fmt::format("{}/{}", folder, needed.path));
    };
    const bool is_missing = files.sees_all() && std::none_of(kProgramFolders.begin(), kProgramFolders.end(), has_it);
    return is_missing ? std::optional("is missing") : std::nullopt;
  }
  if (!files.sees(needed.path)) return std::nullopt;
  if (!node.exists(needed.path)) return "is missing";
  return needed.is_program && !is_executable(node, needed.path) ? std::optional("is not executable") : std::nullopt;
}

class UnitStartReader {
 public:
  explicit UnitStartReader(const KubeletState& state)
      : files_(state.original_files), installation_(state.installation), name_(installation_.unit) {}

  UnitStart read() {
    const auto& unit = installation_.service;
    if (!unit) {
      if (files_.sees_all() && !name_.empty())
        stops(fmt::format("the unit, {}, has no unit file", name_), "restore it");
    } else if (unit->is_masked || unit->command.empty()) {
      stops(fmt::format("the unit, {}, is masked or has no ExecStart", unit->files.at(0)), "restore it");
    } else {
      check_own_section(unit->section);
      check_paths(name_, *unit);
      check_requirements(*unit);
      check_kill_mode(*unit);
    }
    return std::move(start_);
  }

 private:
  void stops(const std::string& cause, std::string_view way_out) {
    start_.findings.push_back(stops_kubelet(cause, way_out));
  }

  void refuses(const std::string& cause, std::string_view way_out) {
    start_.findings.push_back(
        {Reason::KubeletWouldNotStart, fmt::format("{}, so systemd would refuse the restart; {}", cause, way_out)});
  }

  void check_own_section(const UnitSection& section) {
    for (const std::string& directive : section.refusals) {
      refuses(fmt::format("{} has {}=yes", name_, directive), "take that out of the unit");
    }
    check_conditions(name_, section.conditions);
    check_conditions(name_, section.assertions);
  }

  void check_conditions(const std::string& name, const std::vector<UnitCondition>& conditions) {
    if (const auto unmet = find_unmet(conditions, files_)) {
      stops(fmt::format("{} of {} is not met", *unmet, name), "make it hold again, or take it out of the unit");
    }
  }

  void check_paths(const std::string& name, const Unit& unit) {
    for (const NeededPath& needed : unit.needed) {
      if (const auto fault = fault_of(needed, files_)) {
        stops(fmt::format("a path that {} needs, {}, {}", name, needed.path, *fault), "restore it");
      }
    }
  }

  // Every unit that is required, however indirectly and even if it runs, must be one that systemd can load.
  std::optional<Unit> load_required(const std::string& name, const std::string& required_by) {
    auto unit = read_unit(files_, name, {.with_defaults = false, .with_environment_files = false});
    if (!visited_.insert(name).second) return unit;
    if (unit && unit->is_masked) {
      refuses(fmt::format("{} requires {}, which is masked", required_by, name), "unmask it");
    } else if (!unit && needs_unit_file(name) && files_.sees_all()) {
      refuses(fmt::format("{} requires {}, which has no unit file", required_by, name),
              "restore it, or take it out of the unit");
    } else if (unit) {
      for (const std::string& further : unit->section.required) {
        if (!visited_.contains(further)) load_required(further, name);
      }
    }
    return unit;
  }

  void check_requirements(const Unit& own) {
    visited_.insert(name_);
    for (const std::string& name : own.section.required) {
      const auto unit = load_required(name, name_);
      // The kubelet's start waits for the other only if it is ordered after it.
      const bool is_awaited = own.section.after.contains(name) || (unit && unit->section.before.contains(name_));
      if (unit && !unit->is_masked && is_awaited) check_awaited(name, *unit);
    }
    for (const std::string& name : own.section.requisites) {
      load_required(name, name_);
      if (own.section.after.contains(name) && !has_invocation(files_.widest(), name)) {
        start_.required.push_back({name, true});
      }
    }
  }

  // systemd starts it first, unless it is active. A unit whose conditions fail is skipped, and that is no failure.
  void check_awaited(const std::string& name, const Unit& unit) {
    const bool is_service = name.ends_with(".service");
    if (!can_fail(name) || has_invocation(files_.widest(), name) || find_unmet(unit.section.conditions, files_)) return;
    if (is_service && files_.sees_all()) {
      check_conditions(name, unit.section.assertions);
      if (unit.start_can_fail) check_paths(name, unit);
    }
    if (!is_service || unit.start_can_fail) start_.required.push_back({name});
  }

  // k3s, RKE2 and k0s start the container runtime themselves, so its shims are in their cgroup.
  void check_kill_mode(const Unit& unit) {
    if (!unit.kills_whole_cgroup || !installation_.is_self_contained()) return;
    const posix::Root& root = files_.root();
    const host::Cgroups cgroups(root);
    const auto cgroup = cgroups.service(name_);
    if (!cgroup) return;
    const auto pids = host::read_processes(root.kernel_path(cgroups.location("memory", *cgroup)));
    const auto is_shim = [&](std::int64_t pid) {
      return host::process_file(root, std::to_string(pid), "comm").starts_with("containerd-shim");
    };
    if (std::none_of(pids.begin(), pids.end(), is_shim)) return;
    start_.findings.push_back(
        {Reason::PodsWouldBeRejected,
         fmt::format("stopping {} kills the containers' shims in its cgroup, and so every container; give the unit "
                     "KillMode=process",
                     name_)});
  }

  const Files& files_;
  const Installation& installation_;
  const std::string& name_;
  std::set<std::string> visited_;
  UnitStart start_;
};

}  // namespace

UnitStart read_unit_start(const KubeletState& state) { return UnitStartReader(state).read(); }

Findings check_unit_start(const UnitStart& start, const std::string& unit) {
  Findings findings = start.findings;
  for (const RequiredUnit& each : start.required) {
    const bool has_failed = each.active_state == "failed";
    if (!has_failed && !(each.is_requisite && each.active_state == "inactive")) continue;
    findings.push_back(stops_kubelet(
        fmt::format("{} requires {}, and that {}", unit, each.name, has_failed ? "has failed" : "is inactive"),
        fmt::format("get `systemctl start {}` to succeed", each.name)));
  }
  return findings;
}

}  // namespace tare::kubelet
