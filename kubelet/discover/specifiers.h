#pragma once

#include <string>
#include <string_view>

#include "posix/root.h"

namespace tare::kubelet {

/// The kernel's, on the node itself. From a container only /etc/hostname shows, which need not be the same.
[[nodiscard]] std::string host_name(const posix::Root& root);

/// Replaces %n, %H and the like as systemd does for the system service `unit`. What cannot be known stays as it is, and
/// so does the host name unless `with_host_name`.
[[nodiscard]] std::string expand_specifiers(std::string_view text, const posix::Root& root, std::string_view unit,
                                            bool with_host_name);

[[nodiscard]] bool has_specifier(std::string_view text);

}  // namespace tare::kubelet
