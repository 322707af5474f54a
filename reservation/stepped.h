#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reservation/units.h"

namespace tare::reservation {

/// An amount of memory that steps with the machine's, in one of two forms:
///
///     200Mi + 100Mi per 32Gi
///     250Mi; 375Mi above 8Gi; 512Mi from 32Gi
struct Stepped {
  struct Rung {
    Bytes from;  ///< the smallest machine that it applies to
    Bytes amount;
  };

  Bytes base;
  Bytes add;  ///< for each whole `per`; zero in the second form
  Bytes per;
  std::vector<Rung> rungs;  ///< from small to large

  [[nodiscard]] Bytes at(Bytes total) const;
};

/// Whether a fixed value is meant as one.
[[nodiscard]] bool is_stepped(std::string_view text);

/// Throws std::invalid_argument.
[[nodiscard]] Stepped parse_stepped(std::string_view text);
[[nodiscard]] std::string format_stepped(const Stepped& stepped);

}  // namespace tare::reservation
