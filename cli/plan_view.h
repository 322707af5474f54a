#pragma once

#include <string>

#include "reservation/plan.h"

/// A plan in each of its text forms.
namespace tare::cli {

/// "-" when unknown.
[[nodiscard]] std::string cell(const Resources& amounts, Resource resource);

[[nodiscard]] std::string plan_table(const reservation::Plan& plan);
[[nodiscard]] std::string plan_working(const reservation::Plan& plan);

/// A flag, a main file and a node class each replace a map whole, so these hold every key of each map that the
/// policy touches: leaving the default disk thresholds out would turn them off.
[[nodiscard]] std::string plan_as_kubelet(const reservation::Plan& plan);
[[nodiscard]] std::string plan_as_flags(const reservation::Plan& plan);
[[nodiscard]] std::string plan_as_karpenter(const reservation::Plan& plan, bool with_max_pods);

}  // namespace tare::cli
