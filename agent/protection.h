#pragma once

#include <string_view>

#include "reservation/units.h"

/// What to do when a node's daemons outgrow their reservation.
namespace tare::agent {

/// Whether the daemons are over their reservation. It takes several samples in a row to change.
struct Overuse {
  bool holds = false;
  int samples_against = 0;

  bool operator==(const Overuse&) const = default;
};

/// Whether a sample counts towards the beginning of an overuse.
[[nodiscard]] bool is_overuse(Bytes daemons, Bytes reserved);

[[nodiscard]] Overuse after_sample(Overuse overuse, Bytes daemons, Bytes reserved);

struct Permissions {
  bool agent_only_observes = false;
  bool policy_enforces = false;
  bool node_is_held = false;
  bool node_has_taken_policy = false;
};

/// Empty if the agent may act.
[[nodiscard]] std::string_view why_not_enforced(const Permissions& permissions);

/// The memory limit of the pods' cgroup.
struct PodsLimit {
  Bytes kubelets;  ///< what the kubelet set
  Bytes in_force;
};

struct MemoryFacts {
  Bytes reserved;  ///< kube-reserved and system-reserved
  Bytes daemons;
  Bytes pods;  ///< what counts against their limit, and the kernel cannot just drop
};

/// The limit that gives the daemons the room that they lack. It is `limit.in_force` unless a move is worth making.
[[nodiscard]] Bytes choose_pods_limit(const PodsLimit& limit, const MemoryFacts& facts);

}  // namespace tare::agent
