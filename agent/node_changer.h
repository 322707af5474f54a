#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/node_reader.h"
#include "k8s/client/events.h"
#include "kubelet/change/node_client.h"

namespace tare::agent {

struct NodeSettings {
  std::string node;
  posix::Root root;
  kubelet::Hints hints;
  kubelet::Verifier::Limits limits;
  Seconds wait_after_inconclusive{};
  bool observe_only = false;
  std::stop_token stop;
  std::function<Assignment()> latest;  ///< from the watches, less the Pods; a change can outlast its Assignment
};

/// Runs the node's step for the agent, while it holds the node's lock, and performs the actions that need the policy.
class NodeChanger {
 public:
  struct Parts {
    const NodeSettings& settings;
    k8s::Client& client;
    kubelet::Systemd& systemd;
    NodeReader& reader;
    k8s::EventRecorder& events;
  };
  /// Tells the reporter what a change is doing, and which pods it wants evicted.
  using Progress = std::function<void(const std::string& message, const std::vector<rollout::PodRef>& evict)>;

  /// Throws kubelet::Refusal on a read-only node.
  NodeChanger(Parts parts, const Assignment& assignment);

  /// False while the command has the node; then nothing else may be called.
  [[nodiscard]] bool has_lock() const { return transaction_.has_value(); }
  [[nodiscard]] kubelet::Transaction& transaction() { return transaction_.value(); }

  /// From the API server, and not from the watches. Throws k8s::ApiError.
  [[nodiscard]] kubelet::PreflightFacts read_afresh();

  kubelet::ChangeProgress apply(const Candidate& candidate, const rollout::AgentStep& step, const Progress& progress);

  /// Goes on with what the journal holds: an interrupted change, a taint or cordon that one left, or a health gate.
  kubelet::ChangeProgress go_on();

  /// As an Event on the Node, and in the log.
  void record(const kubelet::Outcome& outcome);

 private:
  [[nodiscard]] kubelet::Request base_request() const;
  [[nodiscard]] kubelet::Proposal propose(const kubelet::PreflightFacts& facts, const kubelet::Goal& goal,
                                          kubelet::ChangeOptions options);
  [[nodiscard]] kubelet::Change check_again(const kubelet::Goal& goal, const Progress& progress);
  [[nodiscard]] kubelet::BoundPods choose_pods_to_drain(const kubelet::Goal& goal);
  [[nodiscard]] kubelet::ActionResult ask_for_evictions(const kubelet::BoundPods& pods, const Progress& progress);
  [[nodiscard]] kubelet::Change plan_rollback(bool is_second_check);

  Parts parts_;
  const Assignment& assignment_;
  kubelet::NodeClient node_;
  std::optional<kubelet::Transaction> transaction_;
};

}  // namespace tare::agent
