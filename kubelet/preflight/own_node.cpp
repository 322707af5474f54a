#include "kubelet/preflight/own_node.h"

#include "k8s/objects/condition.h"
#include "posix/text.h"

namespace tare::kubelet {

std::optional<Release> parse_release(std::string_view text) {
  const auto start = text.find("v1.");
  if (start == std::string_view::npos) return std::nullopt;
  const auto numbers = posix::split(text.substr(start + 3), ".+-_ \n");
  const auto minor = numbers.empty() ? std::nullopt : posix::to_integer(numbers[0]);
  if (!minor) return std::nullopt;
  return Release{*minor, numbers.size() > 1 ? posix::to_integer(numbers[1]).value_or(0) : 0};
}

bool has_changed(OwnNode before, const OwnNode& now) {
  before.resource_version = now.resource_version;
  return before != now;
}

OwnNode read_own_node(const Json& object) {
  using document::at;
  const Json& status = at(object, {"status"});
  OwnNode node{k8s::read_node(object), document::text_at(object, {"metadata", "resourceVersion"}),
               parse_release(document::text_at(status, {"nodeInfo", "kubeletVersion"})),
               read_named_amounts(at(status, {"allocatable"}))};
  node.memory_pressure = k8s::read_condition(status, "MemoryPressure").is_true;
  node.disk_pressure = k8s::read_condition(status, "DiskPressure").is_true;
  node.pid_pressure = k8s::read_condition(status, "PIDPressure").is_true;
  node.all_labels = document::labels_at(object, {"metadata", "labels"});
  node.supports_strict_groups = document::is_true_at(status, {"features", "supplementalGroupsPolicy"});
  node.has_cordon_annotation = !at(object, {"metadata", "annotations", kCordonAnnotation}).is_null();
  for (const Json& entry : document::items_at(object, {"metadata", "managedFields"})) {
    const bool sets_it = !at(entry, {"fieldsV1", "f:spec", "f:unschedulable"}).is_null();
    node.cordon_is_shared = node.cordon_is_shared || (sets_it && at(entry, {"manager"}) != "tare");
  }
  return node;
}

}  // namespace tare::kubelet
