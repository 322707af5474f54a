#pragma once

#include <string>
#include <vector>

#include "sizing/spec.h"

namespace tare::sizing {

/// What decides which of two sizings in a namespace gets a target that both name.
struct Claim {
  std::string name;
  Time created;
  bool applies = false;
  bool has_written = false;
  std::vector<TargetRef> targets;

  /// Whether this sizing keeps `target` from `other`.
  [[nodiscard]] bool outranks(const Claim& other, const TargetRef& target) const;
};

/// `spec` is that of the WorkloadSizing `object`.
[[nodiscard]] Claim claim_of(const Spec& spec, const Json& object);
[[nodiscard]] bool has_written(const Json& status);

}  // namespace tare::sizing
