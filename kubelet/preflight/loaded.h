#pragma once

#include <optional>

#include "kubelet/discover/kubelet_state.h"

namespace tare::kubelet {

/// What one kubelet process loaded as it started. No kubelet tells this without `nodes/proxy` rights, so Tare notes
/// each file while that is still older than the process.
struct Loaded {
  host::ProcessId kubelet;
  Labels digests;    ///< by path; empty for a file that had been written again before Tare first saw it
  std::string unit;  ///< a digest of the unit's files when systemd last had them all; it outlives the process

  bool operator==(const Loaded&) const = default;
};

struct StartInputs;

/// `known` if it is of the same process, else a new record; in either case with what `now` proves.
[[nodiscard]] Loaded note_loaded(const std::optional<Loaded>& known, const StartInputs& now);

/// Absent if there is none, or it is damaged.
[[nodiscard]] std::optional<Loaded> read_loaded_record(const posix::Root& root);
void save_loaded_record(const posix::Root& root, const Loaded& loaded);

}  // namespace tare::kubelet
