#pragma once

#include <map>
#include <string>
#include <string_view>

#include "posix/root.h"
#include "reservation/accounts.h"

namespace tare::host {

/// The capacity that a kubelet would report. Storage is that of the file system that holds `kubelet_folder`.
/// Throws std::invalid_argument if the CPUs or the memory cannot be read; other totals may be unknown.
[[nodiscard]] reservation::Machine read_totals(const posix::Root& root, std::string_view kubelet_folder);

/// The bytes in huge pages of each size, by the resource's name, from the machine's folder or a NUMA node's.
[[nodiscard]] std::map<std::string, std::int64_t> read_huge_page_sizes(
    const posix::Root& root, std::string_view folder = "/sys/kernel/mm/hugepages");

}  // namespace tare::host
