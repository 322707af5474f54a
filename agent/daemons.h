#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "advice/forecast.h"
#include "advice/history.h"
#include "host/cgroups.h"
#include "host/process.h"

namespace tare::agent {

/// The node apart from its measured containers.
struct NodeSample {
  host::Usage daemons;                       ///< everything outside pods
  Bytes kernel;                              ///< the kernel's own memory outside pods, which `daemons` leaves out
  std::map<std::string, host::Usage> parts;  ///< "kubelet" and "runtime", which are among the daemons
  Resources used;                            ///< the daemons and the kernel, with CPU as a mean of the last few samples
  std::optional<advice::Sample> for_history;  ///< less its time and its pods; absent in the first sample
  std::optional<std::chrono::microseconds> memory_stall;
  std::optional<std::int64_t> mapping_limit;
  std::optional<Bytes> pods_held;  ///< all pods' memory, less the cache
  std::optional<advice::Forecast> pods_forecast;
};

class NodeMeter {
 public:
  NodeMeter(const posix::Root& root, Span window) : root_(root), cgroups_(root), pods_held_(window) {}

  [[nodiscard]] NodeSample sample(Moment now);

 private:
  struct Part {
    std::optional<host::ProcessId> process;
    std::optional<std::string> cgroup;
    Moment next_search;
  };

  struct CpuTimes {
    Moment at;
    std::optional<std::chrono::microseconds> daemons;
    std::optional<std::chrono::microseconds> kube;
  };

  /// The kubelet and the runtime together.
  struct KubeUse {
    std::optional<std::chrono::microseconds> cpu;
    Bytes working_set;
    Pids tasks;
  };

  void read_slow_figures();
  void sample_part(const std::string& name, const std::vector<std::string_view>& programs, Moment now,
                   NodeSample& sample);
  [[nodiscard]] KubeUse kube_use(const NodeSample& sample) const;
  void note_use(Moment now, NodeSample& sample);

  posix::Root root_;
  host::Cgroups cgroups_;
  host::KernelFiles files_;
  advice::Forecaster pods_held_;
  std::map<std::string, Part> parts_;
  std::deque<CpuTimes> cpu_;
  unsigned samples_ = 0;
  std::optional<std::string> pods_;
  Bytes kernel_;
  std::optional<std::int64_t> mapping_limit_;
};

}  // namespace tare::agent
