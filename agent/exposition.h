#pragma once

#include <string>
#include <vector>

#include "agent/status.h"

namespace tare::agent {

/// The first part of /metrics, which lasts for many samples: until a whole check, or until the services are read again.
[[nodiscard]] std::string render_lasting(const std::string& node, const NodeView& view,
                                         const std::vector<api::Service>& services);

struct Progress {
  std::int64_t checks = 0;  ///< of the node against its policy, since the agent started
  Time reported;            ///< when the NodeReport was last written; the epoch if never
};

/// The rest.
[[nodiscard]] std::string render_latest(const std::string& node, const NodeView& view, const Samples& samples,
                                        const DaemonHistory::Figures& daemons, const Progress& progress,
                                        const ProtectionStatus& protection = {});

}  // namespace tare::agent
