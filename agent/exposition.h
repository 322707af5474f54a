#pragma once

#include <string>
#include <vector>

#include "agent/status.h"

namespace tare::agent {

/// The first part of /metrics, which lasts for many samples: until a whole check, or until the services are read again.
[[nodiscard]] std::string render_lasting(const std::string& node, const NodeView& view,
                                         const std::vector<api::Service>& services);

/// The rest. `reported` is when the NodeReport was last written; the epoch if never.
[[nodiscard]] std::string render_latest(const std::string& node, const NodeView& view, const Samples& samples,
                                        const DaemonHistory::Figures& daemons, Time reported,
                                        const ProtectionStatus& protection = {});

}  // namespace tare::agent
