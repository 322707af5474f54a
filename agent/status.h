#pragma once

#include <map>
#include <vector>

#include "agent/containers.h"
#include "agent/daemon_history.h"
#include "agent/daemons.h"
#include "agent/node_view.h"
#include "agent/protector.h"

namespace tare::agent {

struct Samples {
  NodeSample node;
  std::vector<ContainerSample> containers;
  bool knows_what_to_measure = false;  ///< it was taken with the pods and the NodeReport at hand
  Time at;
};

/// A NodeReport's status.daemons.
[[nodiscard]] Json build_daemons(const Samples& samples, const DaemonHistory::Figures& daemons);

/// The part of a NodeReport's status that no sample changes.
[[nodiscard]] Json build_state(const NodeView& view, const std::map<std::string, kubelet::BoundPod>& pods,
                               const ProtectionStatus& protection);

/// A NodeReport's status.workloads.
[[nodiscard]] Json build_workloads(const std::vector<ContainerSample>& containers);

/// Whether the status that was written says what `state` does.
[[nodiscard]] bool has_same_state(const Json& written, const Json& state);

/// The figures that can be news. What the daemons use from one moment to the next is for Prometheus.
struct UsageFigures {
  Resources peak;  ///< of the daemons
  bool is_under_pressure = false;
  Json workloads = Json::array();
};

[[nodiscard]] UsageFigures read_usage(const Json& status);

enum class News {
  None,
  Usage,  ///< a measured figure has moved by more than a tenth
  State,  ///< anything else, which the reporter may be waiting for
};

[[nodiscard]] News compare_usage(const UsageFigures& written, const UsageFigures& now);

}  // namespace tare::agent
