#pragma once

// Made-up pools whose daemons' true use is known.
#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <random>

#include "advice/adapt.h"
#include "advice/keep.h"
#include "api/history.h"
#include "api/policy.h"
#include "api/recommendation.h"
#include "support.h"

namespace tare::test::pools {

using advice::NodeHistory;
using advice::Shape;
using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;

inline constexpr Time kMidnight{days(20'000)};
inline constexpr Resource kMemory = Resource::Memory;

inline Shape shape_of(std::int64_t cpus, std::int64_t gibibytes, std::int64_t max_pods) {
  return {advice::Amounts(amounts({cpus * 1000}, {gibibytes * kGi})), max_pods};
}

inline Shape usual_shape() { return shape_of(8, 32, 110); }

inline std::vector<Shape> eks_shapes() {
  return {shape_of(2, 4, 29), shape_of(4, 16, 58), shape_of(16, 64, 234), shape_of(96, 384, 737)};
}

/// Takes pods and the day's age, and gives Mi.
using Use = std::function<double(std::int64_t, int)>;

inline Use linear(double base, double per_pod = 4) {
  return [=](std::int64_t pods, int) { return base + per_pod * static_cast<double>(pods); };
}

/// Whole days up to `now`, at each of `counts` pods.
inline NodeHistory node_with(const std::string& name, const std::vector<std::int64_t>& counts, const Use& use,
                             Time now = kMidnight, int length = 8, const Shape& shape = usual_shape()) {
  NodeHistory node{name, shape.capacity, shape.max_pods, now - days(length)};
  for (int age = length; age >= 0; --age) {
    for (const std::int64_t pods : counts) {
      advice::Summary& summary =
          node.summaries.emplace_back(advice::Summary{advice::date_of(now) - days(age), pods, hours(4)});
      summary.used[kMemory] = std::llround(use(pods, age) * kMi);
    }
  }
  return node;
}

inline std::vector<NodeHistory> alike(int count, const Use& use, Time now = kMidnight, int length = 8) {
  std::vector<NodeHistory> nodes;
  nodes.reserve(count);
  for (int i = 0; i < count; ++i) nodes.push_back(node_with(fmt::format("n{}", i), {10, 50}, use, now, length));
  return nodes;
}

inline advice::PoolHistory pool_of(const std::vector<NodeHistory>& nodes, Time now = kMidnight) {
  advice::PoolHistory pool(now);
  for (const NodeHistory& node : nodes) pool.add_node(node);
  return pool;
}

inline advice::Recommendation recommend_for(const std::vector<NodeHistory>& nodes, Time now = kMidnight) {
  advice::PoolHistory pool = pool_of(nodes, now);
  return advice::recommend(pool);
}

inline advice::Fit memory_fit(const std::vector<NodeHistory>& nodes) {
  return recommend_for(nodes).main().fits.at(kMemory);
}

/// In Mi.
inline double needed(const advice::Recommendation& recommendation, const Shape& shape = usual_shape()) {
  return recommendation.main().fits.at(kMemory).need(shape).likely / kMi;
}

/// A pool of mixed sizes, with scatter from node to node and from day to day.
class MixedPool {
 public:
  explicit MixedPool(unsigned seed) : seed_(seed) {
    std::mt19937 random(seed);
    base_ = between(random, 300, 900);
    per_pod_ = between(random, 3, 8);
    per_gibibyte_ = between(random, 0.5, 3);
  }

  static double between(std::mt19937& random, double least, double most) {
    return std::lerp(least, most, static_cast<double>(random()) / std::mt19937::max());
  }

  /// In Mi, where the base is `factor` times its usual.
  [[nodiscard]] double truth(const Shape& shape, std::int64_t pods, double factor = 1) const {
    return base_ * factor + per_pod_ * static_cast<double>(pods) +
           per_gibibyte_ * static_cast<double>(shape.capacity[kMemory]) / kGi;
  }

  /// `each` of every shape. A day's readings are the same whenever they are asked for.
  [[nodiscard]] std::vector<NodeHistory> nodes(const std::vector<Shape>& shapes, int each, Time now = kMidnight,
                                               const std::function<double(advice::Date)>& factor = {}) const {
    std::vector<NodeHistory> all;
    for (const Shape& shape : shapes) {
      for (int i = 0; i < each; ++i) {
        const auto number = static_cast<unsigned>(all.size());
        const Use use = [&](std::int64_t pods, int age) {
          const advice::Date date = advice::date_of(now) - days(age);
          const auto draw = std::hash<std::string>()(
              fmt::format("{} {} {} {}", seed_, number, pods, date.time_since_epoch().count()));
          const double scatter = 1 - 0.01 * ((number + seed_) % 5) - 0.0004 * static_cast<double>(draw % 100);
          return truth(shape, pods, factor ? factor(date) : 1) * scatter;
        };
        all.push_back(node_with(fmt::format("n{}", number), {7, std::min<std::int64_t>(shape.max_pods - 4, 100)}, use,
                                now, 8, shape));
      }
    }
    return all;
  }

 private:
  unsigned seed_;
  double base_;
  double per_pod_;
  double per_gibibyte_;
};

/// An adaptive policy, and the reporter's looks at its pool. All that it learns goes through its status.
class Adapting {
 public:
  explicit Adapting(const std::string& spec, const std::string& adaptive = "")
      : object_(yaml(
            fmt::format("{{metadata: {{name: p}}, spec: {{{}, adaptive: {{mode: Apply, {}}}}}}}", spec, adaptive))) {}

  advice::Reason look(const std::vector<NodeHistory>& nodes, Time now = kMidnight, advice::RolloutState rollout = {}) {
    advice::PoolHistory pool = pool_of(nodes, now);
    return look(advice::gather_evidence(pool), now, rollout);
  }

  advice::Reason look(const advice::Evidence& evidence, Time now, advice::RolloutState rollout = {}) {
    const api::ReservationPolicy read = policy();
    Json& status = object_["status"]["recommendation"];
    const advice::Adaptation step =
        advice::adapt(api::read_accepted(document::Field(status)),
                      {read.written, read.adaptive.value(), api::spec_rules_of(read.written), evidence, rollout}, now);
    status = api::write_accepted(step.next);
    return step.reason;
  }

  [[nodiscard]] Json& object() { return object_; }
  [[nodiscard]] api::ReservationPolicy policy() const { return api::read_policy(document::Field(object_)); }
  [[nodiscard]] reservation::Rule rule() const { return policy().values.rules.at(kMemory); }
  [[nodiscard]] std::int64_t mebibytes(const Shape& shape = usual_shape()) const {
    return advice::reserved_by(rule(), kMemory, shape) / kMi;
  }

 private:
  Json object_;
};

}  // namespace tare::test::pools
