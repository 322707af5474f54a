#pragma once

#include <optional>

#include "host/process.h"

namespace tare::kubelet {

/// The kubelet, or the k3s or MicroK8s that has one built in. Its `service` is the unit that started it, even where
/// kubeletCgroups has moved it out of that unit's cgroup.
[[nodiscard]] std::optional<host::Process> find_kubelet_process(const posix::Root& root);

}  // namespace tare::kubelet
