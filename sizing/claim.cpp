#include "sizing/claim.h"

#include <algorithm>

namespace tare::sizing {

bool Claim::outranks(const Claim& other, const TargetRef& target) const {
  // Creation times are whole seconds. Of two equal ones, the sizing that has written already counts as the older.
  const bool is_older =
      std::tuple(created, !has_written, name) < std::tuple(other.created, !other.has_written, other.name);
  return applies && is_older && std::any_of(targets.begin(), targets.end(), [&](const TargetRef& own) {
           return own.kind == target.kind && own.name == target.name;
         });
}

Claim claim_of(const Spec& spec, const Json& object) {
  Claim claim{document::text_at(object, {"metadata", "name"}),
              k8s::parse_time(document::text_at(object, {"metadata", "creationTimestamp"})), spec.applies,
              has_written(document::at(object, {"status"}))};
  claim.targets.reserve(spec.groups.size());
  for (const RoleGroup& group : spec.groups) claim.targets.push_back({group.target.kind, group.target.name});
  return claim;
}

bool has_written(const Json& status) {
  const auto& groups = document::items_at(status, {"groups"});
  return std::any_of(groups.begin(), groups.end(),
                     [](const Json& group) { return !document::at(group, {"written"}).empty(); });
}

}  // namespace tare::sizing
