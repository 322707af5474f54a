#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fleet/prometheus/survey.h"

/// What to ask, given the series that a store has.
namespace tare::fleet::prometheus {

/// The ways to the daemons' use, from the best to the worst.
enum class Method {
  Agent,         ///< Tare's own series
  Cgroups,       ///< cAdvisor's root cgroup, less the pods' cgroup
  NodeExporter,  ///< the machine, less the sum of cAdvisor's pods
};
inline constexpr std::array kMethods{Method::Agent, Method::Cgroups, Method::NodeExporter};

/// One figure of a node. The arithmetic is left to Tare, because two exporters seldom name a node alike.
enum class Term {
  // Read at each of Grid::points.
  NodeWorkingSet,
  PodsWorkingSet,
  NodeActiveFiles,
  PodsActiveFiles,
  NodeAnonymous,
  PodsAnonymous,
  // Read at each of Grid::steps.
  NodeKernel,  ///< the kernel's memory within NodeWorkingSet
  PodsKernel,
  Unreclaimable,  ///< the machine's kernel memory
  Reclaimable,
  NodeMapped,
  PodsMapped,
  MachineMemory,
  NodeCpu,
  PodsCpu,
  RunningPods,  ///< by the kubelet
  CountedPods,  ///< by cAdvisor's series, which costs more
  DaemonsMemory,
  DaemonsCpu,
  DaemonsPids,
  KubeMemory,
  KubeCpu,
  KubePids,
};

[[nodiscard]] constexpr bool changes_quickly(Term term) { return term <= Term::PodsAnonymous; }

/// The times that are read. A week has a point every 5 minutes, and a step every 30.
struct Grid {
  static constexpr std::int64_t kPointsPerStep = 6;

  Range steps;

  Grid(Seconds length, Time to);
  /// The points that lead up to each of some steps.
  [[nodiscard]] static Range points_of(const Range& some_steps);
  [[nodiscard]] Range points() const { return points_of(steps); }
  /// The time that a figure of CPU is the mean of.
  [[nodiscard]] Seconds cpu_window() const;
};

/// Its text is for `fill_in`.
struct Query {
  Exporter exporter;
  std::string text;
};

struct QueryPlan {
  std::map<Term, Query> queries;
  bool adds_up_containers = false;  ///< the store has no series of the pods' own cgroups

  [[nodiscard]] bool has(Term term) const { return queries.contains(term); }
  [[nodiscard]] bool gives_memory() const;
};
using Plans = std::map<Method, QueryPlan>;

/// What a query gives, if anything, at one instant and for a few nodes.
using Probe = std::function<std::optional<double>(const Query&)>;

[[nodiscard]] QueryPlan plan_for(Method method, const Grid& grid, const Probe& probe);

/// Whether `method` is the best there is for the node at some time in or near `stretch`.
[[nodiscard]] bool is_needed(Method method, const Plans& plans, const Survey& survey, const std::string& node,
                             const Range& stretch);

}  // namespace tare::fleet::prometheus
