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
  bool observe_only = false;
  std::stop_token stop;
  std::function<Assignment()> latest;  ///< from the watches, less the Pods; a change can outlast its Assignment
};

/// Pods that were to be evicted are still there. The node is uncordoned, and unchanged.
struct DrainTimeout {
  std::string message;
};

/// Performs what the agent's step has decided, while it holds the node's lock.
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
  [[nodiscard]] kubelet::Facts read_afresh();

  kubelet::Outcome apply(const Candidate& candidate, const std::string& grant, const std::vector<Time>& repairs,
                         const Progress& progress);
  [[nodiscard]] const std::optional<DrainTimeout>& drain_timeout() const { return drain_timeout_; }
  /// Its grant was taken back, or its policy edited, during the drain.
  [[nodiscard]] bool was_called_off() const { return was_called_off_; }

  /// Finishes a pending change, or takes one look at a node in its health gate.
  std::optional<kubelet::Outcome> recover();

  /// As an Event on the Node, and in the log.
  void record(const std::string& summary, const kubelet::Outcome& outcome);

 private:
  [[nodiscard]] kubelet::Proposal check_under_cordon(const kubelet::Goal& goal, kubelet::Manner manner,
                                                     const Progress& progress);
  void drain(const kubelet::BoundPods& pods, const Progress& progress);
  void check_still_wanted(const kubelet::BoundPods& pods);
  void look_at_gate();
  void put_back(const kubelet::HealthGate& gate);

  Parts parts_;
  const Assignment& assignment_;
  kubelet::NodeClient node_;
  std::optional<kubelet::Transaction> transaction_;
  std::optional<kubelet::OwnNode> fresh_node_;
  std::optional<DrainTimeout> drain_timeout_;
  bool has_seen_cordon_ = false;
  bool was_called_off_ = false;
};

}  // namespace tare::agent
