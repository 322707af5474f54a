#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/pod.h"
#include "k8s/client.h"
#include "kubelet/change/journal.h"
#include "kubelet/configuration.h"

namespace tare::kubelet {

/// A node as it is now, and as it was before Tare. Taking one changes nothing.
struct Survey {
  Hints hints;
  Installation installation;
  reservation::Machine machine;
  Configuration configured;  ///< what its next start would read
  Configuration running;     ///< the same, with the flags that it was started with, and without Tare's writes since
  Files original_files;
  Installation original_installation;
  Configuration original;
  std::vector<std::string> edited;  ///< files that have changed since the kubelet started

  [[nodiscard]] const posix::Root& root() const { return original_files.root(); }
};

/// Finding the kubelet means reading all of /proc; the process of an earlier survey spares that, if it still runs.
[[nodiscard]] Survey take_survey(const posix::Root& root, const Hints& hints, const Journal& journal,
                                 const std::optional<host::Process>& last_seen = std::nullopt);

/// What the API server says of one node.
struct ClusterView {
  std::optional<cluster::Node> node;
  std::optional<std::vector<cluster::Pod>> pods;
  std::string error;  ///< why either is absent
};

[[nodiscard]] std::string pods_path(const std::string& node);
[[nodiscard]] ClusterView view_cluster(k8s::Client& client, const std::string& node);

/// One look at the kubelet's process, its Node and the pods' cgroup. `client` may be null.
[[nodiscard]] Observation observe(const posix::Root& root, k8s::Client* client, const std::string& node);

}  // namespace tare::kubelet
