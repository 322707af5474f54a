#pragma once

#include <vector>

namespace tare::advice {

struct Weighted {
  double value = 0;
  double weight = 1;
};

/// The lower of two middle values, and zero if there are none.
[[nodiscard]] double median(std::vector<Weighted> values);
[[nodiscard]] double median(const std::vector<double>& values);

/// 0 at `from`, 1 at `to`, and a straight line between. It stands where a threshold would make a result jump.
[[nodiscard]] double ramp(double x, double from, double to);

}  // namespace tare::advice
