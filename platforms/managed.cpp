#include <fmt/format.h>

#include <algorithm>

#include "document/yaml.h"
#include "platforms/settings.h"
#include "platforms/writers.h"

namespace tare::platforms {
namespace {

using reservation::Group;
using reservation::Settings;

/// The policy's own keys, with both sides added up as kube-reserved.
Settings one_side(const reservation::Plan& plan, std::string_view platform, Export& result) {
  Settings settings = plan.own;
  if (settings[Group::System].empty()) return settings;
  for (const auto& [key, text] : std::exchange(settings[Group::System], {})) {
    const Resource resource = keys_of(Group::Kube).at(key);
    std::string& sum = settings[Group::Kube].try_emplace(key, "0").first->second;
    sum = reservation::format_amount(
        resource, reservation::read_amount(resource, sum) + reservation::read_amount(resource, text));
  }
  result.notes.push_back(
      fmt::format("{} has one reservation, which gets kube-reserved and system-reserved together", platform));
  return settings;
}

/// In millicores or MiB, rounded up.
std::optional<std::int64_t> whole_units(const Settings& settings, Resource resource) {
  const auto found = settings[Group::Kube].find(std::string(names_of(resource).kubelet));
  if (found == settings[Group::Kube].end()) return std::nullopt;
  const std::int64_t unit = resource == Resource::Cpu ? 1 : kMi;
  return (reservation::read_amount(resource, found->second) + unit - 1) / unit;
}

void note_max_pods(const Subject& subject, std::string_view flag, Export& result) {
  if (subject.sets_max_pods)
    result.notes.push_back(fmt::format("create the pool with {} {}", flag, subject.plan.max_pods));
}

struct AksSignal {
  const char* signal;
  const char* field;
  const char* least_percent;
};

std::string aks_threshold(const AksSignal& each, std::string text, Export& result) {
  const Resource resource = keys_of(Group::Eviction).at(each.signal);
  const auto reject = [&](std::string_view least) {
    result.warnings.push_back(fmt::format("AKS would reject {} {}: the least is {}", each.field, text, least));
  };
  if (text.ends_with('%')) {
    if (reservation::parse_percent(text) < reservation::parse_percent(each.least_percent)) reject(each.least_percent);
    return text;
  }
  const std::int64_t amount = reservation::read_amount(resource, text);
  if (resource == Resource::Pid) return text;
  // AKS takes only whole Ki, Mi and Gi.
  text = amount % kMi == 0 ? fmt::format("{}Mi", amount / kMi) : fmt::format("{}Ki", (amount + kKi - 1) / kKi);
  if (resource == Resource::Memory && amount < 100 * kMi) reject("100Mi");
  return text;
}

}  // namespace

Export write_gke(const Subject& subject) {
  Export result;
  Settings settings = one_side(subject.plan, "GKE", result);
  keep_only({"cpu", "memory"}, Group::Kube, "GKE", settings, result);
  keep_only({}, Group::Eviction, "GKE", settings, result);
  Json reserved = Json::object();
  if (const auto cpu = whole_units(settings, Resource::Cpu)) reserved["cpuReservedMillicore"] = *cpu;
  if (const auto memory = whole_units(settings, Resource::Memory)) reserved["memoryReservedMib"] = *memory;
  result.text = document::to_yaml(nested({"kubeletConfig", "reservedResourcesConfig"}, reserved));
  result.notes.emplace_back(
      "this goes under a ComputeClass's nodeSystemConfig, or a node pool's config in the REST API; "
      "the ranges and versions that GKE accepts are unconfirmed");
  note_max_pods(subject, "--max-pods-per-node", result);
  return result;
}

Export write_aks(const Subject& subject) {
  Export result;
  Settings settings = one_side(subject.plan, "AKS", result);
  keep_only({"cpu", "memory"}, Group::Kube, "AKS", settings, result);
  keep_only({"memory.available", "nodefs.available", "nodefs.inodesFree"}, Group::Eviction, "AKS", settings, result);
  Json config = Json::object();
  const auto reserve = [&](Resource resource, const char* field, std::int64_t least) {
    const auto amount = whole_units(settings, resource);
    if (!amount) return;
    config["kubeReserved"][field] = *amount;
    if (*amount >= least) return;
    result.warnings.push_back(fmt::format("AKS would reject {} {}: the least is {}", field, *amount, least));
  };
  reserve(Resource::Cpu, "cpuMillicores", 140);
  reserve(Resource::Memory, "memoryMB", 750);
  for (const AksSignal& each :
       {AksSignal{"memory.available", "memoryAvailable", "2%"}, AksSignal{"nodefs.available", "nodeFsAvailable", "10%"},
        AksSignal{"nodefs.inodesFree", "nodeFsInodesFree", "5%"}}) {
    if (!settings[Group::Eviction].contains(each.signal)) continue;
    config["hardEvictionThreshold"][each.field] = aks_threshold(each, settings[Group::Eviction][each.signal], result);
  }
  result.text = document::to_text(config, 2) + "\n";
  result.notes.emplace_back(
      "pass this file to az aks nodepool add --kubelet-config; it needs a Linux pool and the "
      "preview feature CustomNodeConfigPreview");
  note_max_pods(subject, "--max-pods", result);
  return result;
}

Export write_gardener(const Subject& subject) {
  static const std::map<std::string, std::string> kFields{
      {"ephemeral-storage", "ephemeralStorage"}, {"memory.available", "memoryAvailable"},
      {"nodefs.available", "nodeFSAvailable"},   {"nodefs.inodesFree", "nodeFSInodesFree"},
      {"imagefs.available", "imageFSAvailable"}, {"imagefs.inodesFree", "imageFSInodesFree"}};
  Export result;
  Settings settings = one_side(subject.plan, "Gardener", result);
  keep_only({"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree"},
            Group::Eviction, "Gardener", settings, result);
  warn_of_defaults(settings, Group::Kube, "Gardener", result);
  Settings renamed;
  for (const Group group : reservation::kGroups) {
    for (const auto& [key, value] : settings[group])
      renamed[group][kFields.contains(key) ? kFields.at(key) : key] = value;
  }
  Json shoot = nested({"spec", "kubernetes", "kubelet"}, kubelet_maps(renamed, subject));
  shoot.update({{"apiVersion", "core.gardener.cloud/v1beta1"}, {"kind", "Shoot"}});
  result.text = document::to_yaml(shoot);
  result.notes.emplace_back(
      "merge this into the Shoot, or for one pool put `kubernetes` under its entry in "
      "spec.provider.workers; the change replaces the nodes");
  return result;
}

}  // namespace tare::platforms
