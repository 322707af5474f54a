#pragma once

#include <optional>
#include <vector>

#include "cli/options.h"
#include "sizing/target.h"

/// `tare size --diff`, which runs the reporter's own step. `object` is the WorkloadSizing that `spec` was read from.
namespace tare::cli {

Exit diff_cluster(const Options& options, const sizing::Spec& spec, const Json& object, std::string namespace_);
Exit diff_manifests(const Options& options, const sizing::Spec& spec, const sizing::Objects& manifests,
                    const std::optional<std::vector<k8s::Node>>& nodes);

}  // namespace tare::cli
