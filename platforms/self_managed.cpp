#include <fmt/format.h>

#include "document/yaml.h"
#include "platforms/settings.h"
#include "platforms/writers.h"

namespace tare::platforms {
namespace {

using reservation::Group;

std::string manifest(const char* version, const char* kind, Json rest) {
  rest.update({{"apiVersion", version}, {"kind", kind}});
  return document::to_yaml(rest);
}

}  // namespace

Export write_nodeadm(const Subject& subject) {
  Export result{manifest("node.eks.aws/v1alpha1", "NodeConfig",
                         nested({"spec", "kubelet", "config"}, kubelet_maps(subject.plan.own, subject)))};
  warn_of_defaults(subject.plan.own, Group::Kube, "EKS", result);
  result.notes = {"add this to the launch template's user data, as a MIME part of type application/node.eks.aws"};
  return result;
}

Export write_bottlerocket(const Subject& subject) {
  Export result;
  reservation::Settings settings = whole_maps(subject.plan);
  for (const Group side : {Group::Kube, Group::System}) {
    keep_only({"cpu", "memory", "ephemeral-storage"}, side, "Bottlerocket", settings, result);
  }
  keep_only({"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
             "pid.available"},
            Group::Eviction, "Bottlerocket", settings, result);
  std::vector<std::string> tables;
  if (subject.sets_max_pods)
    tables.push_back(fmt::format("[settings.kubernetes]\nmax-pods = {}\n", subject.plan.max_pods));
  for (const Group group : reservation::kGroups) {
    if (settings[group].empty()) continue;
    tables.push_back(fmt::format("[settings.kubernetes.{}]\n", names_of(group).flag));
    for (const auto& [key, value] : settings[group]) {
      // Both 100% and 0% turn a signal off, and Bottlerocket takes only the second.
      tables.back() += fmt::format("{} = {:?}\n", group == Group::Eviction ? fmt::format("{:?}", key) : key,
                                   value == "100%" ? "0%" : value);
    }
  }
  result.text = fmt::format("{}", fmt::join(tables, "\n"));
  warn_of_defaults(settings, Group::Kube, "Bottlerocket", result);
  result.notes = {"add this to the instances' user data"};
  return result;
}

Export write_openshift(const Subject& subject) {
  const reservation::Settings settings = whole_maps(subject.plan);
  const Json pool = nested({"matchLabels", "pools.operator.machineconfiguration.openshift.io/worker"}, "");
  Export result{
      manifest("machineconfiguration.openshift.io/v1", "KubeletConfig",
               {{"metadata", {{"name", "tare-reservations"}}},
                {"spec", {{"machineConfigPoolSelector", pool}, {"kubeletConfig", kubelet_maps(settings, subject)}}}})};
  warn_of_defaults(settings, Group::System, "OpenShift", result);
  result.notes = {"applying this reboots each node of the pool \"worker\"; edit the selector for another pool"};
  if (!settings[Group::System].empty()) {
    result.notes.emplace_back(
        "OpenShift refuses systemReserved beside autoSizingReserved: true, and reserves 1Gi of "
        "storage unless that key is set");
  }
  return result;
}

Export write_talos(const Subject& subject) {
  const reservation::Settings settings = whole_maps(subject.plan);
  Export result{document::to_yaml(nested({"machine", "kubelet", "extraConfig"}, kubelet_maps(settings, subject)))};
  result.notes = {
      "pass this to talosctl patch machineconfig; if the machine has a KubeletConfig document (Talos 1.14), "
      "put the maps under its `config` instead, as having both is an error"};
  if (settings[Group::System].empty()) {
    warn_of_defaults(settings, Group::System, "Talos", result);
  } else {
    result.notes.emplace_back("any systemReserved key drops all of Talos's defaults for that map");
  }
  return result;
}

Export write_k3s(const Subject& subject) {
  Json arguments = Json::array();
  for (const auto& [name, value] : kubelet_flags(subject)) arguments.push_back(name + "=" + value);
  return {document::to_yaml({{"kubelet-arg+", arguments}}),
          {},
          {"save this as /etc/rancher/k3s/config.yaml.d/90-tare.yaml, or the same under rke2, and restart the service",
           "from 1.32, `tare plan -o kubelet` gives a drop-in for /var/lib/rancher/k3s/agent/etc/kubelet.conf.d"}};
}

Export write_kops(const Subject& subject) {
  const reservation::Settings settings = whole_maps(subject.plan);
  Json kubelet = kubelet_maps(settings, subject);
  if (!settings[Group::Eviction].empty()) {
    kubelet["evictionHard"] = format_flag_value(Group::Eviction, settings[Group::Eviction]);
  }
  return {manifest("kops.k8s.io/v1alpha2", "InstanceGroup", nested({"spec", "kubelet"}, kubelet)),
          {},
          {"merge this into the InstanceGroup; a Cluster takes the same spec.kubelet"}};
}

Export write_cluster_api(const Subject& subject) {
  Json arguments = Json::array();
  for (const auto& [name, value] : kubelet_flags(subject)) arguments.push_back({{"name", name}, {"value", value}});
  return {manifest("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfigTemplate",
                   nested({"spec", "template", "spec", "joinConfiguration", "nodeRegistration", "kubeletExtraArgs"},
                          arguments)),
          {},
          {"merge this into the template, and keep its other arguments; before Cluster API 1.11 (v1beta1), "
           "kubeletExtraArgs is a map from name to value"}};
}

}  // namespace tare::platforms
