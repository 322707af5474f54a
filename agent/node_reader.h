#pragma once

#include <optional>
#include <string>

#include "agent/node_view.h"
#include "kubelet/change/proposal.h"

namespace tare::agent {

/// What the cluster has told the agent.
struct Assignment {
  api::ReportSpec spec;
  std::string approval;
  rollout::Report reported;   ///< the status as the API server has it
  std::string loaded_digest;  ///< the same
  kubelet::ClusterView view;  ///< from the watches
  std::int64_t version = 0;   ///< changes with the spec, the approval and the view

  [[nodiscard]] api::Assignment policy() const { return spec.policy.value_or(api::Assignment()); }
  [[nodiscard]] kubelet::ChangeOptions change_options() const;
};

/// A goal, and what it would take to reach it.
struct Candidate {
  kubelet::Goal goal;
  kubelet::Proposal proposal;

  [[nodiscard]] rollout::Option option() const;
};

/// The node against the policy that it is assigned, and against the one that the agent last applied.
struct Reading {
  reservation::Accounts current;
  Candidate assigned;
  std::optional<Candidate> own;
  bool has_startup_taint = false;
};

/// Reads the node again and again, and remembers what spares work or cannot be found out later. It writes only its
/// record of what the kubelet has loaded.
class NodeReader {
 public:
  NodeReader(posix::Root root, kubelet::Hints hints, kubelet::Systemd& systemd, bool may_write)
      : root_(std::move(root)), hints_(std::move(hints)), systemd_(systemd), may_write_(may_write) {}

  /// From the NodeReport, which is all that outlives an agent that may not write to its node.
  void recall(const std::string& loaded_digest) {
    if (reported_digest_.empty()) reported_digest_ = loaded_digest;
  }
  [[nodiscard]] const std::string& loaded_digest() const { return reported_digest_; }

  /// `is_final` before a restart: the kubelet is looked for afresh, and the record is stored.
  [[nodiscard]] kubelet::PreflightFacts read_facts(const kubelet::Journal& journal, kubelet::ClusterView view,
                                                   bool is_final);
  /// Of the facts that were read last. Absent until the Node and its pods are known.
  [[nodiscard]] std::optional<api::RestartCheck> check_restart(const kubelet::PreflightFacts& facts);
  [[nodiscard]] Reading read(const Assignment& assignment, const kubelet::Journal& journal,
                             const kubelet::PreflightFacts& facts);

 private:
  void keep_loaded(const kubelet::PreflightFacts& facts, bool is_final);

  posix::Root root_;
  kubelet::Hints hints_;
  kubelet::Systemd& systemd_;
  bool may_write_;
  std::optional<host::Process> kubelet_;
  std::optional<kubelet::Loaded> loaded_;
  std::string mounted_digest_;  ///< of the last facts
  std::string reported_digest_;
};

[[nodiscard]] api::RestartCheck to_restart_check(const kubelet::Findings& findings);

}  // namespace tare::agent
