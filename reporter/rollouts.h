#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "api/policy.h"
#include "reporter/inventory.h"
#include "reporter/resource.h"
#include "telemetry/metrics.h"

namespace tare::reporter {

/// Every ReservationPolicy, its nodes, and whose turn it is.
class Rollouts {
 public:
  /// `recheck` is told of each node whose NodeReport or taint may now be out of date. A node counts as starting
  /// for `start_length` after it joined.
  Rollouts(const Inventory& nodes, k8s::Client& client, k8s::EventRecorder& events, Seconds start_length,
           std::function<void(const std::string&)> recheck)
      : nodes_(nodes), client_(client), events_(events), start_length_(start_length), recheck_(std::move(recheck)) {}

  /// `object` is null once the policy is deleted.
  void policy_changed(const std::string& name, const Json* object);
  /// Says whether the node's place in a rollout has changed.
  bool node_changed(const std::string& name);

  /// Ends and gives grants, and writes the policy's status. A node sees a grant only once it is recorded there.
  void reconcile(const std::string& name);
  void schedule_all();
  WorkQueue& queue() { return queue_; }

  /// The policy and the leave for a node's report.
  [[nodiscard]] api::ReportSpec orders_for(const k8s::Node& node) const;
  [[nodiscard]] bool may_lift_taint(const k8s::Node& node) const;

  void add_metrics(telemetry::Scrape& scrape) const;

 private:
  struct Policy {
    OwnedStatus resource;
    std::string error;
    rollout::Strategy strategy;
    api::Assignment assignment;
    rollout::Progress recorded;  ///< as the API server has it
    rollout::Revision revision;  ///< as it is about to be recorded
    rollout::Fleet fleet;
    std::set<std::string> tied;
  };

  void read_spec(const std::string& name, const Json& object, Policy& policy);
  void take_progress(Policy& policy);
  void reclassify_all();
  [[nodiscard]] bool is_late(const k8s::Node& node, const std::string& policy) const;
  void announce(const Policy& policy, const std::vector<Condition>& conditions, const Json& earlier_status);
  [[nodiscard]] const Policy* policy_of(const std::string& node) const;
  [[nodiscard]] std::pair<const Policy*, const rollout::Grant*> grant_for(const std::string& node) const;

  const Inventory& nodes_;
  k8s::Client& client_;
  k8s::EventRecorder& events_;
  Seconds start_length_;
  std::function<void(const std::string&)> recheck_;
  std::map<std::string, Policy> policies_;
  std::map<std::string, rollout::Claim> claims_;
  WorkQueue queue_;
};

}  // namespace tare::reporter
