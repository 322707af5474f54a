#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reservation/units.h"

/// Kubernetes' quantities in exact integer arithmetic. Bad text throws std::invalid_argument.
namespace tare::reservation {

inline constexpr std::int64_t kBillion = 1'000'000'000;

/// The largest amount of anything (1Ei), which leaves room to add a few of them.
inline constexpr std::int64_t kMaxAmount = std::int64_t{1} << 60;

struct Quantity {
  enum class Notation { Decimal, Binary, Exponent };

  Wide billionths = 0;  ///< never negative; anything finer is rounded up, as Kubernetes does
  Notation notation = Notation::Decimal;
};

[[nodiscard]] Quantity parse_quantity(std::string_view text);

/// As the API server prints it: 1024Mi is 1Gi and 0.5 is 500m.
[[nodiscard]] std::string canonical(const Quantity& quantity);

/// In millicores, bytes or PIDs, rounded up as Kubernetes does.
[[nodiscard]] std::int64_t to_amount(Resource resource, const Quantity& quantity);
[[nodiscard]] std::int64_t read_amount(Resource resource, std::string_view text);

/// For what a person typed: also refuses what is valid but always a slip, such as 100m of memory.
[[nodiscard]] std::int64_t parse_amount(Resource resource, std::string_view text);

/// Exact, for the kubelet to read.
[[nodiscard]] std::string format_amount(Resource resource, std::int64_t amount);

/// Short, for a person to read: 7.86Gi.
[[nodiscard]] std::string describe_amount(Resource resource, std::int64_t amount);
[[nodiscard]] inline std::string describe(Bytes bytes) { return describe_amount(Resource::Memory, bytes.value); }

/// An exact decimal from 0 to 100.
struct Percent {
  static constexpr std::int64_t kWhole = 100 * kBillion;

  std::int64_t billionths = 0;

  /// Rounded down.
  [[nodiscard]] std::int64_t of(std::int64_t total) const {
    return static_cast<std::int64_t>(Wide{total} * billionths / kWhole);
  }
  friend constexpr auto operator<=>(Percent, Percent) = default;
};

/// "2.5" or "2.5%".
[[nodiscard]] Percent parse_percent(std::string_view text);

/// With no sign: "2.5".
[[nodiscard]] std::string format_percent(Percent percent);

/// `part` of `whole` to one decimal: "3.6%".
[[nodiscard]] std::string describe_share(std::int64_t part, std::int64_t whole);

}  // namespace tare::reservation
