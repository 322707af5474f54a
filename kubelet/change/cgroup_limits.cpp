#include "kubelet/change/cgroup_limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "kubelet/preflight/host_conditions.h"
#include "posix/file.h"
#include "posix/text.h"
#include "reservation/quantity.h"

namespace tare::kubelet {
namespace {

struct Control {
  const char* key;
  const char* controller;
  const char* file;
  const char* property;
  const char* unlimited;
};
constexpr std::array<Control, 3> kVersion1{{{"cpu", "cpu", "cpu.shares", "CPUShares", "1024"},
                                            {"memory", "memory", "memory.limit_in_bytes", "MemoryLimit", "-1"},
                                            {"pid", "pids", "pids.max", "TasksMax", "max"}}};
constexpr std::array<Control, 3> kVersion2{{{"cpu", "cpu", "cpu.weight", "CPUWeight", "100"},
                                            {"memory", "memory", "memory.max", "MemoryMax", "max"},
                                            {"pid", "pids", "pids.max", "TasksMax", "max"}}};

// Under MemoryQoS the kubelet sets this too, to the same value as the limit.
constexpr Control kMemoryProtection{"memory", "memory", "memory.min", "MemoryMin", "0"};

std::string present_value(const posix::Root& root, const std::string& file) {
  return std::string(posix::trim(root.read_kernel(file)));
}

}  // namespace

std::string CgroupLimit::property_value() const {
  const auto number = posix::to_integer(value).value_or(-1);
  return number < 0 || number > reservation::kMaxAmount ? "infinity" : value;
}

std::vector<EnforcedKey> read_enforced_keys(const KubeletState& state) {
  const StartSettings& start = state.configured.start;
  const host::Cgroups cgroups(state.root(), start.cgroup_root);
  std::vector<EnforcedKey> keys;
  for (const auto& enforced : start.enforced) {
    const reservation::Group group = enforced.first;
    const std::string path = reserved_cgroup_path(cgroups, start, enforced.second);
    const std::string slice = runs_under_systemd(cgroups, start) ? path.substr(path.rfind('/') + 1) : "";
    const auto add = [&](const Control& control, bool is_someone_elses) {
      const std::string file = cgroups.location(control.controller, path) + "/" + control.file;
      const std::string value = present_value(state.root(), file);
      if (value.empty()) return;
      keys.push_back({group, control.key, {file, value, slice, control.property}, control.unlimited, is_someone_elses});
    };
    for (const Control& control : cgroups.is_v2() ? kVersion2 : kVersion1) add(control, false);
    if (!cgroups.is_v2()) continue;
    const std::string folder = cgroups.location("memory", path);
    add(kMemoryProtection,
        present_value(state.root(), folder + "/memory.min") != present_value(state.root(), folder + "/memory.max"));
  }
  return keys;
}

LimitChange plan_limits(const std::vector<EnforcedKey>& keys, const reservation::Settings& from,
                        const reservation::Settings& to, CgroupLimits displaced) {
  LimitChange change;
  for (const EnforcedKey& each : keys) {
    const bool was_set = from[each.group].contains(each.key);
    const bool is_set = to[each.group].contains(each.key);
    if (is_set) change.on_undo.push_back(each.limit);
    const auto earlier = std::find_if(displaced.begin(), displaced.end(),
                                      [&](const CgroupLimit& limit) { return limit.file == each.limit.file; });
    if (is_set && !was_set && earlier == displaced.end()) {
      displaced.push_back(each.limit);
    } else if (!is_set && earlier != displaced.end()) {
      if (!each.is_someone_elses) change.on_confirm.push_back(*earlier);
      displaced.erase(earlier);
    } else if (!is_set && was_set && !each.is_someone_elses) {
      change.on_confirm.push_back({each.limit.file, each.unlimited, each.limit.slice, each.limit.property});
    }
  }
  change.displaced = std::move(displaced);
  return change;
}

std::vector<std::string> set_limits(const posix::Root& root, Systemd& systemd, const CgroupLimits& limits) {
  std::vector<std::string> failures;
  for (const CgroupLimit& limit : limits) {
    const auto is_in_force = [&] {
      return CgroupLimit{.value = present_value(root, limit.file)}.property_value() == limit.property_value();
    };
    try {
      if (!is_in_force() && !limit.slice.empty() && !systemd.obstacle()) {
        systemd.set_property(limit.slice, limit.property, limit.property_value());
      }
      if (!is_in_force()) posix::write_kernel_file(root.kernel_path(limit.file), limit.value);
    } catch (const std::runtime_error& error) {
      failures.push_back(fmt::format("the limit in {} stays in force ({}); write {} to that file, or reboot",
                                     limit.file, error.what(), limit.value));
    }
  }
  return failures;
}

}  // namespace tare::kubelet
