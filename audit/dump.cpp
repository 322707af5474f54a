#include "audit/dump.h"

#include <fmt/format.h>

#include "reservation/quantity.h"

namespace tare::audit {
namespace {

void check_quantities(const Json& list, std::string_view field) {
  if (!list.is_null() && !list.is_object()) throw std::invalid_argument(fmt::format("{} must be a mapping", field));
  for (const Resource r : kAllocatable) {
    const Json& value = document::at(list, {names_of(r).kubelet});
    if (value.is_null()) continue;
    try {
      static_cast<void>(
          reservation::read_amount(r, value.is_string() ? value.get<std::string>() : document::to_text(value)));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}.{} {}", field, names_of(r).kubelet, error.what()));
    }
  }
}

void check_time(const Json& value, std::string_view field) {
  if (value.is_null() || k8s::parse_time(document::text_at(value, {})) != Time()) return;
  throw std::invalid_argument(fmt::format("{} is not a time such as 2026-01-31T12:00:00Z", field));
}

void check_amounts(const Json& amounts, std::string_view field) {
  for (const Resource r : kResources) {
    const Json& value = document::at(amounts, {names_of(r).json});
    if (value.is_null() || value.is_number_unsigned() || (value.is_number_integer() && value >= 0)) continue;
    throw std::invalid_argument(fmt::format("{}.{} must be a whole number", field, names_of(r).json));
  }
}

void check_history(const Json& history) {
  for (const Json& entry : document::items_at(history, {})) {
    if (k8s::parse_time(document::text_at(entry, {"date"}) + "T00:00:00Z") < Time(std::chrono::years(30)))
      throw std::invalid_argument("status.daemons.history has a date that is not of the form 2026-01-31");
    for (const char* key : {"pods", "seconds"}) {
      if (!document::at(entry, {key}).is_number_integer())
        throw std::invalid_argument(fmt::format("status.daemons.history has a {:?} that is not a whole number", key));
    }
    for (const char* key : {"used", "kube"})
      check_amounts(document::at(entry, {key}), fmt::format("status.daemons.history[].{}", key));
  }
}

void check_report(const Json& status) {
  check_history(document::at(status, {"daemons", "history"}));
  check_time(document::at(status, {"reportedAt"}), "status.reportedAt");
  check_time(document::at(status, {"daemons", "observedSince"}), "status.daemons.observedSince");
  check_amounts(document::at(status, {"daemons", "peak"}), "status.daemons.peak");
  for (const auto group : reservation::kGroups) {
    const std::string_view field = names_of(group).field;
    check_amounts(document::at(status, {"current", field}), fmt::format("status.current.{}", field));
  }
}

// The items of a list that comes straight from the API server have no kind.
std::string kind_of(const Json& object) {
  if (object.contains("kind")) return document::text_at(object, {"kind"});
  if (document::at(object, {"spec", "containers"}).is_array()) return "Pod";
  return document::at(object, {"status", "capacity", "cpu"}).is_null() ? "" : "Node";
}

}  // namespace

const document::Projection& dump_fields() {
  static const document::Projection kFields{
      {"kind"},
      {"metadata", "name"},
      {"metadata", "namespace"},
      {"metadata", "uid"},
      {"metadata", "creationTimestamp"},
      {"metadata", "labels"},
      {"metadata", "annotations", kOwnerAnnotation},
      // Of a Node.
      {"spec", "taints", "key"},
      {"status", "capacity"},
      {"status", "allocatable"},
      {"status", "addresses"},
      {"status", "conditions", "lastHeartbeatTime"},
      // Of a Pod.
      {"spec", "nodeName"},
      {"spec", "priority"},
      {"spec", "overhead"},
      {"spec", "resources", "requests"},
      {"spec", "containers", "name"},
      {"spec", "containers", "resources", "requests"},
      {"spec", "initContainers", "name"},
      {"spec", "initContainers", "restartPolicy"},
      {"spec", "initContainers", "resources", "requests"},
      {"status", "phase"},
      {"status", "resize"},
      {"status", "conditions", "type"},
      {"status", "conditions", "reason"},
      {"status", "containerStatuses", "name"},
      {"status", "containerStatuses", "allocatedResources"},
      {"status", "containerStatuses", "resources", "requests"},
      {"status", "initContainerStatuses", "name"},
      {"status", "initContainerStatuses", "allocatedResources"},
      {"status", "initContainerStatuses", "resources", "requests"},
      // Of a NodeReport.
      {"spec", "policy"},
      {"status", "nodeUID"},
      {"status", "reportedAt"},
      {"status", "state"},
      {"status", "reason"},
      {"status", "appliedRevision"},
      {"status", "observing"},
      {"status", "current"},
      {"status", "daemons"},
      {"status", "restart"},
  };
  return kFields;
}

std::string add_from_dump(const Json& object, const k8s::Selector& selector, Inventory& inventory) {
  const std::string kind = kind_of(object);
  if (kind != "Node" && kind != "Pod" && kind != "NodeReport") return kind.ends_with("List") ? "" : kind;
  const std::string name = document::text_at(object, {"metadata", "name"});
  if (name.empty()) throw std::invalid_argument(fmt::format("the {} that ends here has no metadata.name", kind));
  try {
    if (kind == "NodeReport") {
      check_report(document::at(object, {"status"}));
      inventory.add_report(object);
    } else if (kind == "Pod") {
      for (const char* list : {"containers", "initContainers"}) {
        for (const Json& container : document::items_at(object, {"spec", list})) {
          check_quantities(document::at(container, {"resources", "requests"}), "resources.requests");
        }
      }
      inventory.add_pod(object);
    } else if (selector.matches(k8s::LabelSet::of(object))) {
      check_quantities(document::at(object, {"status", "capacity"}), "status.capacity");
      check_quantities(document::at(object, {"status", "allocatable"}), "status.allocatable");
      inventory.add_node(object);
    }
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(
        fmt::format("in the {} {:?} that ends here, {}", kind, name.substr(0, 253), error.what()));
  }
  return "";
}

}  // namespace tare::audit
