#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/report.h"
#include "k8s/objects/node.h"

namespace tare::audit {

/// The resources that tables show, and those that a Node's status has.
inline constexpr std::array kShown{Resource::Cpu, Resource::Memory};
inline constexpr std::array kAllocatable{Resource::Cpu, Resource::Memory, Resource::Storage};

/// As small as can be, because every pod of a cluster is in memory at once.
struct Pod {
  std::string name;  ///< namespace/name
  Time created;
  bool is_critical = false;  ///< the kubelet would evict others to admit it
  Millicores cpu;
  Bytes memory;
  Bytes storage;

  [[nodiscard]] std::int64_t request(Resource resource) const {
    return resource == Resource::Cpu ? cpu.value : resource == Resource::Memory ? memory.value : storage.value;
  }
};

struct Pool {
  std::string name;
  std::string selector;  ///< for -l; empty if labels cannot pick the pool out
};

/// From the best to the worst.
enum class Source { NodeReport, Prometheus, Kubelet, MetricsApi };

/// What a node's daemons use: the peak within `span`, or with no span the use at one instant.
struct Usage {
  Source source = Source::NodeReport;
  Resources amounts;
  Seconds span{};

  [[nodiscard]] bool is_peak() const { return span > Seconds(); }
};

/// All that is known of one node.
struct Node : k8s::Node {
  Pool pool;
  std::string address;    ///< its InternalIP
  std::vector<Pod> pods;  ///< in the order in which a starting kubelet admits them
  Resources requested;
  std::optional<Report> report;
  std::vector<std::string> formulas;  ///< the presets that give exactly what it holds back
  /// How the sum is split: by its NodeReport, or else by its formula. A Node shows only the sum.
  std::optional<reservation::Accounts> split;
  std::optional<Usage> usage;

  /// Both reservations and the hard eviction threshold.
  [[nodiscard]] Resources held_back() const;
  /// Both reservations; unknown without the split.
  [[nodiscard]] Resources reserved() const;
};

/// Adds what is known of `more`, which may be negative, and stops at the largest amount there can be.
void add(Resources& sum, const Resources& more);

}  // namespace tare::audit
