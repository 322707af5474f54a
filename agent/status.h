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

}  // namespace tare::agent
