#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "advice/pool.h"
#include "reservation/rule.h"

namespace tare::advice {

inline constexpr std::int64_t kDefaultHeadroomPercent = 25;

using Rules = std::map<Resource, reservation::Rule>;

/// By memory, and then by maxPods. There must be one.
[[nodiscard]] Shape largest(const std::vector<Shape>& shapes);

/// Both sides of `rule` together.
[[nodiscard]] std::int64_t reserved_by(const reservation::Rule& rule, Resource resource, const Shape& shape);

/// A rule of the fit's form that gives each shape at least what is `wanted`, and in round numbers.
[[nodiscard]] reservation::Rule rule_for(const Fit& line, double headroom, const std::vector<Shape>& shapes,
                                         const std::function<double(const Shape&)>& wanted);

/// All that a pool's history says. It does not depend on what the pool reserves.
struct Recommendation {
  Time at;
  Seconds history{};
  std::int64_t present = 0;
  std::int64_t reporting = 0;
  std::int64_t missing_count = 0;
  std::map<std::string, std::string> missing;
  std::vector<Shape> shapes;
  double headroom = 0;  ///< as a share of the fit
  Fits fits;
  Rules rules;  ///< the fits, and headroom
};

[[nodiscard]] Recommendation recommend(const Pool& pool, std::int64_t headroom_percent);

/// Why the history is too short to go by, if it is.
[[nodiscard]] std::optional<std::string> too_little_history(const Recommendation& recommendation, Seconds least);

/// "350Mi + 4.1Mi a pod (measured at 3 to 50 pods)".
[[nodiscard]] std::string describe(const Fit& line);
/// "448Mi + 5Mi a pod + 0.4%".
[[nodiscard]] std::string describe(const reservation::Rule& rule, Resource resource);
[[nodiscard]] std::string describe(const Outlier& outlier, Resource resource);
/// "a has no recent history, and 3 more"; empty if every node has reported.
[[nodiscard]] std::string describe_missing(const Recommendation& recommendation);

}  // namespace tare::advice
