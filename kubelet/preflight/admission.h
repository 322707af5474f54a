#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kubelet/preflight/checkpoints.h"
#include "kubelet/preflight/node_labels.h"

namespace tare::kubelet {

/// All that a starting kubelet admits pods by, besides the pods.
struct Admission {
  const StartSettings& start;
  const Checkpoints& checkpoints;
  OwnNode node;                    ///< with the pressure that the new kubelet would find
  std::optional<Release> release;  ///< of the new kubelet; absent if it is unknown
  Resources allocatable;           ///< that the new kubelet computes
  std::int64_t max_pods = 0;
  NamedAmounts huge_pages;  ///< that the machine has now
  bool has_apparmor = false;
  std::optional<Relabelling> relabelling;

  /// Whether the kubelet leaves to DRA the extended resources that a pod gets through a claim.
  [[nodiscard]] bool knows_claims() const {
    return start.gate("DRAExtendedResource", !release || *release >= Release{36});
  }
};

/// A kubelet judges every pod afresh as it starts, oldest first, and kills those that it rejects. This replays that,
/// and gives one finding for each cause.
[[nodiscard]] Findings replay_admission(const Admission& admission, const BoundPods& pods);

/// One finding for each resource in `allocatable` that is short for some pods, which it names.
[[nodiscard]] Findings check_requests(const Resources& allocatable, const BoundPods& pods);

/// `pods` at the sizes that a new kubelet would admit them by; absent if those are their `requests` already.
[[nodiscard]] std::optional<BoundPods> with_pending_resizes(const BoundPods& pods, const Resources& allocatable,
                                                            const Checkpoints& checkpoints);

}  // namespace tare::kubelet
