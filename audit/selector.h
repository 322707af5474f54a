#pragma once

#include <string>

#include "k8s/objects/labels.h"

namespace tare::audit {

/// A selector as kubectl's -l takes it, for where no API server can apply it. Throws std::invalid_argument.
[[nodiscard]] k8s::Selector parse_selector(const std::string& text);

}  // namespace tare::audit
