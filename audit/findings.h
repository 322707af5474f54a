#pragma once

#include <vector>

#include "audit/audit.h"

namespace tare::audit {

/// What is wrong in an audit's pools, the most important first.
[[nodiscard]] std::vector<Finding> find_all(const Audit& audit);

}  // namespace tare::audit
