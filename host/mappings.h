#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "posix/root.h"
#include "reservation/units.h"

namespace tare::host {

struct Mappings {
  std::int64_t count = 0;   ///< of the process that has most, since the kernel's limit is per process
  Bytes virtual_size;       ///< the lengths of the mapped data files, each counted once
  Bytes on_disk;            ///< their allocated blocks
  bool is_partial = false;  ///< the container has more processes, mappings or files than are read
};

/// From /proc/PID/maps, never smaps, which stalls the process. Absent if none of `pids` may be read.
/// It can block for as long as a file system does.
[[nodiscard]] std::optional<Mappings> read_mappings(const posix::Root& root, const std::vector<std::int64_t>& pids);

/// The shared memory that these processes have mapped and resident, with a page counted once for each that maps it.
/// From /proc/PID/status, which needs no privilege. Absent if none can be read, or they are too many to read.
[[nodiscard]] std::optional<Bytes> read_mapped_shmem(const posix::Root& root, const std::vector<std::int64_t>& pids);

/// vm.max_map_count
[[nodiscard]] std::optional<std::int64_t> read_mapping_limit(const posix::Root& root);

}  // namespace tare::host
