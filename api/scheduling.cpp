#include "api/scheduling.h"

#include "k8s/objects/node.h"
#include "sizing/affinity.h"

namespace tare::api {
namespace {

using document::Field;
using sizing::kPreferred;
using sizing::kRequired;

void check_node_term(const Field& term) {
  term.allow_only({"matchExpressions", "matchFields"});
  for (const char* list : {"matchExpressions", "matchFields"}) {
    for (const Field& each : term[list].items()) static_cast<void>(k8s::read_requirement(each, true));
  }
}

void check_pod_term(const Field& term) {
  term.allow_only(
      {"labelSelector", "namespaces", "topologyKey", "namespaceSelector", "matchLabelKeys", "mismatchLabelKeys"});
  static_cast<void>(term.required("topologyKey").text());
  for (const char* key : {"labelSelector", "namespaceSelector"}) static_cast<void>(k8s::read_selector(term[key]));
  for (const char* list : {"namespaces", "matchLabelKeys", "mismatchLabelKeys"}) {
    for (const Field& each : term[list].items()) static_cast<void>(each.text());
  }
}

void check_preferred(const Field& list, std::string_view key, void (*check_term)(const Field&)) {
  for (const Field& each : list.items()) {
    each.allow_only({"weight", key});
    static_cast<void>(each.required("weight").integer(1, 100));
    check_term(each.required(key));
  }
}

// As the API server would store it, so that it compares equal when it comes back.
Json without_empty_lists(const Json& value, bool is_top) {
  if (!value.is_structured()) return value;
  Json kept(value.type());
  for (auto each = value.begin(); each != value.end(); ++each) {
    if (value.is_array()) {
      kept.push_back(without_empty_lists(*each, false));
    } else if (!each->is_null() && (is_top || !each->is_array() || !each->empty())) {
      kept[each.key()] = without_empty_lists(*each, false);
    }
  }
  return kept;
}

}  // namespace

Json read_affinity(const Field& field) {
  field.allow_only({sizing::kAffinityMembers.begin(), sizing::kAffinityMembers.end()});
  for (const char* member : sizing::kAffinityMembers) field[member].allow_only({kRequired, kPreferred});
  const Field node = field["nodeAffinity"];
  node[kRequired].allow_only({"nodeSelectorTerms"});
  for (const Field& term : node[kRequired]["nodeSelectorTerms"].items()) check_node_term(term);
  check_preferred(node[kPreferred], "preference", check_node_term);
  for (const char* member : {"podAffinity", "podAntiAffinity"}) {
    for (const Field& term : field[member][kRequired].items()) check_pod_term(term);
    check_preferred(field[member][kPreferred], "podAffinityTerm", check_pod_term);
  }
  return without_empty_lists(field.json(), true);
}

Json read_tolerations(const Field& field) {
  for (const Field& each : field.items()) {
    each.allow_only({"key", "operator", "value", "effect", "tolerationSeconds"});
    for (const char* key : {"key", "value"}) {
      if (each[key]) static_cast<void>(each[key].text());
    }
    if (each["operator"]) static_cast<void>(each["operator"].choice({"Equal", "Exists"}));
    if (each["effect"]) static_cast<void>(each["effect"].choice({"NoSchedule", "PreferNoSchedule", "NoExecute", ""}));
    if (each["tolerationSeconds"]) static_cast<void>(each["tolerationSeconds"].integer(0, 1'000'000'000));
    if (document::text_at(each.json(), {"key"}).empty() && each["operator"].json() != "Exists") {
      each["key"].refuse("is missing; only the operator Exists may go without one");
    }
  }
  return without_empty_lists(field.json(), true);
}

Json read_container_resources(const Field& field) {
  field.allow_only({"requests", "limits"});
  Json read;
  for (const char* side : {"requests", "limits"}) {
    field[side].allow_only({"cpu", "memory", "ephemeral-storage"});
    for (const auto& member : field[side].members()) {
      const Resource resource = member.first == "cpu" ? Resource::Cpu : Resource::Memory;
      read[side][member.first] = member.second.parse([&](const std::string& text) {
        static_cast<void>(reservation::parse_amount(resource, text));
        return text;
      });
    }
  }
  const Resources requests = k8s::read_resource_list(document::at(read, {"requests"}));
  const Resources limits = k8s::read_resource_list(document::at(read, {"limits"}));
  for (const Resource resource : kResources) {
    if (limits[resource] && requests.of(resource) > limits.of(resource)) {
      field["requests"][names_of(resource).kubelet].refuse("is above its limit");
    }
  }
  return read;
}

}  // namespace tare::api
