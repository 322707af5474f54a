#pragma once

#include <string>
#include <vector>

#include "api/policy.h"
#include "audit/scenario.h"
#include "cli/options.h"

namespace tare::cli {

/// The policies of one --policy: a preset, or all that a file holds. The fixed values of `options` go over each.
[[nodiscard]] std::vector<api::ReservationPolicy> load_candidates(const std::string& name, const Options& options);

/// Every --policy; the default preset if there is none.
[[nodiscard]] std::vector<std::string> candidate_names(const Options& options);

/// All of those, as they would share out the nodes of one cluster.
[[nodiscard]] audit::Scenario load_together(const Options& options);

[[nodiscard]] bool tries_policies(const Options& options);

}  // namespace tare::cli
