#pragma once

#include <string>

#include "document/json.h"

namespace tare::document {

/// Ten hexadecimal digits that are the same for equal values, in every release.
[[nodiscard]] std::string digest(const Json& value);

}  // namespace tare::document
