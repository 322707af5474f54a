#include "kubelet/change/guard.h"

#include <fmt/format.h>

#include "posix/file.h"

namespace tare::kubelet {
namespace {

struct Embedded {
  std::string_view name;
  std::string_view text;
};
constexpr std::array<Embedded, 1> kScript{{
#include "guard.inc"
}};

constexpr const char* kTimer = "tare-guard.timer";
constexpr const char* kService = "tare-guard.service";
constexpr const char* kUnitDropIn = "05-tare-guard.conf";
constexpr const char* kLoaded = "guard.loaded";

// Through sh, because /var may be mounted noexec. The "-" lets the kubelet start whatever becomes of the script.
std::vector<std::pair<std::string, std::string>> guard_files(const std::string& unit, std::chrono::seconds deadline) {
  const std::string script = fmt::format("{}/guard.sh", kStateFolder);
  const std::string head =
      "[Unit]\nDescription=Undo a kubelet change that Tare did not confirm\nDefaultDependencies=no\n";
  return {{script, std::string(kScript[0].text)},
          {fmt::format("{}/{}.d/{}", Guard::kUnitFolder, unit, kUnitDropIn),
           fmt::format("[Service]\nExecStartPre=-/bin/sh {} start\n", script)},
          {fmt::format("{}/{}", Guard::kUnitFolder, kService),
           fmt::format("{}[Service]\nType=oneshot\nExecStart=/bin/sh {} deadline\n", head, script)},
          {fmt::format("{}/{}", Guard::kUnitFolder, kTimer),
           fmt::format("{}[Timer]\nOnActiveSec={}\nAccuracySec=1\n", head, deadline.count())}};
}

}  // namespace

std::string Guard::state(std::string_view name) const { return root_.locate(fmt::format("{}/{}", kStateFolder, name)); }

// The file kLoaded is there only while systemd has read the units as they are on disk.
void Guard::install(const std::string& unit, std::chrono::seconds deadline) {
  for (const auto& [path, text] : guard_files(unit, deadline)) {
    if (root_.read(path) == text) continue;
    posix::remove_file(state(kLoaded));
    write_content(root_, path, text);
  }
  if (posix::exists(state(kLoaded))) return;
  systemd_.reload();
  posix::replace_file(state(kLoaded), "");
}

void Guard::arm(const Change& change, std::chrono::seconds deadline) {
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
    install(change.unit, deadline);
    systemd_.restart(kTimer);
  }
  keep("armed", "");
}

Marker Guard::marker() const {
  // In the order in which they are renamed, so that a rename in between is not missed.
  for (const auto& [name, marker] : {std::pair{"change/armed", Marker::Armed},
                                     {"change/confirmed", Marker::Confirmed},
                                     {"change/undoing", Marker::Undoing},
                                     {"change/undone", Marker::Undone}}) {
    if (posix::exists(state(name))) return marker;
  }
  return Marker::None;
}

bool Guard::confirm() { return posix::rename_file(state("change/armed"), state("change/confirmed")); }

void Guard::begin_undo() {
  for (const char* name : {"change/armed", "change/confirmed"})
    posix::rename_file(state(name), state("change/undoing"));
}

void Guard::clear() {
  // The markers first: with one of them left, the guard would act on half of its copies.
  for (const char* name : {"change/armed", "change/undoing"}) posix::remove_file(state(name));
  for (const std::string& name : posix::list_folder(state("change"))) posix::remove_file(state("change/" + name));
  posix::remove_folder_if_empty(state("change"));
}

void Guard::stop_timer() { systemd_.stop(kTimer); }

void Guard::uninstall(bool reload) {
  const std::string units = root_.locate(kUnitFolder);
  if (!posix::exists(state("guard.sh"))) return;
  posix::remove_file(state(kLoaded));
  for (const std::string& name : posix::list_folder(units)) {
    const std::string entry = fmt::format("{}/{}", units, name);
    if (name == kTimer || name == kService) posix::remove_file(entry);
    if (!name.ends_with(".service.d") || !posix::exists(entry + "/" + kUnitDropIn)) continue;
    posix::remove_file(entry + "/" + kUnitDropIn);
    posix::remove_folder_if_empty(entry);
  }
  if (reload) systemd_.reload();
  posix::remove_file(state("guard.sh"));
}

}  // namespace tare::kubelet
