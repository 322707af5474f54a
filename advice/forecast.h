#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "advice/trend.h"

namespace tare::advice {

/// Steady growth, in bytes a second, and how far ahead it may be taken.
struct Forecast {
  double growth = 0;
  double slowest = 0;
  double fastest = 0;
  Span horizon{};
};

/// Of two amounts together.
[[nodiscard]] Forecast operator+(const Forecast& a, const Forecast& b);

/// When an amount will reach a limit, in seconds from now.
struct Arrival {
  double expected = 0;
  double earliest = 0;
  double latest = 0;
};

/// Absent if that lies past the horizon.
[[nodiscard]] std::optional<Arrival> arrival(const std::optional<Forecast>& forecast, Bytes used, Bytes limit);

/// One amount of memory over a window, over twice that, and so on, each in as few points. With a window of half an
/// hour the longest is three weeks.
class Forecaster {
 public:
  /// The horizon, as a multiple of the time for which the growth has been steady.
  static constexpr int kReach = 2;

  explicit Forecaster(Span window) : window_(window) {}

  void add(Moment at, Bytes value);

  /// From the longest stretch that rises all along. Absent if none does, and then no change is the best guess.
  [[nodiscard]] const std::optional<Forecast>& forecast() const { return forecast_; }

 private:
  static constexpr std::size_t kPoints = 16;
  static constexpr std::size_t kStretches = 11;

  /// Means, but for `peak`.
  struct Point {
    double seconds = 0;
    double bytes = 0;
    double peak = 0;
  };

  struct Stretch {
    std::vector<Point> points;
    std::optional<Point> half;  ///< of the next longer stretch's next point
    int rising_for = 0;         ///< points in a row
    Forecast latest;
  };

  [[nodiscard]] static Point join(const Point& a, const Point& b);
  [[nodiscard]] static double slope(const Point& from, const Point& to);

  void push(std::size_t index, Point point);
  [[nodiscard]] std::optional<Forecast> forecast_from(std::size_t index) const;
  [[nodiscard]] std::vector<double> sorted_slopes(std::size_t index) const;
  [[nodiscard]] bool is_still_rising(std::size_t index) const;
  [[nodiscard]] bool outgrows_its_past(std::size_t index, double gain) const;

  Span window_;
  std::optional<Moment> origin_;
  Moment opened_;
  Point sums_;
  int samples_ = 0;
  std::array<Stretch, kStretches> stretches_;
  std::optional<Forecast> forecast_;
};

}  // namespace tare::advice
