#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "host/process.h"
#include "k8s/objects/node.h"
#include "reservation/accounts.h"

namespace tare::kubelet {

/// How a kubelet shows that it runs on certain values.
struct Expectation {
  reservation::KubeletValues values;
  std::optional<Pids> pid_limit;  ///< of the pods' cgroup; absent where the kubelet sets none
  bool has_node = true;           ///< false for a kubelet with no API server
};

struct Observation {
  std::optional<host::ProcessId> process;
  std::optional<k8s::Node> node;
  std::string node_error;  ///< why there is no `node`
  std::optional<Pids> pid_limit;
};

/// The first way in which the Node's allocatable or the pods' cgroup differs from `expected`, of what was observed.
[[nodiscard]] std::optional<std::string> find_difference(const Expectation& expected, const Observation& seen);

/// Judges a restart from one observation after another. A health check would not do: it can pass before a fatal
/// check of the configuration has run.
class Verifier {
 public:
  using Duration = std::chrono::milliseconds;
  enum class Verdict { Wait, Good, Bad };
  struct Limits {
    Duration timeout = std::chrono::seconds(120);
    Duration settle = std::chrono::seconds(10);  ///< how long the new process must stay up
  };

  /// With `one_process`, a second new process is a failure; without, it starts the wait again.
  Verifier(Expectation expected, std::optional<host::ProcessId> old, Limits limits, bool one_process)
      : expected_(std::move(expected)), old_(old), limits_(limits), one_process_(one_process) {}

  [[nodiscard]] Verdict observe(const Observation& seen, Duration elapsed);

  /// What is still missing.
  [[nodiscard]] const std::string& doubt() const { return doubt_; }
  [[nodiscard]] bool process_is_steady() const { return steady_; }

 private:
  Expectation expected_;
  std::optional<host::ProcessId> old_;
  Limits limits_;
  bool one_process_;
  std::optional<host::ProcessId> current_;
  Duration since_{};
  bool steady_ = false;
  std::string doubt_;
};

}  // namespace tare::kubelet
