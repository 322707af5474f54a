#pragma once

#include <string>
#include <vector>

#include "audit/recommend.h"

namespace tare::cli {

[[nodiscard]] std::string recommendation_table(const std::vector<audit::PoolAdvice>& pools, std::string_view source);
[[nodiscard]] Json recommendation_json(const std::vector<audit::PoolAdvice>& pools, std::string_view source);

}  // namespace tare::cli
