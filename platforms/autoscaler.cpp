#include "document/yaml.h"
#include "platforms/writers.h"

namespace tare::platforms {
namespace {

// The autoscaler takes each value as both capacity and allocatable, and it is allocatable that pods must fit in.
Export allocatable_tags(const Subject& subject, const std::string& prefix, std::initializer_list<Resource> resources,
                        const std::string& place) {
  const Resources& allocatable = subject.plan.accounts.allocatable;
  Json tags = Json::object();
  for (const Resource resource : resources) {
    if (!allocatable[resource]) continue;
    const std::int64_t amount = allocatable.of(resource);
    tags[prefix + std::string(names_of(resource).kubelet)] =
        reservation::format_amount(resource, resource == Resource::Cpu ? amount : amount - amount % kMi);
  }
  return {document::to_yaml(tags),
          {},
          {"set these as " + place,
           "they are allocatable, so give a real node's MemTotal as --memory, and not the machine's nominal size"}};
}

}  // namespace

Export write_autoscaler_aws(const Subject& subject) {
  return allocatable_tags(subject, "k8s.io/cluster-autoscaler/node-template/resources/",
                          {Resource::Cpu, Resource::Memory, Resource::Storage}, "tags of the Auto Scaling group");
}

Export write_autoscaler_azure(const Subject& subject) {
  return allocatable_tags(subject, "k8s.io_cluster-autoscaler_node-template_resources_",
                          {Resource::Cpu, Resource::Memory, Resource::Storage}, "tags of the scale set");
}

Export write_autoscaler_cluster_api(const Subject& subject) {
  return allocatable_tags(subject, "capacity.cluster-autoscaler.kubernetes.io/", {Resource::Cpu, Resource::Memory},
                          "annotations of the MachineDeployment or MachineSet");
}

}  // namespace tare::platforms
