#include <fmt/format.h>

#include "document/yaml.h"
#include "platforms/cel.h"
#include "platforms/settings.h"
#include "platforms/writers.h"

namespace tare::platforms {
namespace {

using reservation::Group;
using reservation::Percent;

/// A key's value as an expression; absent where the plan's own value is right for every instance.
std::optional<std::string> expression(const Subject& subject, Group side, Resource resource) {
  const auto total = subject.plan.accounts.capacity[resource];
  const bool has_variable = resource == Resource::Cpu || resource == Resource::Memory;
  const reservation::Values& fixed = subject.policy.fixed[side];
  if (const auto found = fixed.find(std::string(names_of(resource).kubelet)); found != fixed.end()) {
    if (reservation::is_stepped(found->second)) return stepped_as_cel(reservation::parse_stepped(found->second));
    if (!found->second.ends_with('%') || !has_variable) return std::nullopt;
    const Percent percent = reservation::parse_percent(found->second);
    if (percent == Percent()) return "0";
    return rule_as_cel(
        {.term = {.tiers = {{std::nullopt, percent}}}, .rounding = {.to = resource == Resource::Cpu ? 1 : kMi}},
        resource, {Percent::kWhole}, 0);
  }
  const auto rule = subject.policy.rules.find(resource);
  if (rule == subject.policy.rules.end() || (!has_variable && !total && needs_total(rule->second))) return std::nullopt;
  const Percent kube = rule->second.kube_share;
  const Percent share = side == Group::Kube ? kube : Percent{Percent::kWhole - kube.billionths};
  if (share == Percent()) return std::nullopt;
  const std::string text = rule_as_cel(rule->second, resource, share, total.value_or(0));
  // Karpenter would read a bare number as a quantity, and so 100 as 100 cores.
  for (const char* variable : {"vcpus", "memory_mib", "max_pods"}) {
    if (text.find(variable) != std::string::npos) return text;
  }
  return std::nullopt;
}

}  // namespace

Export write_karpenter_cel(const Subject& subject) {
  Export result;
  reservation::Settings settings = whole_maps(subject.plan);
  for (const Group side : {Group::Kube, Group::System}) {
    for (const Resource resource : kResources) {
      if (const auto text = expression(subject, side, resource))
        settings[side][std::string(names_of(resource).kubelet)] = *text;
    }
  }
  const reservation::Values& signals = subject.policy.fixed[Group::Eviction];
  if (const auto memory = signals.find("memory.available");
      memory != signals.end() && reservation::is_stepped(memory->second)) {
    result.warnings.push_back(fmt::format(
        "a threshold cannot be an expression, so memory.available is {}, its value at {}; pass --memory for another "
        "size",
        settings[Group::Eviction][memory->first], reservation::describe(subject.plan.accounts.capacity.memory())));
  }
  keep_only({"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
             "pid.available"},
            Group::Eviction, "Karpenter", settings, result);
  warn_of_defaults(settings, Group::Kube, "Karpenter", result);
  Json node_class = nested({"spec", "kubelet"}, kubelet_maps(settings, subject));
  node_class.update({{"apiVersion", "karpenter.k8s.aws/v1"}, {"kind", "EC2NodeClass"}});
  result.text = document::to_yaml(node_class);
  result.notes = {
      "merge this into the EC2NodeClass; it needs Karpenter's alpha feature gate NodeClassCEL, which 1.14.1 lacks",
      "Karpenter rounds each result up to 10m or 16Mi, and its memory_mib is the nominal size, a little above "
      "the MemTotal that Tare's agent would use"};
  return result;
}

}  // namespace tare::platforms
