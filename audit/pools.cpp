#include "audit/pools.h"

#include <map>

namespace tare::audit {

Pool pool_of(const Json& object) {
  const Labels labels = document::labels_at(object, {"metadata", "labels"});
  for (const char* key :
       {"karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup", "cloud.google.com/gke-nodepool",
        "kubernetes.azure.com/agentpool", "kops.k8s.io/instancegroup", "worker.gardener.cloud/pool"}) {
    const auto found = labels.find(key);
    if (found != labels.end() && !found->second.empty()) return {found->second, found->first + "=" + found->second};
  }
  const std::string owner = document::text_at(object, {"metadata", "annotations", kOwnerAnnotation});
  if (!owner.empty()) return {owner};

  // On OpenShift a node of any other pool has the role "worker" as well.
  constexpr std::string_view kRole = "node-role.kubernetes.io/";
  Pool pool{std::string(kNoPool)};
  for (const auto& [key, value] : labels) {
    if (!key.starts_with(kRole) || key.size() == kRole.size()) continue;
    if (pool.selector.empty() || pool.name == "worker") pool = {key.substr(kRole.size()), key};
  }
  return pool;
}

Pool pool_by(const Node& node, const std::string& key) {
  if (key == "policy") {
    return {node.report && !node.report->policy.empty() ? node.report->policy : std::string(kNoPool)};
  }
  const std::string value(node.labels.find(key).value_or(""));
  return value.empty() ? Pool{std::string(kNoPool)} : Pool{value, key + "=" + value};
}

std::vector<PoolNodes> group_by_pool(const std::vector<Node>& nodes) {
  std::map<std::string, PoolNodes> by_name;
  for (const Node& node : nodes) {
    PoolNodes& group = by_name.try_emplace(node.pool.name, PoolNodes{node.pool}).first->second;
    if (group.pool.selector != node.pool.selector) group.pool.selector.clear();
    group.nodes.push_back(&node);
  }
  std::vector<PoolNodes> groups;
  groups.reserve(by_name.size());
  for (auto& [name, group] : by_name) groups.push_back(std::move(group));
  return groups;
}

}  // namespace tare::audit
