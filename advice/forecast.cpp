#include "advice/forecast.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tare::advice {
namespace {

// Slopes are taken between points this far apart, which gets over noise.
constexpr std::size_t kApart = 4;
// A stretch's past is what this many longer ones hold.
constexpr std::size_t kStretchesOfPast = 2;
// Less than this share of the amount over a whole stretch is drift.
constexpr double kLeastGain = 0.02;
// Growth that has slowed to less than this share is a warm-up, or the top of a cycle.
constexpr double kLeastShareKept = 0.3;
// The same, for a stretch's latest slope beside its median.
constexpr double kLeastShareAtTheEnd = 0.4;
// A step can hide that a long stretch has stopped rising. The one that is this many shorter, an eighth of it, shows it.
constexpr std::size_t kShorterBy = 3;
// If a quarter of the slopes are less than this share of the median, the rise came in steps.
constexpr double kLeastShareOfMedian = 0.15;

// One stretch can rise by chance, so it must go on rising for some more points. The short ones must also outlast a
// program's warm-up: with a window of half an hour they speak after 50 minutes, two and a quarter hours, and three.
constexpr int confirmations_of(std::size_t stretch) {
  constexpr std::array kOfShortOnes{10, 20, 8};
  return stretch < kOfShortOnes.size() ? kOfShortOnes.at(stretch) : 4;
}

// Of an even number of sorted values. `median` would take the lower of the two, which understates growth.
double middle_of(const std::vector<double>& values) {
  return (values[values.size() / 2 - 1] + values[values.size() / 2]) / 2;
}

template <typename Duration>
double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace

Forecast operator+(const Forecast& a, const Forecast& b) {
  // An amount that does not grow has no horizon.
  Span horizon = a.growth == 0 ? b.horizon : a.horizon;
  if (a.growth != 0 && b.growth != 0) horizon = std::min(a.horizon, b.horizon);
  return {a.growth + b.growth, a.slowest + b.slowest, a.fastest + b.fastest, horizon};
}

std::optional<Arrival> arrival(const std::optional<Forecast>& forecast, Bytes used, Bytes limit) {
  if (!forecast) return std::nullopt;
  const double room = std::max(static_cast<double>((limit - used).value), 0.0);
  if (room / forecast->growth > in_seconds(forecast->horizon)) return std::nullopt;
  return Arrival{room / forecast->growth, room / forecast->fastest, room / forecast->slowest};
}

void Forecaster::add(Moment at, Bytes value) {
  if (!origin_) origin_ = opened_ = at;
  if (const auto width = std::chrono::nanoseconds(window_) / kPoints; at - opened_ >= width) {
    push(0, {sums_.seconds / samples_, sums_.bytes / samples_, sums_.peak});
    sums_ = {};
    samples_ = 0;
    opened_ += (at - opened_) / width * width;
    forecast_.reset();
    for (std::size_t index = 0; index < kStretches; ++index) {
      if (stretches_[index].rising_for >= confirmations_of(index) && is_still_rising(index))
        forecast_ = stretches_[index].latest;
    }
  }
  const auto bytes = static_cast<double>(value.value);
  sums_ = {sums_.seconds + in_seconds(at - *origin_), sums_.bytes + bytes, std::max(sums_.peak, bytes)};
  ++samples_;
}

Forecaster::Point Forecaster::join(const Point& a, const Point& b) {
  return {(a.seconds + b.seconds) / 2, (a.bytes + b.bytes) / 2, std::max(a.peak, b.peak)};
}

double Forecaster::slope(const Point& from, const Point& to) {
  return (to.bytes - from.bytes) / (to.seconds - from.seconds);
}

void Forecaster::push(std::size_t index, Point point) {
  for (; index < kStretches; ++index) {
    auto& [points, half, rising_for, latest] = stretches_[index];
    if (points.size() == kPoints) points.erase(points.begin());
    points.push_back(point);
    const auto found = forecast_from(index);
    rising_for = found ? std::min(rising_for + 1, confirmations_of(index)) : 0;
    latest = found.value_or(Forecast());
    if (!half) {
      half = point;
      return;
    }
    point = join(*half, point);
    half.reset();
  }
}

// Between points that lie `kApart`, from the lowest to the highest.
std::vector<double> Forecaster::sorted_slopes(std::size_t index) const {
  const auto& points = stretches_[index].points;
  std::vector<double> slopes;
  for (std::size_t i = kApart; i < points.size(); ++i) slopes.push_back(slope(points[i - kApart], points[i]));
  std::ranges::sort(slopes);
  return slopes;
}

// A long stretch ends a while ago, so shorter ones must show that the memory has not been given back since.
bool Forecaster::is_still_rising(std::size_t index) const {
  const Stretch& stretch = stretches_[index];
  if (stretches_[0].points.back().peak < stretch.points[kPoints - kApart].bytes) return false;
  const bool is_long = index >= kShorterBy + 2;  // the two shortest are too noisy to judge by
  return !is_long || middle_of(sorted_slopes(index - kShorterBy)) >= kLeastShareKept * stretch.latest.growth;
}

// The rising part of a cycle or a sawtooth looks like growth. So growth must pass the earlier peaks, and be more than
// the amount has lately given back.
bool Forecaster::outgrows_its_past(std::size_t index, double gain) const {
  const auto& own = stretches_[index].points;
  for (std::size_t longer = index + 1; longer <= std::min(index + kStretchesOfPast, kStretches - 1); ++longer) {
    double highest = 0;
    for (const Point& point : stretches_[longer].points) {
      highest = std::max(highest, point.bytes);
      const bool was_as_high = point.seconds < own.front().seconds && point.bytes >= own.back().bytes;
      if (was_as_high || highest - point.bytes > gain) return false;
    }
  }
  return true;
}

std::optional<Forecast> Forecaster::forecast_from(std::size_t index) const {
  const auto& points = stretches_[index].points;
  if (points.size() < kPoints) return std::nullopt;
  // From the first two points of a half to its last two.
  const auto slope_of_half = [&](std::size_t first) {
    const std::size_t last = first + kPoints / 2 - 1;
    return slope(join(points[first], points[first + 1]), join(points[last - 1], points[last]));
  };

  const std::vector<double> slopes = sorted_slopes(index);
  const double median = middle_of(slopes);
  const double latest = slope(points[kPoints - 1 - kApart], points.back());
  const double second_half = slope_of_half(kPoints / 2);
  const double growth = std::min(median, second_half);
  const double slowest = std::min(slopes[1], growth);  // the lowest may come from one dip in the use
  const bool came_in_steps = slopes[2] < kLeastShareOfMedian * median;
  const bool is_slowing = latest < kLeastShareAtTheEnd * median || second_half < kLeastShareKept * slope_of_half(0);
  if (slowest <= 0 || came_in_steps || is_slowing) return std::nullopt;

  const double length = (points.back().seconds - points.front().seconds) * kPoints / (kPoints - 1);
  const double gain = median * length;
  if (gain < kLeastGain * points.back().bytes || !outgrows_its_past(index, gain)) return std::nullopt;
  return Forecast{growth, slowest, slopes.back(), Span(std::llround(kReach * length * 1000))};
}

}  // namespace tare::advice
