#pragma once

#include "advice/adapt.h"
#include "document/field.h"

/// A ReservationPolicy's spec.adaptive and status.recommendation. The readers throw std::invalid_argument.
namespace tare::api {

[[nodiscard]] advice::Adaptive read_adaptive(const document::Field& field);
/// Up to the length of the history that is kept.
[[nodiscard]] Seconds read_min_history(const document::Field& field);

/// status.recommendation.applied; null if nothing is accepted.
[[nodiscard]] Json write_accepted(const advice::Accepted& accepted);
[[nodiscard]] advice::Accepted read_accepted(const document::Field& field);

/// A recommended rule as a person would write it in a policy.
[[nodiscard]] Json write_recommended_rule(const reservation::Rule& rule, Resource resource);

/// The rules and their evidence, and what they come to on the pool's largest node.
[[nodiscard]] Json write_recommendation(const advice::Recommendation& recommendation);

}  // namespace tare::api
