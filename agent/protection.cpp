#include "agent/protection.h"

#include <algorithm>
#include <cstdlib>

namespace tare::agent {
namespace {

constexpr int kSamplesToBegin = 2;
constexpr int kSamplesToEnd = 4;

/// A share of some amount, but no less than `least`.
struct Margin {
  std::int64_t percent;
  Bytes least;

  [[nodiscard]] Bytes of(Bytes amount) const { return std::max(Bytes{amount.value * percent / 100}, least); }
};

constexpr Margin kToleratedOveruse{5, {16 * kMi}};
constexpr Margin kRoomForDaemons{10, {64 * kMi}};
// Below the default eviction threshold, so that the kubelet evicts a pod before the kernel has to kill one.
constexpr Margin kRoomForPods{1, {64 * kMi}};
constexpr Margin kMostWithheld{25, {}};
constexpr Margin kLeastMove{1, {32 * kMi}};

// The kernel rounds a limit to its pages, which would then not read back as it was set.
Bytes round_up_to_mebibytes(Bytes amount) { return {(amount.value + kMi - 1) / kMi * kMi}; }

}  // namespace

bool is_overuse(Bytes daemons, Bytes reserved) { return daemons > reserved + kToleratedOveruse.of(reserved); }

Overuse after_sample(Overuse overuse, Bytes daemons, Bytes reserved) {
  const bool is_against = overuse.holds ? daemons <= reserved : is_overuse(daemons, reserved);
  if (!is_against) return {overuse.holds};
  ++overuse.samples_against;
  if (overuse.samples_against < (overuse.holds ? kSamplesToEnd : kSamplesToBegin)) return overuse;
  return {!overuse.holds};
}

std::string_view why_not_enforced(const Permissions& permissions) {
  if (permissions.agent_only_observes) return "the agent only observes";
  if (!permissions.policy_enforces) return "the policy does not enforce protection";
  if (permissions.node_is_held) return "the node has the annotation tare.dev/hold";
  // Or a policy that changes only new nodes would taint every old one that reserves too little.
  if (!permissions.node_has_taken_policy) return "the node has not taken its policy yet";
  return "";
}

Bytes choose_pods_limit(const PodsLimit& limit, const MemoryFacts& facts) {
  const Bytes lacking = facts.daemons + kRoomForDaemons.of(facts.daemons) - facts.reserved;
  const Bytes wanted = limit.kubelets - std::clamp(lacking, Bytes{}, kMostWithheld.of(limit.kubelets));
  // Pods that use much stop the limit from falling, but do not raise it.
  const Bytes lowest = std::min(facts.pods + kRoomForPods.of(facts.pods), limit.in_force);
  const Bytes chosen = std::min(round_up_to_mebibytes(std::max(wanted, lowest)), limit.kubelets);
  const Bytes move{std::abs((chosen - limit.in_force).value)};
  return move >= kLeastMove.of(limit.kubelets) ? chosen : limit.in_force;
}

}  // namespace tare::agent
