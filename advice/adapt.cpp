#include "advice/adapt.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tare::advice {
namespace {

using reservation::Rule;

constexpr std::chrono::hours kBetweenRaises{1};
constexpr std::chrono::days kLongestBetweenLowerings{7};
constexpr double kLargestLowering = 0.25;
// No restart for less than this.
constexpr double kSmallestRaise = 0.05;
constexpr double kSmallestLowering = 0.15;
// A raise is due when less than this share of the headroom is left.
constexpr double kHeadroomLeft = 0.2;

// A change that would give pods less than this is not worth a restart, whatever share it is.
double worth_lowering(Resource r) { return r == Resource::Memory ? 64.0 * kMi : r == Resource::Cpu ? 50 : 1000; }

Rule bounded(Rule rule, const Adaptive& adaptive, Resource r) {
  if (const auto bounds = adaptive.bounds.find(r); bounds != adaptive.bounds.end()) {
    rule.min = bounds->second.min;
    rule.max = bounds->second.max;
  }
  return rule;
}

/// One resource of a pool: what it has, and what it could change to.
class Options {
 public:
  Options(const Facts& facts, const reservation::Policy& in_force, const Fit& line, bool is_learned)
      : facts_(facts), advice_(facts.evidence.recommendation), line_(line), r_(line.resource), is_learned_(is_learned) {
    if (const auto rule = in_force.rules.find(r_); rule != in_force.rules.end()) current_ = &rule->second;
  }

  /// Before the history is long enough, only for a shortfall that rests on no prior.
  [[nodiscard]] std::optional<Rule> raise(bool is_early) const {
    if (is_early && current_ == nullptr) return std::nullopt;
    const auto is_short = [&](const Shape& shape) {
      if (!is_early) return line_.at(shape) * (1 + advice_.headroom * kHeadroomLeft) > current(shape);
      const bool is_measured = line_.slope == Fit::Slope::Measured;
      return line_.at(shape.capacity, is_measured ? shape.max_pods : line_.most_pods) > current(shape);
    };
    const Rule rule = make([&](const Shape& shape) { return std::max(target(line_.at(shape)), current(shape)); });
    const bool helps = any_shape([&](const Shape& shape) {
      const bool is_below_min = !is_learned_ && !is_early && current(shape) < under({}, shape);
      return is_below_min || (is_short(shape) && under(rule, shape) > current(shape) * (1 + kSmallestRaise));
    });
    return helps ? std::optional(rule) : std::nullopt;
  }

  [[nodiscard]] std::optional<Rule> lower() const {
    const std::vector<double>& without_one = facts_.evidence.without_one.at(r_);
    const Rule rule = make([&](const Shape& shape) {
      const double needed = without_one.at(static_cast<std::size_t>(&shape - advice_.shapes.data()));
      return std::max(target(needed), current(shape) * (1 - kLargestLowering));
    });
    const bool frees = any_shape([&](const Shape& shape) {
      const bool is_above_max = !is_learned_ && current(shape) > under({{reservation::kMaxAmount}}, shape);
      return is_above_max ||
             current(shape) - under(rule, shape) >= std::max(current(shape) * kSmallestLowering, worth_lowering(r_));
    });
    return frees ? std::optional(rule) : std::nullopt;
  }

  /// For the shape that changes most.
  [[nodiscard]] std::string describe_change(const Rule& rule) const {
    const auto by_change = [&](const Shape& a, const Shape& b) {
      return std::abs(under(rule, a) - current(a)) < std::abs(under(rule, b) - current(b));
    };
    const Shape& shape = *std::max_element(advice_.shapes.begin(), advice_.shapes.end(), by_change);
    const auto show = [&](double amount) { return reservation::describe_amount(r_, std::llround(amount)); };
    return fmt::format("{} {} -> {}, as the daemons need {} at {} pods", names_of(r_).policy, show(current(shape)),
                       show(under(rule, shape)), show(line_.at(shape)), shape.max_pods);
  }

 private:
  [[nodiscard]] double target(double needed) const { return needed * (1 + advice_.headroom); }
  [[nodiscard]] double current(const Shape& shape) const {
    return current_ != nullptr ? static_cast<double>(reserved_by(*current_, r_, shape)) : 0;
  }
  [[nodiscard]] double under(const Rule& rule, const Shape& shape) const {
    return static_cast<double>(reserved_by(bounded(rule, facts_.adaptive, r_), r_, shape));
  }
  [[nodiscard]] Rule make(const std::function<double(const Shape&)>& wanted) const {
    return rule_for(line_, advice_.headroom, advice_.shapes, wanted);
  }
  [[nodiscard]] bool any_shape(const std::function<bool(const Shape&)>& holds) const {
    return std::any_of(advice_.shapes.begin(), advice_.shapes.end(), holds);
  }

  const Facts& facts_;
  const Recommendation& advice_;
  const Fit& line_;
  Resource r_;
  bool is_learned_;  ///< else the rule is the policy's own, which the bounds do not hold
  const Rule* current_ = nullptr;
};

// Why nothing may be lowered now, if nothing may.
std::optional<Step> bar_to_lowering(const Accepted& stored, const Facts& facts, Time now) {
  const Recommendation& advice = facts.evidence.recommendation;
  if (auto why = too_little_history(advice, facts.adaptive.min_history))
    return Step{stored, Verdict::TooLittleHistory, std::move(*why)};
  if (facts.evidence.history_without_one < facts.adaptive.min_history)
    return Step{stored, Verdict::TooLittleHistory, "only one node has enough history"};
  if (advice.missing_count > 0 || advice.reporting == 0) {
    return Step{
        stored, Verdict::ReportsMissing,
        "nothing is lowered while " + (advice.missing_count > 0 ? describe_missing(advice) : "no node reports")};
  }
  if (facts.is_rolling_out)
    return Step{stored, Verdict::RolloutBusy, "nothing is lowered until the nodes have the last revision"};
  const Time due =
      stored.at + std::clamp<Seconds>(facts.adaptive.min_history, kBetweenRaises, kLongestBetweenLowerings);
  if (now >= due) return std::nullopt;
  return Step{stored, Verdict::ChangedRecently, "nothing is lowered before " + k8s::format_time(due)};
}

}  // namespace

bool follows_use(const reservation::Policy& policy, const Adaptive& adaptive, Resource resource) {
  const std::string key(names_of(resource).kubelet);
  return (policy.rules.contains(resource) || adaptive.bounds.contains(resource)) &&
         !policy.fixed[reservation::Group::Kube].contains(key) &&
         !policy.fixed[reservation::Group::System].contains(key);
}

reservation::Policy with_rules(reservation::Policy policy, const Adaptive& adaptive, const Rules& rules) {
  for (const auto& [r, rule] : rules) {
    if (follows_use(policy, adaptive, r)) policy.rules[r] = bounded(rule, adaptive, r);
  }
  return policy;
}

Evidence weigh(const Pool& pool, std::int64_t headroom_percent) {
  Evidence evidence{recommend(pool, headroom_percent)};
  const Recommendation& advice = evidence.recommendation;
  evidence.to_keep = to_keep(pool, advice.fits);

  // One node among many moves no median, unless it is nearly alone in its range of pod counts.
  constexpr std::size_t kMostTried = 24;
  Histories nodes = pool.nodes();
  std::map<int, int> in_range;
  for (const NodeHistory* node : nodes) {
    for (const Summary& each : node->summaries) ++in_range[each.slot().second];
  }
  const auto company = [&](const NodeHistory* node) {
    double share = 0;
    for (const Summary& each : node->summaries) share += 1.0 / in_range[each.slot().second];
    return -share;
  };
  std::stable_sort(nodes.begin(), nodes.end(), [&](auto* a, auto* b) { return company(a) < company(b); });

  for (const auto& [r, line] : advice.fits) {
    for (const Shape& shape : advice.shapes) evidence.without_one[r].push_back(line.at(shape));
  }
  evidence.history_without_one = advice.history;
  for (std::size_t left_out = 0; nodes.size() > 1 && left_out < std::min(nodes.size(), kMostTried); ++left_out) {
    Histories others = nodes;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(left_out));
    evidence.history_without_one = std::min(evidence.history_without_one, history_length(others, advice.at));
    for (auto& [r, most] : evidence.without_one) {
      const auto other = fit(others, r);
      for (std::size_t i = 0; other && i < most.size(); ++i) most[i] = std::max(most[i], other->at(advice.shapes[i]));
    }
  }
  return evidence;
}

Step step(const Accepted& stored, const Facts& facts, Time now) {
  const Recommendation& advice = facts.evidence.recommendation;
  const Adaptive& adaptive = facts.adaptive;
  const auto too_little = too_little_history(advice, adaptive.min_history);
  if (adaptive.mode == Adaptive::Mode::Recommend) {
    return too_little ? Step{{}, Verdict::TooLittleHistory, *too_little}
                      : Step{{}, Verdict::RecommendOnly, "adaptive.mode is Recommend, so no node changes"};
  }
  const bool may_raise = !too_little_history(advice, std::min<Seconds>(adaptive.min_history, kBetweenRaises));
  const reservation::Policy in_force = with_rules(facts.policy, adaptive, stored.rules);
  const auto bar = bar_to_lowering(stored, facts, now);
  Accepted next{stored.rules, now};
  std::vector<std::string> changes;
  bool raises = false;
  bool would_lower = false;
  for (const auto& [r, line] : advice.fits) {
    if (!follows_use(facts.policy, adaptive, r)) continue;
    const Options options(facts, in_force, line, stored.rules.contains(r));
    auto rule = may_raise ? options.raise(too_little.has_value()) : std::nullopt;
    raises = raises || rule;
    if (!rule) {
      rule = options.lower();
      would_lower = would_lower || rule;
      if (!rule || bar) continue;
    }
    changes.push_back(options.describe_change(*rule));
    next.rules[r] = std::move(*rule);
  }

  if (changes.empty()) {
    return would_lower || too_little ? bar.value()
                                     : Step{stored, Verdict::WithinDeadBand, "the reservations match the daemons' use"};
  }
  const std::string what = fmt::format("{}", fmt::join(changes, "; "));
  if (!facts.busy.empty())
    return {stored, Verdict::RolloutBusy, fmt::format("{}, and this waits: {}", facts.busy, what)};
  if (const Time due = stored.at + kBetweenRaises; now < due)
    return {stored, Verdict::ChangedRecently, fmt::format("this waits until {}: {}", k8s::format_time(due), what)};
  return {std::move(next), raises ? Verdict::Raised : Verdict::Lowered, what};
}

}  // namespace tare::advice
