#pragma once

#include "document/field.h"

/// Kubernetes' own types inside a WorkloadSizing, checked at every depth: a misspelt key would otherwise be dropped
/// without a word. Each returns null for a field that is absent, and throws std::invalid_argument.
namespace tare::api {

[[nodiscard]] Json read_affinity(const document::Field& field);
[[nodiscard]] Json read_tolerations(const document::Field& field);
[[nodiscard]] Json read_container_resources(const document::Field& field);

}  // namespace tare::api
