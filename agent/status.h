#pragma once

#include <vector>

#include "agent/containers.h"
#include "agent/daemons.h"
#include "agent/node_view.h"

namespace tare::agent {

struct Samples {
  NodeSample node;
  std::vector<ContainerSample> containers;
  bool knows_what_to_measure = false;  ///< it was taken with the pods and the NodeReport at hand
};

/// A NodeReport's status, less its time.
[[nodiscard]] Json build_status(const NodeView& view, const Samples& samples, const std::vector<k8s::Pod>& pods);

enum class News {
  None,
  Usage,  ///< a measured figure has moved by more than a tenth
  State,  ///< anything else, which the reporter may be waiting for
};

[[nodiscard]] News compare_status(const Json& written, const Json& now);

}  // namespace tare::agent
