#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "reservation/units.h"

namespace tare::agent {

using Moment = std::chrono::steady_clock::time_point;
using Span = std::chrono::milliseconds;

/// The recent values of one amount of memory, in bounded space, and their trend.
class History {
 public:
  explicit History(Span window) : window_(window) {}

  void add(Moment at, Bytes value);

  /// Bytes a second; absent until half a window is covered. It is zero unless the whole history moves one way:
  /// noise, a sawtooth and a single step are no growth.
  [[nodiscard]] std::optional<double> growth() const;

 private:
  struct Point {
    double seconds = 0;
    double bytes = 0;
  };

  Span window_;
  std::vector<Point> points_;
};

/// How long until `used` reaches `limit`; absent if nothing grows.
[[nodiscard]] std::optional<double> seconds_until(Bytes limit, Bytes used, std::optional<double> growth);

}  // namespace tare::agent
