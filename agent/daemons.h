#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "advice/forecast.h"
#include "advice/history.h"
#include "agent/services.h"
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
  std::optional<std::chrono::microseconds> daemons_stall;  ///< of the kubelet's slice
  api::DaemonDetails details;                              ///< its rates are means of the last few samples
  std::optional<std::int64_t> mapping_limit;
  std::optional<Bytes> pods_held;  ///< all pods' memory, less the cache
  std::optional<advice::Forecast> pods_forecast;
};

class NodeMeter {
 public:
  NodeMeter(const posix::Root& root, Span window)
      : root_(root.keeping_open()), cgroups_(root_), services_(root), pods_held_(window) {}

  [[nodiscard]] NodeSample sample(Moment now);

 private:
  struct Part {
    std::optional<host::ProcessId> process;
    std::optional<std::string> cgroup;
    Moment next_search;
  };

  struct Counters {
    Moment at;
    std::optional<std::chrono::microseconds> daemons;
    std::optional<std::chrono::microseconds> kube;
    std::optional<std::chrono::microseconds> stall;
    std::optional<std::int64_t> major_faults;
  };

  /// The kubelet and the runtime together.
  struct KubeUse {
    std::optional<std::chrono::microseconds> cpu;
    Bytes memory;
    Pids tasks;
  };

  [[nodiscard]] bool is_slow_sample() const;
  void read_slow_figures();
  [[nodiscard]] host::Usage read_daemons(const std::string& pods, const host::Usage& pods_usage);
  [[nodiscard]] std::optional<host::Usage> usage_of(const Part& part) const;
  void sample_part(const std::string& name, const std::vector<std::string_view>& programs, Moment now,
                   NodeSample& sample);
  [[nodiscard]] KubeUse kube_use(const NodeSample& sample) const;
  [[nodiscard]] std::string kubelets_slice() const;
  void note_use(Moment now, NodeSample& sample);
  void note_pressure(api::DaemonDetails& details) const;

  posix::Root root_;
  host::Cgroups cgroups_;
  ServiceMeter services_;
  advice::Forecaster pods_held_;
  std::map<std::string, Part> parts_;
  std::deque<Counters> counters_;
  unsigned samples_ = 0;
  std::optional<std::string> pods_;
  Bytes daemons_needed_;  ///< in the last sample
  Bytes kernel_;
  std::optional<std::int64_t> mapping_limit_;
};

}  // namespace tare::agent
