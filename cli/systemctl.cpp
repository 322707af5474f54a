#include "cli/systemctl.h"

#include <stdexcept>

#include "posix/subprocess.h"

namespace tare::cli {

std::optional<std::string> Systemctl::obstacle() const {
  if (!root_.is_own()) return "systemctl reaches only the systemd of /, not that of --host-root";
  if (!root_.is_folder("/run/systemd/system")) return "this machine does not run systemd";
  return std::nullopt;
}

void Systemctl::systemctl(std::vector<std::string> arguments) const {
  if (const auto why = obstacle()) throw std::runtime_error(*why);
  arguments.insert(arguments.begin(), "systemctl");
  posix::run_program(arguments, std::chrono::minutes(1));
}

void Systemctl::reload() { systemctl({"daemon-reload"}); }

void Systemctl::restart(const std::string& unit) {
  try {
    systemctl({"reset-failed", "--", unit});
  } catch (const std::runtime_error&) {
    // A unit that is not loaded has nothing to reset.
  }
  systemctl({"--no-block", "restart", "--", unit});
}

void Systemctl::stop(const std::string& unit) { systemctl({"--no-block", "stop", "--", unit}); }

}  // namespace tare::cli
