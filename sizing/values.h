#pragma once

#include <vector>

#include "sizing/plan.h"

namespace tare::sizing {

/// Who turns a chart's values into the workload.
enum class Renderer {
  Chart,    ///< Helm, or a ValdRelease
  Overlay,  ///< a ValdOperatorRelease, which drops empty lists and adds selector keys of its own
};

/// `fields` as a chart's values, under the group's path.
[[nodiscard]] Json to_values(const RoleGroup& group, const Json& fields, Renderer renderer);

/// The merge patch that makes an owner's `values` render `changes`; empty if they do already.
[[nodiscard]] Json values_patch(const RoleGroup& group, const Json& values, const Json& changes, Renderer renderer);

/// `plan` as it will be once the owner has rendered it, with a finding for each part that the owner cannot express.
[[nodiscard]] GroupPlan as_rendered(const RoleGroup& group, GroupPlan plan, const Workload& workload, Renderer renderer,
                                    std::vector<Finding>& limits);

/// The group's own part of `values`.
[[nodiscard]] const Json& values_of(const RoleGroup& group, const Json& values);

}  // namespace tare::sizing
