#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advice/history.h"

namespace tare::advice {

/// Some of a pool's nodes.
using Histories = std::vector<const NodeHistory*>;

/// What a reservation depends on.
struct Shape {
  Amounts capacity;
  std::int64_t max_pods = 0;

  bool operator==(const Shape&) const = default;
};

/// A node that needs far more than the rest of its pool.
struct Outlier {
  std::string node;
  std::int64_t used = 0;
  std::int64_t expected = 0;  ///< by the fit of the others, at the same number of pods
  bool is_rising = false;     ///< day after day, as under a leak

  bool operator==(const Outlier&) const = default;
};

/// base + per_pod x pods + share x the machine's capacity, at or above all that the nodes but the outliers have used.
struct Fit {
  enum class Slope { Measured, Prior };

  Resource resource = Resource::Memory;
  double base = 0;
  double per_pod = 0;
  double share = 0;
  Slope slope = Slope::Prior;
  std::int64_t fewest_pods = 0;
  std::int64_t most_pods = 0;
  std::int64_t used = 0;         ///< the most
  std::optional<double> system;  ///< what is not the kubelet's or the runtime's; absent if they were not measured
  std::vector<Outlier> outliers;

  [[nodiscard]] double at(const Amounts& capacity, std::int64_t pods) const;
  [[nodiscard]] double at(const Shape& shape) const { return at(shape.capacity, shape.max_pods); }
};

/// The use of one more pod, where it cannot be measured.
[[nodiscard]] double prior_per_pod(Resource resource);

/// Absent if no node has measured the resource.
[[nodiscard]] std::optional<Fit> fit(const Histories& nodes, Resource resource);

}  // namespace tare::advice
