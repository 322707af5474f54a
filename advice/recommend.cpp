#include "advice/recommend.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tare::advice {
namespace {

using reservation::describe_amount;
using reservation::kBillion;

struct Units {
  std::int64_t base;
  std::int64_t per_pod;
};

Units units_of(Resource r) {
  return r == Resource::Memory ? Units{16 * kMi, kMi} : r == Resource::Cpu ? Units{10, 1} : Units{100, 1};
}

std::int64_t round_up(double amount, std::int64_t unit) {
  return static_cast<std::int64_t>(std::ceil(std::max(amount, 0.0) / static_cast<double>(unit) - 1e-9)) * unit;
}

// The rest is the kubelet's and the runtime's, since what pods add is theirs. Neither side is ever left with nothing.
reservation::Percent kube_share_of(const Fit& line, const std::vector<Shape>& shapes) {
  double needed = 1;
  for (const Shape& shape : shapes) needed = std::max(needed, line.at(shape));
  const double share = line.system ? 1 - *line.system / needed : 0.5;
  return {std::clamp<std::int64_t>(std::llround(share * 20), 1, 19) * 5 * kBillion};
}

// How much more a large machine wants than a small one, as a share of the difference in size.
double share_between_ends(Resource r, const std::vector<Shape>& shapes,
                          const std::function<double(const Shape&)>& wanted) {
  const auto [small, large] = std::minmax_element(
      shapes.begin(), shapes.end(), [r](const Shape& a, const Shape& b) { return a.capacity[r] < b.capacity[r]; });
  if (r == Resource::Pid || 2 * large->capacity[r] < 3 * small->capacity[r] || small->capacity[r] <= 0) return 0;
  return (wanted(*large) - wanted(*small)) / static_cast<double>(large->capacity[r] - small->capacity[r]);
}

}  // namespace

Shape largest(const std::vector<Shape>& shapes) {
  return *std::max_element(shapes.begin(), shapes.end(), [](const Shape& a, const Shape& b) {
    return std::pair(a.capacity[Resource::Memory], a.max_pods) < std::pair(b.capacity[Resource::Memory], b.max_pods);
  });
}

std::int64_t reserved_by(const reservation::Rule& rule, Resource resource, const Shape& shape) {
  const auto shares = reservation::evaluate(rule, resource, shape.capacity[resource], shape.max_pods);
  return shares.kube.value_or(0) + shares.system.value_or(0);
}

reservation::Rule rule_for(const Fit& line, double headroom, const std::vector<Shape>& shapes,
                           const std::function<double(const Shape&)>& wanted) {
  const Resource r = line.resource;
  const Units units = units_of(r);
  reservation::Rule rule{.kube_share = kube_share_of(line, shapes)};
  rule.rounding.to = units.per_pod;
  rule.rounding.mode = reservation::Rounding::Mode::Nearest;
  rule.term.per_pod = std::llround(line.per_pod * (1 + headroom) / static_cast<double>(units.per_pod)) * units.per_pod;
  const auto beside_pods = [&](const Shape& shape) {
    return wanted(shape) - static_cast<double>(rule.term.per_pod * shape.max_pods);
  };
  const double share = std::max(line.share * (1 + headroom), share_between_ends(r, shapes, beside_pods));
  const reservation::Percent percent{std::min<std::int64_t>(std::llround(share * 10'000), 10'000) * kBillion / 100};
  if (percent.billionths > 0) rule.term.tiers.push_back({std::nullopt, percent});
  double base = 1;
  for (const Shape& shape : shapes)
    base = std::max(base, beside_pods(shape) - static_cast<double>(percent.of(shape.capacity[r])));
  rule.term.base = round_up(base, units.base);
  return rule;
}

Recommendation recommend(const Pool& pool, std::int64_t headroom_percent) {
  Recommendation result{.at = pool.now(),
                        .history = history_length(pool.nodes(), pool.now()),
                        .present = pool.present(),
                        .reporting = pool.reporting(),
                        .missing_count = pool.missing_count(),
                        .missing = pool.missing(),
                        .shapes = pool.shapes(),
                        .headroom = static_cast<double>(headroom_percent) / 100,
                        .fits = fit_all(pool.nodes())};
  for (const auto& [r, fitted] : result.fits) {
    const Fit& line = fitted;
    result.rules[r] = rule_for(line, result.headroom, result.shapes,
                               [&](const Shape& shape) { return line.at(shape) * (1 + result.headroom); });
  }
  return result;
}

std::optional<std::string> too_little_history(const Recommendation& recommendation, Seconds least) {
  if (recommendation.fits.empty()) return "there is no history of the daemons' use yet";
  if (recommendation.history >= least) return std::nullopt;
  return fmt::format("there is {} of history, and {} is needed", k8s::describe_duration(recommendation.history),
                     k8s::describe_duration(least));
}

std::string describe(const Fit& line) {
  const Resource r = line.resource;
  const std::string per_pod = r == Resource::Memory
                                  ? fmt::format("{:.1f}Mi", line.per_pod / kMi)
                                  : fmt::format("{:.1f}{}", line.per_pod, r == Resource::Cpu ? "m" : "");
  const std::string seen = line.fewest_pods == line.most_pods
                               ? std::to_string(line.most_pods)
                               : fmt::format("{} to {}", line.fewest_pods, line.most_pods);
  return fmt::format("{} + {} a pod{} ({})", describe_amount(r, std::llround(line.base)), per_pod,
                     line.share >= 5e-5 ? fmt::format(" + {:.2f}% of the machine", line.share * 100) : "",
                     line.slope == Fit::Slope::Measured
                         ? fmt::format("measured at {} pods", seen)
                         : fmt::format("the amount a pod is a prior, as the history, at {} pods, shows none", seen));
}

std::string describe(const reservation::Rule& rule, Resource resource) {
  const reservation::Term& term = rule.term;
  return fmt::format(
      "{} + {} a pod{}", describe_amount(resource, term.base), describe_amount(resource, term.per_pod),
      term.tiers.empty() ? "" : fmt::format(" + {}% of the machine", format_percent(term.tiers[0].percent)));
}

std::string describe(const Outlier& outlier, Resource resource) {
  return fmt::format("{} is an outlier and is left out: its daemons used {} of {}{}, where the others would use {}",
                     outlier.node, describe_amount(resource, outlier.used), names_of(resource).policy,
                     outlier.is_rising ? ", and more each day" : "", describe_amount(resource, outlier.expected));
}

std::string describe_missing(const Recommendation& recommendation) {
  if (recommendation.missing.empty()) return "";
  const auto& [node, why] = *recommendation.missing.begin();
  const std::int64_t more = recommendation.missing_count - 1;
  return fmt::format("{} {}{}", node, why, more > 0 ? fmt::format(", and {} more cannot be counted", more) : "");
}

}  // namespace tare::advice
