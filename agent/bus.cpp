#include "agent/bus.h"

#include <fmt/format.h>
#include <systemd/sd-bus.h>

#include <memory>
#include <system_error>

namespace tare::agent {
namespace {

constexpr const char* kBusSocket = "/run/dbus/system_bus_socket";

}  // namespace

std::optional<std::string> Bus::obstacle() const {
  if (root_.exists(kBusSocket)) return std::nullopt;
  return fmt::format("the node has no D-Bus socket at {}", kBusSocket);
}

// `types` says how many of the unit and the mode "replace" the method takes.
void Bus::call(const char* method, const char* types, const std::string& unit) const {
  std::string address = "unix:path=";
  for (const char c : root_.locate(kBusSocket)) address += fmt::format("%{:02x}", static_cast<unsigned char>(c));
  sd_bus* opened = nullptr;
  int status = sd_bus_new(&opened);
  const std::unique_ptr<sd_bus, sd_bus* (*)(sd_bus*)> bus(opened, sd_bus_close_unref);
  if (status >= 0) status = sd_bus_set_address(bus.get(), address.c_str());
  if (status >= 0) status = sd_bus_set_bus_client(bus.get(), 1);
  if (status >= 0) status = sd_bus_start(bus.get());
  sd_bus_error error{};
  if (status >= 0) {
    status =
        sd_bus_call_method(bus.get(), "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                           "org.freedesktop.systemd1.Manager", method, &error, nullptr, types, unit.c_str(), "replace");
  }
  const std::string cause = error.message != nullptr ? error.message : std::generic_category().message(-status);
  sd_bus_error_free(&error);
  if (status < 0) throw std::runtime_error(fmt::format("systemd: {} {}: {}", method, unit, cause));
}

void Bus::reload() { call("Reload", "", ""); }

void Bus::restart(const std::string& unit) {
  try {
    call("ResetFailedUnit", "s", unit);
  } catch (const std::runtime_error&) {
    // A unit that is not loaded has nothing to reset.
  }
  call("RestartUnit", "ss", unit);
}

void Bus::stop(const std::string& unit) { call("StopUnit", "ss", unit); }

}  // namespace tare::agent
