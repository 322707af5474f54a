#include "kubelet/change/verify.h"

#include <fmt/format.h>

#include "reservation/quantity.h"

namespace tare::kubelet {
namespace {

std::optional<std::string> find_doubt(const Expectation& expected, const Observation& seen) {
  if (expected.has_node && !seen.node) return "the Node cannot be read: " + seen.node_error;
  if (seen.node && !seen.node->ready) return "the Node is not Ready";
  if (expected.pid_limit && !seen.pid_limit) return "the pods' cgroup has no PID limit";
  return find_difference(expected, seen);
}

}  // namespace

std::optional<std::string> find_difference(const Expectation& expected, const Observation& seen) {
  if (seen.node) {
    // From the Node's own capacity, so that this judges the values and not our reading of the machine.
    const Resources planned =
        reservation::account({seen.node->capacity, seen.node->huge_pages}, expected.values).allocatable;
    for (const Resource resource : kResources) {
      if (seen.node->allocatable[resource] == planned[resource]) continue;
      return fmt::format("the Node's allocatable {} is {}, not {}", names_of(resource).policy,
                         reservation::format_amount(resource, seen.node->allocatable.of(resource)),
                         reservation::format_amount(resource, planned.of(resource)));
    }
  }
  if (expected.pid_limit && seen.pid_limit && expected.pid_limit != seen.pid_limit) {
    return fmt::format("the pods' PID limit is {}, not {}", seen.pid_limit->value, expected.pid_limit->value);
  }
  return std::nullopt;
}

Verifier::Verdict Verifier::observe(const Observation& seen, Duration elapsed) {
  const auto process = seen.process == old_ ? std::nullopt : seen.process;
  if (process != current_) {
    if (current_ && one_process_) {
      doubt_ = "the kubelet exited";
      return Verdict::Bad;
    }
    current_ = process;
    since_ = elapsed;
  }
  steady_ = current_ && elapsed - since_ >= limits_.settle;
  doubt_ = current_ ? find_doubt(expected_, seen).value_or("") : "no new kubelet is running";
  if (doubt_.empty() && steady_) return Verdict::Good;
  if (doubt_.empty()) doubt_ = "the kubelet has not been up for long";
  // An API server that hangs can use up the time before the old kubelet has been seen twice.
  const bool is_settling = !one_process_ && current_ && !steady_;
  return elapsed >= limits_.timeout * (is_settling ? 2 : 1) ? Verdict::Bad : Verdict::Wait;
}

}  // namespace tare::kubelet
