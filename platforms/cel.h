#pragma once

#include <optional>
#include <string>

#include "reservation/rule.h"
#include "reservation/stepped.h"

/// Tare's arithmetic as CEL over Karpenter's variables. It is all in integers, so no floor can differ from ours.
/// A result is in millicores, MiB, GiB of storage or PIDs, rounded up to a whole one.
namespace tare::platforms {

/// The part `share` of a rule's result. CPU and memory follow the instance; for the others, `total` stands in.
/// Throws std::invalid_argument if 64 bits cannot hold the working.
[[nodiscard]] std::string rule_as_cel(const reservation::Rule& rule, Resource resource, reservation::Percent share,
                                      std::int64_t total);

[[nodiscard]] std::string stepped_as_cel(const reservation::Stepped& stepped);

}  // namespace tare::platforms
