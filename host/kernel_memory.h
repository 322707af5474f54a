#pragma once

#include <string_view>

#include "host/cgroups.h"

namespace tare::host {

/// The kernel's own memory that cannot be reclaimed and is not charged to pods: stacks, page tables, slabs and sockets.
/// On a whole machine it includes the pages that the kernel keeps free.
[[nodiscard]] Bytes read_kernel_memory_outside(std::string_view pods, const posix::Root& root, const Cgroups& cgroups);

}  // namespace tare::host
