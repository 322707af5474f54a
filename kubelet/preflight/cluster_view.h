#pragma once

#include <optional>
#include <string>

#include "k8s/client/client.h"
#include "kubelet/preflight/own_node.h"

namespace tare::kubelet {

/// What the API server says of one node.
struct ClusterView {
  std::optional<OwnNode> node;
  std::optional<BoundPods> pods;
  std::string error;  ///< why either is absent
};

[[nodiscard]] std::string node_path(const std::string& node);
[[nodiscard]] std::string pods_path(const std::string& node);

/// Throws k8s::ApiError, also if there is none.
[[nodiscard]] OwnNode get_node(k8s::Client& client, const std::string& name);
[[nodiscard]] ClusterView view_cluster(k8s::Client& client, const std::string& node);

}  // namespace tare::kubelet
