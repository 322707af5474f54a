#include "kubelet/preflight/cluster_view.h"

namespace tare::kubelet {

std::string node_path(const std::string& node) { return "/api/v1/nodes/" + k8s::escape(node); }

std::string pods_path(const std::string& node) {
  return k8s::with_query("/api/v1/pods", "fieldSelector", "spec.nodeName=" + node);
}

OwnNode get_node(k8s::Client& client, const std::string& name) {
  const auto node = client.get(node_path(name));
  if (!node) throw k8s::ApiError("there is no Node named " + name, k8s::ApiError::kNotFound);
  return read_own_node(*node);
}

ClusterView view_cluster(k8s::Client& client, const std::string& node) {
  ClusterView view;
  try {
    view.node = get_node(client, node);
    BoundPods pods;
    client.list(pods_path(node), [&](const Json& pod) { pods.push_back(read_bound_pod(pod)); });
    view.pods = std::move(pods);
  } catch (const k8s::ApiError& error) {
    view.error = error.what();
  }
  return view;
}

}  // namespace tare::kubelet
