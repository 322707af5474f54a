#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "audit/savings.h"
#include "audit/scenario.h"

namespace tare::audit {

/// What a node's daemons may use: its reservations, or where the split is unknown, all that it holds back.
[[nodiscard]] Resources room_for_daemons(const fleet::Node& node);

/// One scenario over several nodes.
struct Trial {
  Change change;
  std::size_t selected = 0;
  std::size_t refused = 0;  ///< nodes, at the worst end
  std::size_t rejected_pods = 0;
  std::size_t tied = 0;  ///< nodes
  std::set<std::string> tied_policies;
  std::size_t short_of_memory = 0;  ///< nodes whose daemons have used more than it would reserve
  std::size_t short_of_cpu = 0;
  std::size_t fewer_pods = 0;      ///< nodes whose maxPods it lowers
  std::optional<Savings> savings;  ///< absent if the pods are unknown
};

/// The nodes that one source measured in one way, and the range of their spans.
struct Evidence {
  std::size_t nodes = 0;
  Seconds shortest = Seconds::max();
  Seconds longest{};
  Seconds oldest{};  ///< the age of a stale NodeReport
};

/// The sum of a pool's nodes, or of all.
struct Totals {
  std::size_t nodes = 0;
  Resources capacity;
  Resources allocatable;
  Resources held_back;
  Resources requested;
  std::map<std::string, std::size_t> formulas;  ///< nodes, by the presets that they match; "" for none
  std::optional<double> monthly_cost = 0;       ///< of the nodes; absent if one has no price
  std::size_t nodes_needed = 0;                 ///< for today's pods, packed tightly

  // Of the measured nodes only.
  std::size_t measured = 0;
  Resources room;
  Resources used;
  Resources unused;
  Resources shortfall;
  std::map<std::pair<fleet::Source, bool>, Evidence> evidence;  ///< by source, and whether the figure is a peak

  std::vector<Trial> trials;  ///< by scenario

  void add(const fleet::Node& node, const std::vector<Prediction>& predictions);
};

}  // namespace tare::audit
