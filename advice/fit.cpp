#include "advice/fit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

namespace tare::advice {
namespace {

/// A value and its weight.
using Votes = std::vector<std::pair<double, double>>;

double median_of(Votes votes) {
  std::sort(votes.begin(), votes.end());
  double left = 0;
  for (const auto& vote : votes) left += vote.second / 2;
  for (const auto& [value, weight] : votes) {
    if ((left -= weight) <= 0) return value;
  }
  return votes.empty() ? 0 : votes.back().first;
}

struct Observation {
  double pods;
  double capacity;
  double used;
  double kube;
  Seconds observed;
  Date date;

  /// An hour says as much as a day, and a passing moment little.
  [[nodiscard]] double weight() const { return static_cast<double>(std::min(observed, Seconds(3600)).count()); }
};

struct Observed {
  const NodeHistory* node;
  std::vector<Observation> observations;
};

std::vector<Observed> observe(const Histories& nodes, Resource r) {
  std::vector<Observed> all;
  for (const NodeHistory* node : nodes) {
    Observed observed{node};
    for (const Summary& each : node->summaries) {
      if (each.observed == Seconds() || each.used[r] <= 0) continue;
      observed.observations.push_back({static_cast<double>(each.pods), static_cast<double>(node->capacity[r]),
                                       static_cast<double>(each.used[r]), static_cast<double>(each.kube[r]),
                                       each.observed, each.date});
    }
    if (!observed.observations.empty()) all.push_back(std::move(observed));
  }
  return all;
}

/// Observations that are alike, as their medians.
struct Cluster {
  Votes xs;
  Votes ys;
  double weight = 0;

  void add(double x, double y, double more) {
    xs.emplace_back(x, more);
    ys.emplace_back(y, more);
    weight += more;
  }
};

// Theil and Sen's estimator, over pairs of clusters that are `far_enough` apart.
template <typename FarEnough>
void add_slopes(const std::map<int, Cluster>& clusters, const FarEnough& far_enough, Votes& slopes) {
  std::vector<std::array<double, 3>> centres;
  centres.reserve(clusters.size());
  for (const auto& [key, cluster] : clusters)
    centres.push_back({median_of(cluster.xs), median_of(cluster.ys), cluster.weight});
  for (std::size_t i = 0; i < centres.size(); ++i) {
    for (const auto& [x, y, weight] : std::span(centres).subspan(i + 1)) {
      const auto& [from_x, from_y, from_weight] = centres[i];
      if (far_enough(from_x, x))
        slopes.emplace_back((y - from_y) / (x - from_x), (x - from_x) * std::sqrt(std::min(weight, from_weight)));
    }
  }
}

int size_class(double capacity) { return static_cast<int>(std::lround(3 * std::log2(std::max(capacity, 1.0)))); }

// Large machines run more pods, so only machines of one size are compared.
std::optional<double> measure_per_pod(std::span<const Observed> nodes, Resource r) {
  std::map<int, std::map<int, Cluster>> by_size;
  double least_apart = 10;
  for (const auto& [node, observations] : nodes) {
    least_apart = std::max(least_apart, static_cast<double>(node->max_pods) / 10);
    for (const Observation& each : observations) {
      // A count that was only passed through shows the CPU that starting pods takes.
      if (r == Resource::Cpu && each.observed < std::chrono::minutes(30)) continue;
      by_size[size_class(static_cast<double>(node->capacity[Resource::Memory]))][static_cast<int>(each.pods) / 4].add(
          each.pods, each.used, each.weight());
    }
  }
  Votes slopes;
  for (const auto& [size, clusters] : by_size) {
    add_slopes(
        clusters, [&](double from, double to) { return to - from >= least_apart; }, slopes);
  }
  const double slope = median_of(std::move(slopes));
  return slope > 0 ? std::optional(slope) : std::nullopt;
}

double measure_share(std::span<const Observed> nodes, const Fit& line) {
  if (line.resource == Resource::Pid) return 0;
  std::map<int, Cluster> by_size;
  for (const Observed& node : nodes) {
    for (const Observation& each : node.observations)
      by_size[size_class(each.capacity)].add(each.capacity, each.used - line.per_pod * each.pods, each.weight());
  }
  Votes slopes;
  add_slopes(
      by_size, [](double from, double to) { return to >= 1.5 * from; }, slopes);
  return std::max(median_of(std::move(slopes)), 0.0);
}

double remainder_of(const Observation& each, const Fit& line) {
  return each.used - line.per_pod * each.pods - line.share * each.capacity;
}

/// The base at which the line covers one node.
double base_for(const Observed& node, const Fit& line) {
  std::vector<std::pair<double, Seconds>> remainders;
  remainders.reserve(node.observations.size());
  for (const Observation& each : node.observations) remainders.emplace_back(remainder_of(each, line), each.observed);
  return line.resource == Resource::Cpu ? sustained(std::move(remainders))
                                        : std::max_element(remainders.begin(), remainders.end())->first;
}

Fit fit_slopes(std::span<const Observed> nodes, Resource r) {
  const auto measured = measure_per_pod(nodes, r);
  Fit line{.resource = r,
           .per_pod = measured.value_or(prior_per_pod(r)),
           .slope = measured ? Fit::Slope::Measured : Fit::Slope::Prior};
  line.share = measure_share(nodes, line);
  return line;
}

// Over at least four days, on two days of three, and by a twentieth in all.
bool is_rising(const Observed& node, const Fit& line) {
  std::map<Date, double> by_day;
  double most = 0;
  for (const Observation& each : node.observations) {
    double& level = by_day.try_emplace(each.date, remainder_of(each, line)).first->second;
    level = std::max(level, remainder_of(each, line));
    most = std::max(most, each.used);
  }
  if (by_day.size() < 4) return false;
  Votes moves;
  for (auto day = std::next(by_day.begin()); day != by_day.end(); ++day)
    moves.emplace_back(day->second - std::prev(day)->second, 1);
  // Only the last week counts, since a leak begins at some time.
  if (moves.size() > 7) moves.erase(moves.begin(), moves.end() - 7);
  const auto falls = std::count_if(moves.begin(), moves.end(), [](const auto& move) { return move.first <= 0; });
  const auto count = static_cast<double>(moves.size());
  return static_cast<double>(falls) <= count / 3 && median_of(moves) * count > most / 20;
}

// A tenth of the nodes at most: more than that are what the pool needs.
std::vector<const Observed*> find_outliers(const std::vector<Observed>& nodes, const Fit& line) {
  std::vector<std::pair<double, const Observed*>> ranked;
  ranked.reserve(nodes.size());
  for (const Observed& node : nodes) ranked.emplace_back(base_for(node, line), &node);
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
  const std::size_t most = std::max<std::size_t>(nodes.size() / 10, 1);
  if (nodes.size() <= most) return {};
  const auto [usual_base, usual] = ranked[most];
  const bool all_rise = is_rising(*usual, line);
  std::vector<const Observed*> outliers;
  for (const auto& [base, node] : std::span(ranked).first(most)) {
    const auto by_use = [](const Observation& a, const Observation& b) { return a.used < b.used; };
    const Observation& top = *std::max_element(node->observations.begin(), node->observations.end(), by_use);
    const double others = line.per_pod * top.pods + line.share * top.capacity + usual_base;
    const double excess = (base - usual_base) / std::max(others, 1.0);
    // Of two nodes either may be the odd one, unless time tells.
    if ((excess > 0.5 && nodes.size() > 2) || (excess > 0.1 && !all_rise && is_rising(*node, line)))
      outliers.push_back(node);
  }
  return outliers;
}

// A prior can be steeper than the whole use allows; then the line goes through zero.
void cover(std::span<const Observed> nodes, Fit& line) {
  const auto highest_base = [&] {
    double base = base_for(nodes[0], line);
    for (const Observed& node : nodes) base = std::max(base, base_for(node, line));
    return base;
  };
  for (int tries = 0; (line.base = highest_base()) < 0 && tries < 200; ++tries) {
    line.per_pod *= 0.98;
    line.share *= 0.98;
  }
  line.base = std::max(line.base, 0.0);
}

void add_evidence(std::span<const Observed> nodes, Fit& line) {
  Votes system;
  line.fewest_pods = std::llround(nodes[0].observations[0].pods);
  for (const Observed& node : nodes) {
    std::vector<std::pair<double, Seconds>> levels;
    for (const Observation& each : node.observations) {
      line.fewest_pods = std::min<std::int64_t>(line.fewest_pods, std::llround(each.pods));
      line.most_pods = std::max<std::int64_t>(line.most_pods, std::llround(each.pods));
      levels.emplace_back(each.used, each.observed);
      if (each.kube > 0) system.emplace_back(std::max(each.used - each.kube, 0.0), each.weight());
    }
    const double used =
        line.resource == Resource::Cpu ? sustained(levels) : std::max_element(levels.begin(), levels.end())->first;
    line.used = std::max<std::int64_t>(line.used, std::llround(used));
  }
  if (!system.empty()) line.system = median_of(std::move(system));
}

}  // namespace

double Fit::at(const Amounts& capacity, std::int64_t pods) const {
  return base + per_pod * static_cast<double>(pods) + share * static_cast<double>(capacity[resource]);
}

// Memory is EKS's figure. A containerd shim has a dozen threads, and an idle pod costs about a millicore.
double prior_per_pod(Resource resource) {
  return resource == Resource::Memory ? 11.0 * kMi : resource == Resource::Pid ? 15 : 2;
}

std::optional<Fit> fit(const Histories& nodes, Resource resource) {
  const std::vector<Observed> all = observe(nodes, resource);
  if (all.empty()) return std::nullopt;
  const Fit first = fit_slopes(all, resource);
  const auto outliers = find_outliers(all, first);
  std::vector<Observed> usual;
  std::copy_if(all.begin(), all.end(), std::back_inserter(usual),
               [&](const Observed& node) { return std::count(outliers.begin(), outliers.end(), &node) == 0; });

  Fit line = outliers.empty() ? first : fit_slopes(usual, resource);
  cover(usual, line);
  add_evidence(usual, line);
  for (const Observed* node : outliers) {
    const auto by_excess = [&](const Observation& a, const Observation& b) {
      return remainder_of(a, line) < remainder_of(b, line);
    };
    const Observation& top = *std::max_element(node->observations.begin(), node->observations.end(), by_excess);
    line.outliers.push_back({node->node->name, std::llround(top.used),
                             std::llround(line.at(node->node->capacity, std::llround(top.pods))),
                             is_rising(*node, line)});
  }
  return line;
}

}  // namespace tare::advice
