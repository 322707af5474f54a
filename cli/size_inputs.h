#pragma once

#include <string>
#include <vector>

#include "k8s/objects/node.h"
#include "sizing/target.h"

/// The files that `tare size` reads beside its sizing. Each mistake throws std::invalid_argument.
namespace tare::cli {

/// A Node that has no capacity yet is left out, with a warning.
[[nodiscard]] std::vector<k8s::Node> load_nodes(const std::string& path);

/// Those of the file that are in `namespace_` or name none; all of them if that is empty.
[[nodiscard]] sizing::Objects load_manifests(const std::string& path, const std::string& namespace_);

}  // namespace tare::cli
