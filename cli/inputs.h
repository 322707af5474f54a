#pragma once

#include <memory>
#include <optional>

#include "cli/options.h"
#include "kubelet/change/proposal.h"

/// From flags to the things that they name.
namespace tare::cli {

/// `name` is a preset or a file, and the default preset if empty. The fixed values of `options` go over it.
[[nodiscard]] reservation::Policy load_policy(const std::string& name, const Options& options);

[[nodiscard]] bool chooses_values(const Options& options);
[[nodiscard]] kubelet::Goal chosen_goal(const Options& options, kubelet::Actor by);

/// The policy that the node already has, computed again.
[[nodiscard]] kubelet::Goal repair_goal(const kubelet::Applied& applied);

/// A machine to plan for, and its kubelet as it was before Tare.
struct Subject {
  reservation::Machine machine;
  reservation::KubeletValues before = reservation::default_kubelet();
};

/// With both --cpus and --memory nothing is read from this machine.
[[nodiscard]] Subject load_subject(const Options& options);

/// For a command that changes nothing, a damaged journal counts as none.
[[nodiscard]] kubelet::Journal read_journal_or_warn(const posix::Root& root);

[[nodiscard]] kubelet::KubeletState read_node_kubelet(const Options& options, const posix::Root& root,
                                                      const kubelet::Journal& journal);

/// Only how the kubelet is started, which is enough for NodeAccess and holds even if its files are broken.
[[nodiscard]] kubelet::KubeletState find_kubelet(const Options& options, const posix::Root& root);

/// The API server as the node reaches it: with the kubelet's own kubeconfig, unless --kubeconfig names another.
struct NodeAccess {
  NodeAccess(const Options& options, const kubelet::KubeletState& state);

  [[nodiscard]] kubelet::ClusterView view() const;

  std::string node;
  std::unique_ptr<k8s::Client> client;
  std::string error;  ///< why there is no client
};

}  // namespace tare::cli
