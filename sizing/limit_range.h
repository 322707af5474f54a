#pragma once

#include <string>
#include <vector>

#include "sizing/spec.h"

namespace tare::sizing {

/// The strictest bounds among a namespace's LimitRanges. All but the last are for one container.
struct LimitRanges {
  Resources default_limits;
  Resources min;
  Resources max;
  Resources max_ratios;  ///< of a limit to its request, in thousandths
  Resources pod_max;
};

[[nodiscard]] LimitRanges read_limit_ranges(const std::vector<Json>& objects);

/// Why admission would refuse a pod that has a container with `resources`, and requests `beside` it in its others.
[[nodiscard]] std::vector<std::string> limit_range_violations(const LimitRanges& ranges, const Json& resources,
                                                              const Resources& beside);

}  // namespace tare::sizing
