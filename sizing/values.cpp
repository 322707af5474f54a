#include "sizing/values.h"

#include <algorithm>

#include "sizing/affinity.h"

namespace tare::sizing {
namespace {

using document::at;

Json::json_pointer pointer_to(const RoleGroup& group) {
  std::string path = "/" + group.values_path;
  std::replace(path.begin(), path.end(), '.', '/');
  return Json::json_pointer(path);
}

// Helm lays values over the chart's own, so only an empty list clears the chart's terms.
Json with_every_list(Json affinity) {
  for (const char* member : kAffinityMembers) {
    affinity[member].emplace(kPreferred, Json::array());
    const bool is_node = member == std::string_view("nodeAffinity");
    affinity[member].emplace(kRequired, is_node ? Json{{"nodeSelectorTerms", Json::array()}} : Json::array());
  }
  return affinity;
}

Json group_values(const RoleGroup& group, Json fields, Renderer renderer) {
  if (fields.contains("affinity") && renderer == Renderer::Chart)
    fields["affinity"] = with_every_list(fields["affinity"]);
  if (fields.contains("autoscaling")) fields.update(Json(fields["autoscaling"]));
  if (fields.contains("replicas")) {
    const Json replicas = fields["replicas"];
    fields.erase("replicas");
    fields[group.values_replicas_key] = replicas;
    if (group.method == Method::NodeShare) fields["maxReplicas"] = replicas;
  }
  fields.erase("autoscaling");
  return fields;
}

}  // namespace

const Json& values_of(const RoleGroup& group, const Json& values) {
  static const Json kNone = Json::object();
  const auto pointer = pointer_to(group);
  return values.contains(pointer) && values.at(pointer).is_object() ? values.at(pointer) : kNone;
}

Json to_values(const RoleGroup& group, const Json& fields, Renderer renderer) {
  Json own = group_values(group, fields, renderer);
  // With no workload to read, empty lists would clear a pin that the user's other values hold.
  if (own.contains("affinity") && !group.sets_affinity()) own["affinity"].erase("nodeAffinity");
  if (fields.contains("autoscaling") || group.method == Method::NodeShare) {
    own["hpa"]["enabled"] = fields.contains("autoscaling");
  }
  Json values;
  values[pointer_to(group)] = std::move(own);
  return values;
}

Json values_patch(const RoleGroup& group, const Json& values, const Json& changes, Renderer renderer) {
  const Json& current = values_of(group, values);
  Json wanted = current;
  wanted.update(group_values(group, changes, renderer));
  Json patch = Json::object();
  if (wanted != current) patch[pointer_to(group)] = document::merge_patch_between(current, wanted);
  return patch;
}

GroupPlan as_rendered(const RoleGroup& group, GroupPlan plan, const Workload& workload, Renderer renderer,
                      std::vector<Finding>& limits) {
  if (renderer != Renderer::Overlay || plan.fields.is_null()) return plan;
  const Json& kept_terms = at(workload.fields, {"affinity", "podAntiAffinity", kPreferred});
  if (plan.fields.contains("affinity") && at(plan.fields, {"affinity", "podAntiAffinity", kPreferred}).empty() &&
      !kept_terms.empty()) {
    limits.push_back(group.finding(Reason::OwnerCannotExpress,
                                   "a ValdOperatorRelease cannot clear the preferred anti-affinity, so it stays"));
    plan.fields["affinity"]["podAntiAffinity"][kPreferred] = kept_terms;
  }
  for (const auto& [key, value] : document::labels_at(workload.fields, {"nodeSelector"})) {
    const std::string name = key.substr(key.find('/') + 1);
    if ((name != "namespace" && name != "type") || !plan.fields.contains("nodeSelector")) continue;
    if (!plan.fields["nodeSelector"].emplace(key, value).second) continue;
    limits.push_back(group.finding(Reason::OwnerCannotExpress,
                                   "a ValdOperatorRelease cannot drop its nodeSelector key " + key + ", so it stays"));
  }
  return plan;
}

}  // namespace tare::sizing
