#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "agent/history.h"
#include "host/cgroups.h"
#include "host/process.h"
#include "k8s/objects/time.h"

namespace tare::agent {

/// The node apart from its measured containers.
struct NodeSample {
  host::Usage daemons;                       ///< everything outside pods
  std::map<std::string, host::Usage> parts;  ///< "kubelet" and "runtime", which are among the daemons
  Resources used;                            ///< the daemons, with CPU as a mean of the last few samples
  Resources peak;
  Time observed_since;
  std::optional<std::chrono::microseconds> memory_stall;
  std::optional<std::int64_t> mapping_limit;
  std::optional<Bytes> pods_held;  ///< all pods' memory, less the cache
  std::optional<double> pods_growth;
};

/// A quarter above the peak, rounded up: advice for kube-reserved and system-reserved together.
[[nodiscard]] Resources suggest_reservation(const Resources& peak);

class NodeMeter {
 public:
  NodeMeter(const posix::Root& root, Span window) : root_(root), cgroups_(root), pods_history_(window) {}

  [[nodiscard]] NodeSample sample(Moment now);

 private:
  struct Part {
    std::optional<host::ProcessId> process;
    std::optional<std::string> cgroup;
    Moment next_search;
  };

  void sample_part(const std::string& name, const std::vector<std::string_view>& programs, Moment now,
                   NodeSample& sample);
  void note_use(Moment now, NodeSample& sample);

  posix::Root root_;
  host::Cgroups cgroups_;
  History pods_history_;
  std::map<std::string, Part> parts_;
  std::deque<std::pair<Moment, std::chrono::microseconds>> cpu_;
  Resources peak_;
  Time since_ = k8s::now();
};

}  // namespace tare::agent
