#include "sizing/placement.h"

#include <algorithm>

#include "sizing/affinity.h"

namespace tare::sizing {
namespace {

using document::at;
using document::items_at;
using document::labels_at;

Json comparable_toleration(Json toleration) {
  for (const char* key : {"key", "value", "effect", "operator"}) {
    if (document::text_at(toleration, {key}).empty()) toleration.erase(key);
  }
  if (at(toleration, {"operator"}) == "Equal") toleration.erase("operator");
  return toleration;
}

bool has_toleration(const Json& list, const Json& toleration) {
  return std::any_of(list.begin(), list.end(), [&](const Json& each) {
    return comparable_toleration(each) == comparable_toleration(toleration);
  });
}

Json merged_selector(const PoolSpec& pool, const Workload& workload) {
  Json selector = labels_at(workload.fields, {"nodeSelector"});
  for (const auto& [key, value] : labels_at(workload.placed, {"nodeSelector"})) {
    if (at(selector, {key}) == value) selector.erase(key);
  }
  selector.update(pool.node_selector);
  return selector;
}

Json merged_tolerations(const PoolSpec& pool, const Workload& workload) {
  Json tolerations = Json::array();
  for (const Json& own : items_at(workload.fields, {"tolerations"})) {
    if (has_toleration(pool.tolerations, own) || !has_toleration(at(workload.placed, {"tolerations"}), own))
      tolerations.push_back(own);
  }
  for (const Json& named : pool.tolerations) {
    if (!has_toleration(tolerations, named)) tolerations.push_back(named);
  }
  return tolerations;
}

Json spread_over(const Json& topology_key, const Json& selector) {
  return {{"maxSkew", 1},
          {"topologyKey", topology_key},
          {"whenUnsatisfiable", "DoNotSchedule"},
          {"nodeTaintsPolicy", "Honor"},
          {"labelSelector", selector}};
}

Json own_spread(const RoleGroup& group, const std::optional<Workload>& workload) {
  Json selector{{"matchLabels", {{kComponentLabel, group.component}}}};
  if (workload) {
    const auto label = workload->pod_labels.find(kComponentLabel);
    if (group.shares_role || label == workload->pod_labels.end() || label->second != group.component) {
      selector = workload->selector;
    }
  } else if (group.shares_role) {
    selector = {{"matchLabels", {{"app", group.target.name}}}};  // the best guess with no workload to read
  }
  return spread_over(group.topology_key, selector);
}

bool was_placed(const Workload& workload, const Json& constraint) {
  const auto& keys = items_at(workload.placed, {"topologyKeys"});
  const Json& key = at(constraint, {"topologyKey"});
  return constraint == spread_over(key, at(constraint, {"labelSelector"})) &&
         std::find(keys.begin(), keys.end(), key) != keys.end();
}

// A pod may have only one constraint for each key and action, so the workload's own stands in for Tare's.
Json merged_spread(const Json& ours, const Workload& workload) {
  const auto is_rival = [&](const Json& other) {
    return at(other, {"topologyKey"}) == ours["topologyKey"] &&
           at(other, {"whenUnsatisfiable"}) == ours["whenUnsatisfiable"];
  };
  Json constraints = Json::array();
  for (const Json& own : items_at(workload.fields, {"topologySpreadConstraints"})) {
    if (own == ours || !was_placed(workload, own)) constraints.push_back(own);
  }
  if (std::none_of(constraints.begin(), constraints.end(), is_rival)) constraints.push_back(ours);
  return constraints;
}

bool names_member(const RoleGroup& group, const Workload& workload, const char* member) {
  const auto& placed = items_at(workload.placed, {"affinity"});
  return !at(group.role_affinity, {member}).is_null() || !at(group.group_affinity, {member}).is_null() ||
         std::find(placed.begin(), placed.end(), member) != placed.end();
}

// An empty affinity asks for none at all. Any other leaves the members that no layer has.
Json merged_affinity(const RoleGroup& group, Json affinity, const Workload& workload) {
  if (affinity.empty()) return affinity;
  const Json own = strip_affinity(at(workload.fields, {"affinity"}));
  for (const char* member : kAffinityMembers) {
    if (own.contains(member) && !names_member(group, workload, member) && !group.product_affinity.contains(member))
      affinity[member] = own.at(member);
  }
  return affinity;
}

}  // namespace

Json plan_placement(const RoleGroup& group, const std::optional<Workload>& workload, std::vector<Finding>& warnings) {
  static const Workload kBlank;
  const Workload& own = workload ? *workload : kBlank;
  Json fields = Json::object();
  if (!group.pool.node_selector.is_null()) fields["nodeSelector"] = merged_selector(group.pool, own);
  if (!group.pool.tolerations.is_null()) fields["tolerations"] = merged_tolerations(group.pool, own);
  Json affinity = fold_affinity(group, warnings);
  if (group.sets_affinity()) fields["affinity"] = merged_affinity(group, affinity, own);
  if (is_daemon_set(group, workload)) return fields;  // one pod a node needs no spreading

  if (!group.sets_affinity() && !affinity.is_null()) {
    affinity.update(strip_affinity(at(own.fields, {"affinity"})));
    fields["affinity"] = std::move(affinity);
  }
  fields["topologySpreadConstraints"] = merged_spread(own_spread(group, workload), own);
  return fields;
}

Placement placement_of(const RoleGroup& group, const std::optional<Workload>& workload) {
  std::vector<Finding> unused;
  Json fields = workload ? workload->fields : Json::object();
  fields.update(plan_placement(group, workload, unused));
  return Placement(fields);
}

Placement placement_of_pool(const RoleGroup& group, const Workload& workload) {
  return placement_of(group, Workload{{{"tolerations", at(workload.fields, {"tolerations"})}}});
}

bool contradicts_itself(const Json& fields) {
  const Labels selector = labels_at(fields, {"nodeSelector"});
  const auto is_ruled_out = [&](const Json& expression) {
    const k8s::Requirement requirement = k8s::read_requirement(document::Field(expression), true);
    const auto selected = selector.find(requirement.key);
    return selected != selector.end() && !requirement.holds_for(selected->second);
  };
  const auto& terms = items_at(fields, {"affinity", "nodeAffinity", kRequired, "nodeSelectorTerms"});
  return !terms.empty() && std::all_of(terms.begin(), terms.end(), [&](const Json& term) {
    const auto& expressions = items_at(term, {"matchExpressions"});
    return std::any_of(expressions.begin(), expressions.end(), is_ruled_out);
  });
}

Json placed_by(const RoleGroup& group, const Workload& workload) {
  Json placed;
  for (const auto& [key, value] : labels_at(workload.fields, {"nodeSelector"})) {
    if (at(group.pool.node_selector, {key}) == value || at(workload.placed, {"nodeSelector", key}) == value)
      placed["nodeSelector"][key] = value;
  }
  for (const Json& own : items_at(workload.fields, {"tolerations"})) {
    if (has_toleration(group.pool.tolerations, own) || has_toleration(at(workload.placed, {"tolerations"}), own))
      placed["tolerations"].push_back(own);
  }
  const Json affinity = strip_affinity(at(workload.fields, {"affinity"}));
  for (const char* member : kAffinityMembers) {
    if (affinity.contains(member) && names_member(group, workload, member)) placed["affinity"].push_back(member);
  }
  const Json ours = own_spread(group, workload);
  for (const Json& own : items_at(workload.fields, {"topologySpreadConstraints"})) {
    if (own == ours || was_placed(workload, own)) placed["topologyKeys"].push_back(at(own, {"topologyKey"}));
  }
  return placed;
}

Json comparable(const std::string& field, Json value) {
  if (field == "affinity") value = strip_affinity(value);
  if (field == "tolerations") {
    for (Json& toleration : value) toleration = comparable_toleration(std::move(toleration));
  }
  return value.is_structured() && value.empty() ? Json() : value;
}

}  // namespace tare::sizing
