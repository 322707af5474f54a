#pragma once

#include <optional>
#include <string>
#include <vector>

#include "k8s/client/client.h"
#include "k8s/objects/pod.h"
#include "kubelet/change/journal.h"
#include "kubelet/discover/configuration.h"

namespace tare::kubelet {

/// A node as it is now, and as it was before Tare. Taking one changes nothing.
struct KubeletState {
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

/// Finding the kubelet means reading all of /proc; the process of an earlier state spares that, if it still runs.
[[nodiscard]] KubeletState read_kubelet_state(const posix::Root& root, const Hints& hints, const Journal& journal,
                                              const std::optional<host::Process>& last_seen = std::nullopt);

/// What the API server says of one node.
struct ClusterView {
  std::optional<k8s::Node> node;
  std::optional<std::vector<k8s::Pod>> pods;
  std::string error;  ///< why either is absent
};

[[nodiscard]] std::string pods_path(const std::string& node);
[[nodiscard]] ClusterView view_cluster(k8s::Client& client, const std::string& node);

/// One look at the kubelet's process, its Node and the pods' cgroup. `client` may be null.
[[nodiscard]] Observation observe(const posix::Root& root, k8s::Client* client, const std::string& node);

}  // namespace tare::kubelet
