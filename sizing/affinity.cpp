#include "sizing/affinity.h"

#include <fmt/format.h>

namespace tare::sizing {

Json strip_affinity(const Json& affinity) {
  Json stripped = Json::object();
  for (const char* member : kAffinityMembers) {
    for (const char* list : {kRequired, kPreferred}) {
      const Json& terms = document::at(affinity, {member, list});
      // A node affinity's "required" is an object, and with no terms it still means something: no node at all.
      if (terms.is_object() || !terms.empty()) stripped[member][list] = terms;
    }
  }
  return stripped;
}

Json fold_affinity(const RoleGroup& group, std::vector<Finding>& warnings) {
  Json folded = group.product_affinity.is_null() ? Json() : strip_affinity(group.product_affinity);
  for (const auto& [name, layer] : {std::pair{"role", &group.role_affinity}, {"role group", &group.group_affinity}}) {
    if (layer->is_null()) continue;
    Json replacement = strip_affinity(*layer);
    std::vector<const char*> lost;
    for (const char* member : kAffinityMembers) {
      if (folded.contains(member) && document::at(*layer, {member}).is_null()) lost.push_back(member);
    }
    if (!replacement.empty() && !lost.empty()) {
      warnings.push_back(group.finding(
          Reason::AffinityOverridden,
          fmt::format("the {} layer replaces the affinity beneath it whole, and so drops {}; restate there what you "
                      "want to keep",
                      name, fmt::join(lost, " and "))));
    }
    folded = std::move(replacement);
  }
  return folded;
}

}  // namespace tare::sizing
