#pragma once

#include <string_view>

#include "posix/root.h"
#include "reservation/accounts.h"

namespace tare::host {

/// The capacity that a kubelet would report. Storage is that of the file system that holds `kubelet_folder`.
/// Throws std::invalid_argument if the CPUs or the memory cannot be read; other totals may be unknown.
[[nodiscard]] reservation::Machine read_totals(const posix::Root& root, std::string_view kubelet_folder);

}  // namespace tare::host
