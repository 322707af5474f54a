#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "k8s/client/watcher.h"
#include "reporter/inventory.h"
#include "reporter/resource.h"
#include "sizing/pool_capacity.h"
#include "telemetry/metrics.h"

namespace tare::reporter {

/// Every WorkloadSizing, a running count of its pools, and a watch of each of its targets by name.
class Sizings {
 public:
  struct Hooks {
    std::function<void(const std::string&)> target_changed;  ///< with the sizing's key, from a watch's thread
    std::function<void()> measure_changed;
  };

  Sizings(const Inventory& nodes, k8s::Client& client, k8s::EventRecorder& events, Hooks hooks)
      : nodes_(nodes), client_(client), events_(events), hooks_(std::move(hooks)) {}

  /// `object` is null once the sizing is deleted, which leaves its workloads as they are.
  void sizing_changed(const std::string& key, const Json* object);
  void node_changed(const NodeEntry& before, const NodeEntry& after);

  void reconcile(const std::string& key);
  void schedule_all();
  WorkQueue& queue() { return queue_; }

  /// The pods that agents are to measure.
  [[nodiscard]] const std::vector<api::Measure>& measure() const { return measure_; }

  void add_metrics(telemetry::Scrape& scrape) const;

 private:
  enum class News { None, Usage, Nodes };  ///< in rising urgency
  struct Pool {
    std::string workload;  ///< the name that agents report the group's pods under
    std::optional<sizing::Placement> placement;
    sizing::PoolCapacity pool_capacity;

    News recount(const NodeEntry& before, const NodeEntry& after);
  };
  struct GroupPools {
    Pool as_planned;
    Pool as_now;  ///< counted only once it is asked for
  };
  struct Sizing {
    OwnedStatus resource;
    std::string error;
    sizing::Spec spec;
    std::vector<GroupPools> pools;  ///< one for each group
    std::map<std::string, std::unique_ptr<k8s::Watcher>> watches;
  };

  [[nodiscard]] const sizing::PoolCapacity& pool_capacity(Pool& pool, const sizing::Placement& placement) const;
  [[nodiscard]] std::optional<std::string> older_claim(const Sizing& sizing, const sizing::Target& target) const;
  void watch_targets(const std::string& key, Sizing& sizing, const std::set<std::string>& paths);
  void update_measure();

  const Inventory& nodes_;
  k8s::Client& client_;
  k8s::EventRecorder& events_;
  Hooks hooks_;
  std::map<std::string, Sizing> sizings_;
  std::vector<api::Measure> measure_;
  WorkQueue queue_;
};

}  // namespace tare::reporter
