#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "reservation/units.h"

namespace tare {

using Moment = std::chrono::steady_clock::time_point;
using Span = std::chrono::milliseconds;

}  // namespace tare

namespace tare::advice {

/// The recent values of one amount of memory, in bounded space, and how fast they move.
class Trend {
 public:
  explicit Trend(Span window) : window_(window) {}

  void add(Moment at, Bytes value);

  /// Bytes a second; absent until half a window is covered. It is zero unless the whole history moves one way:
  /// noise, a sawtooth and a single step are no growth.
  [[nodiscard]] std::optional<double> growth() const { return growth_; }

 private:
  struct Point {
    double seconds = 0;
    double bytes = 0;
  };

  [[nodiscard]] std::optional<double> estimate() const;

  Span window_;
  std::vector<Point> points_;
  std::optional<double> growth_;
};

}  // namespace tare::advice
