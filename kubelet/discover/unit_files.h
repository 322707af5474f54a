#pragma once

#include <string>
#include <vector>

#include "posix/root.h"

namespace tare::kubelet {

/// The unit file of the service `name` and then its drop-ins, in the order in which systemd reads them. None if it has
/// no unit file.
[[nodiscard]] std::vector<std::string> unit_files(const posix::Root& node, const std::string& name);

/// The same for systemd's own system.conf.
[[nodiscard]] std::vector<std::string> manager_files(const posix::Root& node);

}  // namespace tare::kubelet
