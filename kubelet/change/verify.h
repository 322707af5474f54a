#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "host/process.h"
#include "kubelet/change/pod_survival.h"
#include "reservation/accounts.h"

namespace tare::kubelet {

/// How a kubelet shows that it runs on certain values.
struct Expectation {
  reservation::KubeletValues values;
  std::optional<Pids> pid_limit;             ///< of the pods' cgroup; absent where the kubelet sets none
  bool has_node = true;                      ///< false for a kubelet with no API server
  bool may_be_not_ready = false;             ///< the Node was so before the change
  std::optional<std::int64_t> pod_capacity;  ///< of the Node; only where the change is one of maxPods
  bool ignores_storage = false;  ///< the kubelet does not isolate it, and leaves its Node's old figure as it is
  NamedAmounts devices;          ///< the allocatable amounts that device plugins must report again
};

/// One look at a kubelet that is being restarted. The process was the same before and after the rest was read.
struct Observation {
  using Instant = std::chrono::system_clock::time_point;

  std::optional<host::ProcessId> process;
  std::optional<k8s::Node> node;
  std::string node_error;  ///< why there is no `node`
  std::optional<Pids> pid_limit;
  Instant started_at;                    ///< of `process`
  std::optional<Instant> lease_renewed;  ///< by the node's clock; the epoch with no Lease, absent if it was not read
  std::optional<BoundPods> pods;
  std::set<std::string> containers;
  NamedAmounts named_allocatable;                 ///< of `node`
  std::optional<std::int64_t> memory_limit_hits;  ///< how often all pods together have reached their limit
  std::optional<std::int64_t> oom_kills;          ///< on the whole node, since it booted
};

enum class Blame {
  Change,       ///< the kubelet, a pod or a device was lost to the restart or to the new values
  Unclear,      ///< something is wrong that may have another cause
  NodeRemoval,  ///< an autoscaler or a person is removing the node
};

struct RollbackCause {
  Blame blame = Blame::Change;
  std::string message;
  std::vector<std::string> suspects;  ///< what is wrong, if the blame is unclear: mostly pods, by name
};

/// The first way in which the Node's allocatable or the pods' cgroup differs from `expected`, of what was observed.
[[nodiscard]] std::optional<std::string> find_difference(const Expectation& expected, const Observation& seen);

/// Judges a restart from one observation after another. A health check would not do, since it can pass before a fatal
/// check of the configuration has run; nor would the Node's status, which outlives the kubelet that wrote it.
class Verifier {
 public:
  using Duration = std::chrono::milliseconds;
  enum class Result { Wait, Good, Bad };
  enum class Direction { Forward, Back };
  struct Limits {
    Duration timeout = std::chrono::seconds(120);
    Duration settle = std::chrono::seconds(10);              ///< how long the new process must stay up
    Duration least_for_rollback = std::chrono::seconds(45);  ///< a short timeout must not make a rollback look failed
  };

  /// Going forward, a second new process or a harmed pod is a failure. Going back, the first starts the wait again, and
  /// the second is past help.
  Verifier(Expectation expected, ExpectedPods pods, std::optional<host::ProcessId> old, Limits limits,
           Direction direction, std::optional<std::int64_t> oom_kills_before = std::nullopt)
      : expected_(std::move(expected)),
        pods_(std::move(pods)),
        old_(old),
        limits_(limits),
        direction_(direction),
        oom_kills_before_(oom_kills_before) {}

  [[nodiscard]] Result observe(const Observation& seen, Duration elapsed);

  /// What is still missing.
  [[nodiscard]] const std::string& doubt() const { return doubt_; }
  [[nodiscard]] const Survival& survival() const { return survival_; }
  /// After the verdict Bad.
  [[nodiscard]] RollbackCause cause() const { return {blame_, doubt_, suspects_}; }
  /// Whether the kubelet is up, and nothing that could be read speaks against it. Its pods are another matter.
  [[nodiscard]] bool kubelet_is_back() const { return is_back_; }

  /// The longest that it can take to reach a verdict.
  [[nodiscard]] Duration longest() const;

 private:
  [[nodiscard]] std::optional<std::string> doubt_kubelet(const Observation& seen, Duration elapsed);
  [[nodiscard]] std::optional<std::string> doubt_pods(const Observation& seen, Duration elapsed);
  [[nodiscard]] std::optional<std::string> doubt_devices(const Observation& seen, Duration elapsed);
  void blame_unclear(const Observation& seen);
  [[nodiscard]] Duration time_for_statuses() const;
  [[nodiscard]] Duration time_for_probes() const;

  Expectation expected_;
  ExpectedPods pods_;
  std::optional<host::ProcessId> old_;
  Limits limits_;
  Direction direction_;
  std::optional<std::int64_t> oom_kills_before_;
  std::optional<host::ProcessId> current_;
  Duration since_{};
  std::optional<Observation::Instant> first_renewal_;  ///< the Lease as it was once the earlier process had gone
  std::optional<Duration> heard_at_;
  std::optional<Duration> well_since_;
  bool has_seen_unready_ = false;          ///< a pod, under the present process
  bool has_seen_devices_missing_ = false;  ///< the same
  std::optional<std::int64_t> first_limit_hits_;
  bool is_back_ = false;
  std::string doubt_;
  Survival survival_;
  Blame blame_ = Blame::Change;
  std::vector<std::string> suspects_;
};

/// Throws std::invalid_argument if no restart could be verified within them.
[[nodiscard]] Verifier::Limits checked(Verifier::Limits limits);

}  // namespace tare::kubelet
