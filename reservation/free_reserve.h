#pragma once

#include <algorithm>
#include <cstdint>

#include "reservation/units.h"

namespace tare::reservation {

/// The settings of /proc/sys/vm, as a kernel with transparent huge pages chooses them.
struct Watermarks {
  Bytes min_free{66 * kMi};
  std::int64_t scale_factor = 10;  ///< in ten-thousandths of the machine's memory
};

/// The kernel drops cached files until this much is free: its high watermark, as mm/page_alloc.c computes it.
[[nodiscard]] constexpr Bytes free_reserve(Bytes total, const Watermarks& marks = {}) {
  constexpr std::int64_t kWholeScale = 10'000;
  const std::int64_t scaled = total.value / kWholeScale * std::min(marks.scale_factor, kWholeScale);
  return {marks.min_free.value + 2 * std::max(marks.min_free.value / 4, scaled)};
}

}  // namespace tare::reservation
