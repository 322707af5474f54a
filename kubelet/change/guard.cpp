#include "kubelet/change/guard.h"

#include <fmt/format.h>

#include <algorithm>

#include "posix/file.h"

namespace tare::kubelet {
namespace {

constexpr std::string_view kScript =
#include "guard.inc"
    ;

constexpr const char* kTimer = "tare-guard.timer";
constexpr const char* kService = "tare-guard.service";
constexpr const char* kUnitDropIn = "05-tare-guard.conf";
constexpr const char* kLoaded = "guard.loaded";
constexpr const char* kNote = "cordon.json";
constexpr const char* kProgram = "tare";
// In the order in which they are renamed, so that a rename in between is not missed.
constexpr std::array<std::pair<const char*, Marker>, 4> kMarkers{{{"change/armed", Marker::Armed},
                                                                  {"change/confirmed", Marker::Confirmed},
                                                                  {"change/undoing", Marker::Undoing},
                                                                  {"change/undone", Marker::Undone}}};

// Through sh, because /var may be mounted noexec. The "-" lets the kubelet start whatever becomes of the script.
// Nothing in them differs from one change to the next, so only the first needs a reload.
Labels guard_units(const std::string& unit) {
  const std::string script = fmt::format("{}/guard.sh", kStateFolder);
  const std::string head =
      "[Unit]\nDescription=Undo a kubelet change that Tare did not confirm\nDefaultDependencies=no\n";
  return {
      {fmt::format("{}/{}.d/{}", Guard::kUnitFolder, unit, kUnitDropIn),
       fmt::format("[Service]\nExecStartPre=-/bin/sh {} start\n", script)},
      {fmt::format("{}/{}", Guard::kUnitFolder, kService),
       fmt::format(
           "{}StartLimitIntervalSec=0\n[Service]\nType=oneshot\nTimeoutStartSec=120\nExecStart=/bin/sh {} deadline\n",
           head, script)},
      {fmt::format("{}/{}", Guard::kUnitFolder, kTimer),
       fmt::format("{}[Timer]\nOnActiveSec=5\nOnUnitInactiveSec=5\nAccuracySec=1\n", head)}};
}

// What kLoaded holds while systemd has not read the units. The next boot reads them.
std::string unloaded_mark(const posix::Root& root) { return "not in boot " + host::boot_id(root); }

}  // namespace

std::string Guard::state(std::string_view name) const { return root_.locate(fmt::format("{}/{}", kStateFolder, name)); }

bool Guard::awaits_reload() const {
  const auto mark = posix::read_file(state(kLoaded));
  return mark ? mark == unloaded_mark(root_) : posix::exists(state("guard.sh"));
}

bool Guard::needs_reload(const std::string& unit) const {
  const Labels units = guard_units(unit);
  return awaits_reload() || std::any_of(units.begin(), units.end(),
                                        [&](const auto& each) { return root_.read(each.first) != each.second; });
}

// systemd finds a new timer by itself. Only the drop-in, which counts the kubelet's starts, needs the reload.
void Guard::install(const Change& change) {
  const bool is_outdated = needs_reload(change.unit);
  if (is_outdated) posix::remove_file(state(kLoaded));
  Labels files = guard_units(change.unit);
  files.emplace(fmt::format("{}/guard.sh", kStateFolder), kScript);
  for (auto file = files.rbegin(); file != files.rend(); ++file) {  // the script before the units that run it
    if (root_.read(file->first) != file->second) write_content(root_, file->first, file->second);
  }
  if (!is_outdated) return;
  if (!change.spares_reload) systemd_.reload();
  posix::replace_file(state(kLoaded), change.spares_reload ? unloaded_mark(root_) : "");
}

void Guard::watch_cordon(const Change& change, const CordonNote& note, const std::string& program) {
  install(change);
  posix::copy_program(program, state(kProgram));
  posix::replace_file(
      state(kNote),
      document::to_text({{"node", note.node}, {"kubeconfig", note.kubeconfig}, {"context", note.context}}));
  systemd_.restart(kTimer);
}

std::optional<CordonNote> Guard::cordon_note() const {
  const auto text = posix::read_file(state(kNote));
  if (!text) return std::nullopt;
  const Json note = Json::parse(*text, nullptr, false);
  return CordonNote{document::text_at(note, {"node"}), document::text_at(note, {"kubeconfig"}),
                    document::text_at(note, {"context"})};
}

bool Guard::has_cordon_note() const { return posix::exists(state(kNote)); }

void Guard::forget_cordon() {
  posix::remove_file(state(kNote));
  posix::remove_file(state(kProgram));
}

void Guard::arm(const Change& change, std::chrono::milliseconds deadline) {
  const auto keep = [&](const std::string& name, const Content& content) {
    if (content) posix::replace_file(state("change/" + name), *content, 0600);
  };
  posix::make_folders(state("change"), 0700);
  for (std::size_t i = 0; i < change.files.size(); ++i) {
    keep(fmt::format("{}.old", i), change.files[i].before);
    keep(fmt::format("{}.new", i), change.files[i].after);
    keep(fmt::format("{}.path", i), change.files[i].path);
  }
  keep("unit", change.unit);
  keep("boot", host::boot_id(root_));
  keep("starts.0", "");
  if (!change.unit.empty()) {
    std::string limits;
    for (const CgroupLimit& each : change.limits_on_undo) {
      limits +=
          fmt::format("{} {} {}={} {}\n", each.file, each.value, each.property, each.property_value(), each.slice);
    }
    keep("limits", limits);
    if (change.kubelet) keep("kubelet", fmt::format("{} {}\n", change.kubelet->pid, change.kubelet->start_ticks));
    postpone(deadline);
    install(change);
    if (change.needs_reload && !change.spares_reload) systemd_.reload();
  }
  keep("armed", "");
  if (!change.unit.empty()) systemd_.restart(kTimer);
}

// By the time since boot, which no clock's step moves.
void Guard::postpone(std::chrono::milliseconds deadline) {
  const auto due = std::chrono::ceil<std::chrono::seconds>(host::uptime(root_) + deadline);
  posix::replace_file(state("change/deadline"), std::to_string(due.count()), 0600);
}

Marker Guard::marker() const {
  for (const auto& [name, marker] : kMarkers) {
    if (posix::exists(state(name))) return marker;
  }
  return Marker::None;
}

std::chrono::system_clock::duration Guard::marker_age() const {
  for (const auto& [name, marker] : kMarkers) {
    if (const auto time = posix::changed_at(state(name))) return std::chrono::system_clock::now() - *time;
  }
  return {};
}

bool Guard::confirm() { return posix::rename_file(state("change/armed"), state("change/confirmed")); }

void Guard::begin_undo() {
  for (const char* name : {"change/armed", "change/confirmed"})
    posix::rename_file(state(name), state("change/undoing"));
}

void Guard::end_undo() { posix::rename_file(state("change/undoing"), state("change/undone")); }

void Guard::clear() {
  // The markers go first. While one is left, the guard would restore whichever of its copies were not yet removed.
  for (const char* name : {"change/armed", "change/undoing"}) posix::remove_file(state(name));
  for (const std::string& name : posix::list_folder(state("change"))) posix::remove_file(state("change/" + name));
  posix::remove_folder_if_empty(state("change"));
}

void Guard::stop_timer() { systemd_.stop(kTimer); }

void Guard::uninstall(bool reload) {
  const std::string units = root_.locate(kUnitFolder);
  if (!posix::exists(state("guard.sh"))) return;
  const bool is_loaded = !awaits_reload();
  posix::remove_file(state(kLoaded));
  for (const std::string& name : posix::list_folder(units)) {
    const std::string entry = fmt::format("{}/{}", units, name);
    if (name == kTimer || name == kService) posix::remove_file(entry);
    if (!name.ends_with(".service.d") || !posix::exists(entry + "/" + kUnitDropIn)) continue;
    posix::remove_file(entry + "/" + kUnitDropIn);
    posix::remove_folder_if_empty(entry);
  }
  if (reload && is_loaded) systemd_.reload();
  posix::remove_file(state("guard.sh"));
}

}  // namespace tare::kubelet
