#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "kubelet/change/journal.h"
#include "kubelet/change/steps.h"
#include "kubelet/change/systemd.h"

namespace tare::kubelet {

/// The host's own way back from a change: guard.sh, the units that run it, and its copies of the files.
/// The units stay between changes, doing nothing, because each reload of systemd is a risk of its own.
class Guard {
 public:
  Guard(posix::Root root, Systemd& systemd) : root_(std::move(root)), systemd_(systemd) {}

  /// From here on the host undoes `change` by itself, at the latest after `deadline`.
  void arm(const Change& change, std::chrono::seconds deadline);

  [[nodiscard]] Marker marker() const;
  /// False if the guard has begun to undo the change.
  [[nodiscard]] bool confirm();
  void begin_undo();

  /// Forgets the change.
  void clear();
  void stop_timer();
  /// Removes the script and the units too.
  void uninstall(bool reload);

  /// Where it installs its units.
  static constexpr std::string_view kUnitFolder = "/etc/systemd/system";

 private:
  void install(const std::string& unit, std::chrono::seconds deadline);
  [[nodiscard]] std::string state(std::string_view name) const;

  posix::Root root_;
  Systemd& systemd_;
};

}  // namespace tare::kubelet
