#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "reporter/sizing/measures.h"
#include "reporter/sizing/pass.h"
#include "reporter/sizing/pools.h"
#include "reporter/sizing/target_watches.h"
#include "sizing/claim.h"
#include "telemetry/metrics.h"

namespace tare::reporter {

/// Runs the sizing's step for every WorkloadSizing: stores what it decides, and then performs it.
class SizingController {
 public:
  SizingController(k8s::Loop& loop, k8s::Client& client, const Inventory& nodes, TargetWatches::Options watching,
                   std::function<void(const std::string& node)> measure_changed);

  /// `object` is null once the sizing is deleted, which leaves its workloads as they are.
  void sizing_changed(const std::string& key, const Json* object);
  void node_changed(const NodeEntry& before, const NodeEntry& after);

  void set_leading(bool is_leading);

  /// The pods that a node's agent is to measure; absent while that is not known.
  [[nodiscard]] std::optional<std::vector<api::Measure>> measure(const std::string& node) const {
    return measures_.of(node);
  }

  void add_metrics(telemetry::Scrape& scrape) const;

 private:
  /// Between reconciles its documents are text, which is many times smaller.
  struct Sizing {
    OwnedStatus resource;  ///< packed
    std::string spec;
    sizing::Claim claim;      ///< of the last valid spec
    bool is_writing = false;  ///< a worker has writes that the status does not show yet
  };
  using Sizings = std::map<std::string, Sizing>;

  /// Those of a namespace, or all for an empty one.
  [[nodiscard]] std::pair<Sizings::const_iterator, Sizings::const_iterator> sizings_in(
      const std::string& namespace_) const;
  /// Those of them with a target of that name, or all for an empty one.
  [[nodiscard]] std::vector<std::string> sizings_of(const std::string& namespace_, const std::string& target) const;
  [[nodiscard]] std::optional<std::string> older_claim(const Sizing& sizing, const sizing::TargetRef& target) const;
  [[nodiscard]] Clock::duration paced(Clock::duration least) const;
  void target_changed(const std::string& namespace_, const std::string& name, TargetWatches::Change change);
  void status_changed(const std::string& key, Sizing& sizing);
  void follow_targets();
  [[nodiscard]] Work reconcile(const std::string& key);
  [[nodiscard]] Work decide(const std::string& key, const std::shared_ptr<SizingPass>& pass);
  [[nodiscard]] Work finish(const std::string& key, const SizingPass& pass);

  k8s::Client& client_;
  k8s::NamespaceReader reader_;
  k8s::EventRecorder events_;
  bool is_leading_ = false;
  Sizings sizings_;
  Pools pools_;
  TargetWatches watches_;
  Measures measures_;
  WorkQueue queue_;
};

}  // namespace tare::reporter
