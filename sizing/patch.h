#pragma once

#include <string>
#include <vector>

#include "sizing/target.h"

/// From a group's changes to the requests that make them. Each `target` here has a workload.
namespace tare::sizing {

struct Patch {
  enum class Type { Operations, Merge };

  std::string kind;
  std::string name;
  Type type = Type::Operations;
  Json body;
};

/// They hold only what differs. None if an owner's values say all of it already.
[[nodiscard]] std::vector<Patch> patches_for(const RoleGroup& group, const Target& target, const Json& changes);

/// The one that gives a StatefulSet's template the `resources` whose `amounts` its pods have been resized to.
[[nodiscard]] Patch in_place_patch(const RoleGroup& group, const Target& target, const Json& resources,
                                   const Json& amounts);

/// A field of `changes` in which the owner's values have an entry that the workload lacks so far, and that the patch
/// would take out; empty if there is none.
[[nodiscard]] std::string unrendered_field(const RoleGroup& group, const Target& target, const Json& changes);

/// The patch's body, made to fail unless its object is still as `target` has it.
[[nodiscard]] Json guarded(const Patch& patch, const Target& target);

/// What a write would replace: the group's part of the owner's values, or else the workload's fields.
[[nodiscard]] Json written_state(const RoleGroup& group, const Target& target);

/// The members of that state which `changes` would alter.
[[nodiscard]] std::vector<std::string> keys_to_write(const RoleGroup& group, const Target& target, const Json& changes);

/// One entry of those `patches`.
[[nodiscard]] Json describe_patch(const Patch& patch);

/// `restartsPods` and `patches`, as the status and `tare size --diff` show them.
[[nodiscard]] Json describe_changes(const RoleGroup& group, const Target& target, const Json& changes);

}  // namespace tare::sizing
