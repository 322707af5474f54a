#pragma once

#include "kubelet/discover/kubelet_state.h"
#include "kubelet/discover/refusal.h"

namespace tare::kubelet {

/// Opens what systemd and the kubelet need at a start: programs, credentials and the runtime's socket. A path in a
/// folder that this process cannot see is passed over.
[[nodiscard]] Findings check_needed_files(const KubeletState& state);

}  // namespace tare::kubelet
