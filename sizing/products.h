#pragma once

#include <map>
#include <string_view>

namespace tare::sizing {

/// Each file of products/ by its name, embedded at build time.
[[nodiscard]] const std::map<std::string_view, std::string_view>& products();

}  // namespace tare::sizing
