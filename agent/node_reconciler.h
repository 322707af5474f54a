#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/bus.h"
#include "agent/memory.h"
#include "agent/node_changer.h"
#include "agent/standing_check.h"

namespace tare::agent {

/// The loop around rollout::step: it observes the node, stores what the step remembers, and performs its actions.
class NodeReconciler {
 public:
  /// `announce` is called during a change, which takes a while.
  NodeReconciler(NodeSettings settings, k8s::Client& client, std::function<void(const NodeView&)> announce);

  /// Whether what `reconcile` last said still stands, which costs far less to find out.
  [[nodiscard]] bool confirm(std::int64_t assignment_version) { return standing_.confirm(assignment_version); }
  /// Looks at the node, does what the assignment allows, and says how things then stand.
  [[nodiscard]] NodeView reconcile(const Assignment& assignment);

 private:
  struct Round;

  [[nodiscard]] NodeView view_of(const Round& round, const rollout::AgentStep& step) const;
  void load_journal(Round& round) const;
  bool lock(Round& round);
  void perform(Round& round, const rollout::AgentStep& step);
  [[nodiscard]] kubelet::PreflightFacts check_restart(Round& round, bool afresh);
  void observe(Round& round, bool afresh);
  void go_on(Round& round);
  void apply(Round& round, const rollout::AgentStep& step);
  void take_result(Round& round, const kubelet::ChangeProgress& progress);
  void lift_leftover_block(Round& round);

  StandingCheck standing_;
  NodeSettings settings_;
  k8s::Client& client_;
  std::function<void(const NodeView&)> announce_;
  Bus bus_;
  k8s::EventRecorder events_;
  NodeReader reader_;
  std::optional<api::RestartCheck> restart_;  ///< the last, which stands during a change
  Unstored unstored_;
  std::int64_t whole_checks_ = 0;
};

}  // namespace tare::agent
