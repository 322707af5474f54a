#pragma once

#include <optional>
#include <string>

#include "sizing/spec.h"
#include "sizing/workload.h"

namespace tare::sizing {

/// How far a workload's pods have followed its spec, by its controller's counts.
struct Progress {
  bool is_observed = false;  ///< the counts are of the present spec
  std::int64_t desired = 0;
  std::int64_t pods = 0;
  std::int64_t updated = 0;
  std::int64_t ready = 0;
  std::int64_t partition = 0;
  bool on_delete = false;
  bool paused = false;

  bool operator==(const Progress&) const = default;
};

[[nodiscard]] Progress read_progress(const std::string& kind, const Json& object);

/// Why the pods do not run as the workload's spec says; absent if they do.
[[nodiscard]] std::optional<Finding> lag_of(const RoleGroup& group, const Workload& workload, const Progress& progress);

}  // namespace tare::sizing
