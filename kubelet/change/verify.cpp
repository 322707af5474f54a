#include "kubelet/change/verify.h"

#include <fmt/format.h>

#include "document/phrases.h"
#include "reservation/quantity.h"

namespace tare::kubelet {
namespace {

// A kubelet's first status can still have the last kubelet's devices, and its next comes ten seconds later.
constexpr Seconds kUntilSecondStatus{12};

}  // namespace

std::optional<std::string> find_difference(const Expectation& expected, const Observation& seen) {
  if (seen.node) {
    // From the Node's own capacity, so that this judges the values and not our reading of the machine.
    const Resources planned =
        reservation::account({seen.node->capacity, seen.node->huge_pages}, expected.values).allocatable;
    for (const Resource resource : kResources) {
      if (seen.node->allocatable[resource] == planned[resource]) continue;
      if (resource == Resource::Storage && expected.ignores_storage) continue;
      return fmt::format("the Node's allocatable {} is {}, not {}", names_of(resource).policy,
                         reservation::format_amount(resource, seen.node->allocatable.of(resource)),
                         reservation::format_amount(resource, planned.of(resource)));
    }
    if (expected.pod_capacity && seen.node->max_pods != expected.pod_capacity)
      return fmt::format("the Node has room for {} pods, not {}", seen.node->max_pods, *expected.pod_capacity);
  }
  if (expected.pid_limit && seen.pid_limit && expected.pid_limit != seen.pid_limit) {
    return fmt::format("the pods' PID limit is {}, not {}", seen.pid_limit->value, expected.pid_limit->value);
  }
  return std::nullopt;
}

std::optional<std::string> Verifier::doubt_kubelet(const Observation& seen, Duration elapsed) {
  if (seen.process != old_ && !first_renewal_) first_renewal_ = seen.lease_renewed;
  if (!current_) return "no new kubelet is running";
  // The second test is against a write of the earlier process that was slow to land.
  if (!heard_at_ && seen.lease_renewed != first_renewal_ && seen.lease_renewed >= seen.started_at) heard_at_ = elapsed;
  if (expected_.has_node && !seen.node) return "the Node cannot be read: " + seen.node_error;
  if (expected_.has_node && !heard_at_)
    return "the API server has not heard from the new kubelet: its Lease is not renewed";
  if (seen.node && !seen.node->ready && !expected_.may_be_not_ready) return "the Node is not Ready";
  if (expected_.pid_limit && !seen.pid_limit) return "the pods' cgroup has no PID limit";
  return find_difference(expected_, seen);
}

// A kubelet writes no status for a pod that it admits unchanged. It writes that of any other within this time: two
// requests a pod, at its default rate.
Verifier::Duration Verifier::time_for_statuses() const {
  constexpr Seconds kUntilFirstStatus{2};
  constexpr Duration kForEachPod{50};
  return pods_.empty() ? Duration() : kUntilFirstStatus + kForEachPod * std::ssize(pods_);
}

Verifier::Duration Verifier::time_for_probes() const {
  Duration probes{};
  for (const ExpectedPod& pod : pods_) probes = std::max<Duration>(probes, pod.probe_time);
  return probes;
}

std::optional<std::string> Verifier::doubt_pods(const Observation& seen, Duration elapsed) {
  if (pods_.empty()) return std::nullopt;
  if (!seen.pods) return "the node's pods cannot be read";
  const std::int64_t oom_kills = seen.oom_kills && oom_kills_before_ ? *seen.oom_kills - *oom_kills_before_ : 0;
  survival_ =
      check_survival(pods_, {*seen.pods, seen.containers, seen.memory_limit_hits > first_limit_hits_, oom_kills});
  if (!survival_.unready.empty()) {
    has_seen_unready_ = true;
    return "not Ready again: " + first_few(survival_.unready);
  }
  // A busy kubelet is late to mark probed pods unready, and until then their Ready condition is the old kubelet's.
  constexpr Seconds kLongestUntilUnready{10};
  const Duration more = has_seen_unready_ ? Duration() : std::min<Duration>(time_for_probes(), kLongestUntilUnready);
  if (!well_since_ || elapsed - *well_since_ < time_for_statuses() + more)
    return "the kubelet has not reported on its pods yet";
  return std::nullopt;
}

// A new kubelet reports none of a plugin's devices until the plugin has registered again.
std::optional<std::string> Verifier::doubt_devices(const Observation& seen, Duration elapsed) {
  if (expected_.devices.empty() || !seen.node) return std::nullopt;
  for (const auto& [name, expected] : expected_.devices) {
    const auto found = seen.named_allocatable.find(name);
    const std::int64_t count = found == seen.named_allocatable.end() ? 0 : found->second;
    if (count >= expected) continue;
    has_seen_devices_missing_ = true;
    return fmt::format("the Node has {} of its {} {}; restart that device plugin", count, expected, name);
  }
  const bool is_fresh = has_seen_devices_missing_ || (heard_at_ && elapsed - *heard_at_ >= kUntilSecondStatus);
  return is_fresh ? std::nullopt : std::optional<std::string>("the kubelet has not reported on its devices yet");
}

void Verifier::blame_unclear(const Observation& seen) {
  blame_ = Blame::Unclear;
  suspects_ = survival_.unready;
  for (const PodIncident& each : survival_.suspected) suspects_.push_back(each.pod);
  if (!seen.node || !seen.pods) suspects_.emplace_back("the API server");
}

Verifier::Duration Verifier::longest() const {
  constexpr std::chrono::minutes kLongestWaitForProbes{10};
  const Duration timeout =
      direction_ == Direction::Forward ? limits_.timeout : std::max(limits_.timeout, limits_.least_for_rollback);
  return timeout + (expected_.devices.empty() ? Seconds(0) : kUntilSecondStatus) + time_for_statuses() +
         std::min<Duration>(time_for_probes(), kLongestWaitForProbes);
}

Verifier::Result Verifier::observe(const Observation& seen, Duration elapsed) {
  const bool is_forward = direction_ == Direction::Forward;
  const auto process = seen.process == old_ ? std::nullopt : seen.process;
  if (process != current_) {
    if (current_ && is_forward) {
      doubt_ = "the kubelet exited";
      return Result::Bad;
    }
    current_ = process;
    since_ = elapsed;
    heard_at_.reset();
    has_seen_unready_ = has_seen_devices_missing_ = false;
  }
  if (!first_limit_hits_) first_limit_hits_ = seen.memory_limit_hits;
  // The old files have proven themselves, so a long wait for new ones must not put off the news of a failure.
  const Duration settle = is_forward ? limits_.settle : std::min(limits_.settle, Limits().settle);
  const bool is_steady = current_ && elapsed - since_ >= settle;
  const auto of_kubelet = doubt_kubelet(seen, elapsed);
  well_since_ = of_kubelet ? std::nullopt : std::optional(well_since_.value_or(elapsed));
  const auto of_pods = doubt_pods(seen, elapsed);
  is_back_ = is_steady && (!of_kubelet || (expected_.has_node && !seen.node));

  if (is_forward && !survival_.harmed.empty()) {
    doubt_ = "the restart harmed " + describe(survival_.harmed);
    return Result::Bad;
  }
  const auto of_devices = doubt_devices(seen, elapsed);
  doubt_ = of_kubelet.value_or(
      of_devices.value_or(of_pods.value_or(is_steady ? "" : "the kubelet has not been up for long")));
  if (doubt_.empty()) {
    if (!is_forward || survival_.suspected.empty()) return Result::Good;
    doubt_ = "the restart may have harmed " + describe(survival_.suspected);
    blame_unclear(seen);
    return Result::Bad;
  }
  // Pods get their own time on top, and a rollback goes on while there is anything to learn.
  const bool may_go_on = is_forward ? !of_kubelet : !is_back_ || !of_kubelet;
  if (elapsed < (may_go_on ? longest() : limits_.timeout)) return Result::Wait;
  const bool lacks_devices = of_devices && has_seen_devices_missing_;
  if (is_back_ && !lacks_devices) blame_unclear(seen);
  return Result::Bad;
}

Verifier::Limits checked(Verifier::Limits limits) {
  if (limits.timeout <= limits.settle) throw std::invalid_argument("--timeout must be longer than --settle");
  return limits;
}

}  // namespace tare::kubelet
