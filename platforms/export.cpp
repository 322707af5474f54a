#include "platforms/export.h"

#include "platforms/writers.h"

namespace tare::platforms {

const std::vector<Target>& targets() {
  static const std::vector<Target> kTargets{
      {"nodeadm", write_nodeadm},
      {"bottlerocket", write_bottlerocket},
      {"karpenter-cel", write_karpenter_cel, false},
      {"gke", write_gke},
      {"aks", write_aks},
      {"openshift", write_openshift},
      {"gardener", write_gardener},
      {"talos", write_talos},
      {"k3s", write_k3s},
      {"kops", write_kops},
      {"cluster-api", write_cluster_api},
      {"autoscaler-aws", write_autoscaler_aws},
      {"autoscaler-azure", write_autoscaler_azure},
      {"autoscaler-cluster-api", write_autoscaler_cluster_api},
  };
  return kTargets;
}

std::vector<std::string_view> target_names() {
  std::vector<std::string_view> names;
  for (const Target& target : targets()) names.push_back(target.name);
  return names;
}

}  // namespace tare::platforms
