#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "k8s/client/informer.h"
#include "reporter/inventory.h"
#include "reporter/sizing/pass.h"
#include "sizing/pool_capacity.h"
#include "telemetry/metrics.h"

namespace tare::reporter {

/// Every WorkloadSizing, a running count of its pools, and a watch of each of its targets by name.
class SizingController {
 public:
  SizingController(k8s::Loop& loop, k8s::Client& client, const Inventory& nodes, std::function<void()> measure_changed);

  /// `object` is null once the sizing is deleted, which leaves its workloads as they are.
  void sizing_changed(const std::string& key, const Json* object);
  void node_changed(const NodeEntry& before, const NodeEntry& after);

  void set_leading(bool is_leading);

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
    std::shared_ptr<const sizing::Spec> spec = std::make_shared<sizing::Spec>();
    std::vector<GroupPools> pools;  ///< one for each group
    std::map<std::string, std::unique_ptr<k8s::Informer>> watches;
    bool is_writing = false;  ///< a worker has writes that the status does not show yet
  };

  [[nodiscard]] const sizing::PoolCapacity& pool_capacity(Pool& pool, const sizing::Placement& placement) const;
  [[nodiscard]] std::optional<std::string> older_claim(const Sizing& sizing, const sizing::Target& target) const;
  void watch_targets(const std::string& key, Sizing& sizing, const SizingFacts& facts);
  void update_measure();
  [[nodiscard]] Work reconcile(const std::string& key);
  [[nodiscard]] Work decide(const std::string& key, const std::shared_ptr<SizingPass>& pass);
  [[nodiscard]] Work finish(const std::string& key, const SizingPass& pass);

  k8s::Loop& loop_;
  k8s::Client& client_;
  k8s::EventRecorder events_;
  const Inventory& nodes_;
  std::function<void()> measure_changed_;
  std::map<std::string, Sizing> sizings_;
  std::vector<api::Measure> measure_;
  WorkQueue queue_;
};

}  // namespace tare::reporter
