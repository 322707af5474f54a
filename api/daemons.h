#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "document/json.h"
#include "reservation/units.h"

/// The parts of a NodeReport's status.daemons that name a cause.
namespace tare::api {

/// A systemd unit, or another cgroup outside pods.
struct Service {
  std::string name;
  Resources used;

  bool operator==(const Service&) const = default;
};

struct DaemonDetails {
  std::vector<Service> services;  ///< the largest users of memory, CPU and PIDs
  /// The share of the time in which all the daemons that had work waited for memory.
  std::optional<std::int64_t> memory_pressure_percent;
  std::optional<std::int64_t> major_faults_per_second;

  /// Null if no service's use of `resource` is known.
  [[nodiscard]] const Service* largest(Resource resource) const;
  [[nodiscard]] bool is_under_pressure() const;
};

/// As members of status.daemons, less what is unknown; and back.
[[nodiscard]] Json write_daemon_details(const DaemonDetails& details);
[[nodiscard]] DaemonDetails read_daemon_details(const Json& daemons);

/// "a.service 1.2Gi, b.service 310Mi", the largest first. Empty if none is known.
[[nodiscard]] std::string describe_largest(const DaemonDetails& details, Resource resource);
/// "memory pressure 12%, 340 major faults a second". Empty if neither is known.
[[nodiscard]] std::string describe_pressure(const DaemonDetails& details);

}  // namespace tare::api
