#pragma once

#include <functional>
#include <list>
#include <map>
#include <set>
#include <string>

#include "reporter/inventory.h"
#include "sizing/pool_capacity.h"

namespace tare::reporter {

/// A running count of the nodes of each placement, which the sizings that use it share, and of each workload's use.
class Pools {
 public:
  enum class News { Usage, Nodes };
  using Tell = std::function<void(const std::string& sizing, News news)>;

  explicit Pools(const Inventory& nodes) : nodes_(nodes) {}

  void node_changed(const NodeEntry& before, const NodeEntry& after, const Tell& tell);

  /// The sizing hears of changes to this count until it leaves.
  [[nodiscard]] const sizing::PoolCapacity& count(const std::string& sizing, const sizing::Placement& placement);
  void leave(const std::string& sizing);
  /// Drops the counts that every sizing has left.
  void prune();

  [[nodiscard]] sizing::PoolCapacity measured(const std::string& workload) const;

 private:
  struct Pool {
    sizing::Placement placement;
    sizing::PoolCapacity pool_capacity;
    std::set<std::string> sizings;

    bool recount(const NodeEntry& before, const NodeEntry& after);
  };

  void count_use(const NodeEntry& entry, const NodeEntry& other, int sign, const Tell& tell);

  const Inventory& nodes_;
  std::list<Pool> pools_;
  std::map<std::string, sizing::PoolCapacity> measured_;
};

}  // namespace tare::reporter
