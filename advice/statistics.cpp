#include "advice/statistics.h"

#include <algorithm>

namespace tare::advice {

double median(std::vector<Weighted> values) {
  std::sort(values.begin(), values.end(), [](const Weighted& a, const Weighted& b) { return a.value < b.value; });
  double total = 0;
  for (const Weighted& each : values) total += each.weight;
  double below = 0;
  for (const Weighted& each : values) {
    below += each.weight;
    if (below >= total / 2) return each.value;
  }
  return 0;
}

double median(const std::vector<double>& values) {
  std::vector<Weighted> alike;
  alike.reserve(values.size());
  for (const double value : values) alike.push_back({value});
  return median(std::move(alike));
}

double ramp(double x, double from, double to) { return std::clamp((x - from) / (to - from), 0.0, 1.0); }

}  // namespace tare::advice
