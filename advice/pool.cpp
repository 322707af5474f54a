#include "advice/pool.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <set>
#include <tuple>

namespace tare::advice {
namespace {

constexpr std::size_t kSampled = 60;  // nodes for each resource, and as many by chance
constexpr std::size_t kMaxNodes = 6 * kSampled;
constexpr std::size_t kMaxNamed = 8;
constexpr std::size_t kKeptADay = 8;

double highest_remainder(const NodeHistory& node, Resource r) {
  double highest = -1e18;
  for (const Summary& each : node.summaries)
    highest = std::max(highest, static_cast<double>(each.used[r]) - prior_per_pod(r) * static_cast<double>(each.pods));
  return highest;
}

// Machines of one type differ by a few pages.
void add_shape(const NodeHistory& node, std::vector<Shape>& shapes) {
  const auto is_alike = [&](const Shape& shape) {
    const std::int64_t memory = node.capacity[Resource::Memory];
    return shape.max_pods == node.max_pods && shape.capacity[Resource::Cpu] == node.capacity[Resource::Cpu] &&
           std::abs(shape.capacity[Resource::Memory] - memory) <= memory / 50;
  };
  if (std::none_of(shapes.begin(), shapes.end(), is_alike)) shapes.push_back({node.capacity, node.max_pods});
}

bool is_outlier(const Fit& line, const std::string& node) {
  return std::any_of(line.outliers.begin(), line.outliers.end(),
                     [&](const Outlier& each) { return each.node == node; });
}

struct Contender {
  int rank;   ///< the highest memory of a range of pod counts, then its CPU and PIDs, then the runner-up for memory
  int range;  ///< more pods first
  const Summary* summary;
};

void add_contenders(const Histories& nodes, const Fit& line, std::map<Date, std::vector<Contender>>& by_day) {
  std::map<std::pair<Date, int>, std::vector<std::pair<double, const Summary*>>> by_slot;
  for (const NodeHistory* node : nodes) {
    if (is_outlier(line, node->name)) continue;
    for (const Summary& each : node->summaries) {
      const double below_line = line.at(node->capacity, each.pods) - static_cast<double>(each.used[line.resource]);
      by_slot[each.slot()].emplace_back(below_line, &each);
    }
  }
  const bool is_memory = line.resource == Resource::Memory;
  for (auto& [slot, entries] : by_slot) {
    std::stable_sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    by_day[slot.first].push_back({is_memory ? 0 : 1, -slot.second, entries[0].second});
    if (is_memory && entries.size() > 1) by_day[slot.first].push_back({2, -slot.second, entries[1].second});
  }
}

std::set<const Summary*> choose_summaries(const Histories& nodes, const Fits& fits) {
  std::map<Date, std::vector<Contender>> by_day;
  for (const auto& [r, line] : fits) add_contenders(nodes, line, by_day);
  std::set<const Summary*> chosen;
  for (auto& [date, contenders] : by_day) {
    std::stable_sort(contenders.begin(), contenders.end(), [](const Contender& a, const Contender& b) {
      return std::tie(a.rank, a.range) < std::tie(b.rank, b.range);
    });
    const std::size_t enough = chosen.size() + kKeptADay;
    for (const Contender& each : contenders) {
      if (chosen.size() < enough) chosen.insert(each.summary);
    }
  }
  return chosen;
}

}  // namespace

void Pool::add_node(NodeHistory node, Report report) {
  ++present_;
  add_shape(node, shapes_);
  const auto flaw = implausible(node, now_);
  const Date yesterday = std::chrono::floor<std::chrono::days>(now_) - std::chrono::days(1);
  const bool is_current = std::any_of(node.summaries.begin(), node.summaries.end(), [&](const Summary& each) {
    return each.date >= yesterday && each.observed > Seconds();
  });
  if (!flaw && is_current && report != Report::Stale) {
    ++reporting_;
  } else if (flaw || report != Report::NotDueYet) {
    ++missing_count_;
    if (missing_.size() < kMaxNamed) missing_[node.name] = flaw ? "reports " + *flaw : "has no recent history";
  }
  if (!flaw) keep(std::move(node));
}

void Pool::add_kept(NodeHistory node) {
  if (!implausible(node, now_)) keep(std::move(node));
}

void Pool::keep(NodeHistory node) {
  const Date first = std::chrono::floor<std::chrono::days>(now_) - kHistoryLength;
  std::erase_if(node.summaries, [&](const Summary& each) { return each.date < first || each.observed == Seconds(); });
  if (node.summaries.empty()) return;
  const auto same = std::find_if(nodes_.begin(), nodes_.end(), [&](const NodeHistory& each) {
    return each.name == node.name && each.capacity == node.capacity;
  });
  if (same == nodes_.end()) {
    nodes_.push_back(std::move(node));
    if (nodes_.size() > kMaxNodes) thin_out();
    return;
  }
  same->since = std::min(same->since, node.since);
  for (const Summary& summary : node.summaries) {
    const auto kept = std::find_if(same->summaries.begin(), same->summaries.end(),
                                   [&](const Summary& each) { return each.slot() == summary.slot(); });
    if (kept == same->summaries.end()) {
      same->summaries.push_back(summary);
      continue;
    }
    // Sustained CPU is a percentile, which rightly falls as a quiet day goes on.
    const Summary longer = summary.observed > kept->observed ? summary : *kept;
    *kept = larger_of(*kept, summary);
    kept->used[Resource::Cpu] = longer.used[Resource::Cpu];
    kept->kube[Resource::Cpu] = longer.kube[Resource::Cpu];
  }
}

// The highest decide the base, and a sample that is the same each time decides the slopes.
void Pool::thin_out() {
  std::vector<bool> stays(nodes_.size());
  const auto choose_by = [&](const std::function<double(const NodeHistory&)>& rank) {
    std::vector<std::pair<double, std::size_t>> ranked;
    ranked.reserve(nodes_.size());
    for (const NodeHistory& node : nodes_) ranked.emplace_back(-rank(node), ranked.size());
    std::sort(ranked.begin(), ranked.end());
    for (std::size_t i = 0; i < kSampled; ++i) stays[ranked[i].second] = true;
  };
  for (const Resource r : kMeasured) choose_by([r](const NodeHistory& node) { return highest_remainder(node, r); });
  choose_by([](const NodeHistory& node) { return static_cast<double>(std::hash<std::string>()(node.name)); });
  std::vector<NodeHistory> staying;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (stays[i]) staying.push_back(std::move(nodes_[i]));
  }
  nodes_ = std::move(staying);
}

Histories Pool::nodes() const {
  Histories all;
  all.reserve(nodes_.size());
  for (const NodeHistory& node : nodes_) all.push_back(&node);
  return all;
}

std::vector<Shape> Pool::shapes() const {
  std::vector<Shape> all = shapes_;
  if (!all.empty()) return all;
  for (const NodeHistory& node : nodes_) add_shape(node, all);
  return all;
}

Seconds history_length(const Histories& nodes, Time now) {
  Time since = now;
  std::set<Date> days;
  for (const NodeHistory* node : nodes) {
    since = std::min(since, node->since);
    for (const Summary& each : node->summaries) days.insert(each.date);
  }
  if (days.empty()) return {};
  const auto empty_days = std::chrono::floor<std::chrono::days>(now) - *days.begin() + std::chrono::days(1) -
                          std::chrono::days(days.size());
  return std::clamp<Seconds>(now - std::max<Time>(since, *days.begin()) - empty_days, Seconds(), kHistoryLength);
}

Fits fit_all(const Histories& nodes) {
  Fits fits;
  for (const Resource r : kMeasured) {
    if (auto line = fit(nodes, r)) fits[r] = std::move(*line);
  }
  return fits;
}

std::vector<NodeHistory> to_keep(const Pool& pool, const Fits& fits) {
  const std::set<const Summary*> chosen = choose_summaries(pool.nodes(), fits);
  std::vector<NodeHistory> kept;
  const auto memory = fits.find(Resource::Memory);
  for (const NodeHistory* node : pool.nodes()) {
    if (memory != fits.end() && is_outlier(memory->second, node->name)) continue;
    NodeHistory part{node->name, node->capacity, node->max_pods, node->since};
    for (const Summary& each : node->summaries) {
      if (!chosen.contains(&each)) continue;
      Summary& copy = part.summaries.emplace_back(each);
      copy.peak_cpu = {};
      for (const auto& [r, line] : fits) {
        if (is_outlier(line, node->name)) copy.used[r] = copy.kube[r] = 0;
      }
    }
    if (!part.summaries.empty()) kept.push_back(std::move(part));
  }
  std::sort(kept.begin(), kept.end(), [](const NodeHistory& a, const NodeHistory& b) { return a.name < b.name; });
  return kept;
}

}  // namespace tare::advice
