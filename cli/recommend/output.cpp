#include "cli/recommend/output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/accounts.h"
#include "api/recommendation.h"
#include "cli/columns.h"
#include "cli/terminal.h"

namespace tare::cli {
namespace {

using audit::PoolAdvice;

/// The least and the most of a pool's nodes.
struct Range {
  Resources least;
  Resources most;

  void add(Resource r, std::optional<std::int64_t> amount) {
    if (!amount) return;
    least[r] = std::min(least[r].value_or(*amount), *amount);
    most[r] = std::max(most.of(r), *amount);
  }
};

struct PerNode {
  Range reserved;
  Resources used;
  Range needed;
  Range recommended;
};

PerNode per_node(const PoolAdvice& pool) {
  PerNode figures;
  for (const audit::Node* node : pool.nodes) {
    const advice::Shape shape{advice::Amounts(node->capacity), node->max_pods};
    for (const Resource r : advice::kMeasured) figures.reserved.add(r, room_for_daemons(*node)[r]);
    for (const auto& [r, line] : pool.recommendation.fits) {
      figures.used[r] = line.used;
      if (pool.too_little_history) continue;
      figures.needed.add(r, std::llround(line.at(shape)));
      figures.recommended.add(r, advice::reserved_by(pool.recommendation.rules.at(r), r, shape));
    }
  }
  return figures;
}

std::string describe_range(const Resources& least, const Resources& most, Resource r, bool is_signed = false) {
  if (!least[r]) return "-";
  const auto show = [&](std::int64_t amount) {
    return (amount < 0 ? "-" : is_signed && amount > 0 ? "+" : "") + reservation::describe_amount(r, std::abs(amount));
  };
  const std::string from = show(least.of(r));
  return from == show(most.of(r)) ? from : fmt::format("{} to {}", from, show(most.of(r)));
}

std::string pool_section(const PoolAdvice& pool, std::string_view source) {
  const advice::Recommendation& found = pool.recommendation;
  std::string text = fmt::format("{}: {}", paint(Ink::Bold, "Pool " + printable(pool.pool.name)),
                                 audit::count_of(pool.nodes.size(), "node"));
  if (pool.too_little_history) {
    text += fmt::format(". No recommendation: {}.\n", *pool.too_little_history);
  } else {
    const PerNode figures = per_node(pool);
    std::vector<std::vector<std::string>> rows{
        {"", "RESERVED", "USED", "AT MAXPODS", "RECOMMENDED", "POOL'S ALLOCATABLE"}};
    std::string evidence;
    for (const auto& [r, line] : found.fits) {
      const auto range = [&, resource = r](const Range& each) {
        return describe_range(each.least, each.most, resource);
      };
      rows.push_back({std::string(names_of(r).policy), range(figures.reserved), range({figures.used, figures.used}),
                      range(figures.needed), range(figures.recommended),
                      describe_range(pool.trial.change.worst, pool.trial.change.best, r, true)});
      const reservation::Rule& rule = found.rules.at(r);
      evidence += fmt::format("{:<6} use:  {}\n       rule: {}, {}% of it as kube-reserved{}\n", names_of(r).policy,
                              describe(line), advice::describe(rule, r), format_percent(rule.kube_share),
                              line.system ? "" : " (the kubelet and the runtime were not measured apart)");
    }
    text += fmt::format(", {} of history from {}\n{}{}", k8s::describe_duration(found.history), source,
                        table(rows, "lrrrrr"), evidence);
  }
  for (const std::string& note : pool.notes)
    text += fmt::format("{} {}.\n", paint(Ink::Yellow, "Note:"), printable(note));
  return text;
}

Json write_range(const Range& range) {
  return {{"least", api::write_resources(range.least)}, {"most", api::write_resources(range.most)}};
}

}  // namespace

std::string recommendation_table(const std::vector<PoolAdvice>& pools, std::string_view source) {
  std::string text;
  for (const PoolAdvice& pool : pools) text += (text.empty() ? "" : "\n") + pool_section(pool, source);
  const auto has_advice = [](const PoolAdvice& pool) { return !pool.too_little_history; };
  if (std::none_of(pools.begin(), pools.end(), has_advice)) return text;
  return text +
         "\nAmounts are for one node, but for the last column. Used is the peak of memory and PIDs, and sustained "
         "CPU.\n"
         "To get these rules as policies: tare recommend -o policy\n";
}

Json recommendation_json(const std::vector<PoolAdvice>& pools, std::string_view source) {
  Json list = Json::array();
  for (const PoolAdvice& pool : pools) {
    const PerNode figures = per_node(pool);
    Json& entry = list.emplace_back(api::write_recommendation(pool.recommendation));
    entry.erase("largestNode");
    entry.update({{"name", pool.pool.name},
                  {"reserved", write_range(figures.reserved)},
                  {"used", api::write_resources(figures.used)},
                  {"notes", pool.notes}});
    if (pool.too_little_history) {
      for (const char* key : {"fit", "rules"}) entry.erase(key);
      entry.update({{"reason", "TooLittleHistory"}, {"message", *pool.too_little_history}});
      continue;
    }
    entry.update({{"needed", write_range(figures.needed)},
                  {"recommended", write_range(figures.recommended)},
                  {"change", api::write_resources(pool.trial.change.worst)},
                  {"changeAtBest", api::write_resources(pool.trial.change.best)},
                  {"refusedNodes", pool.trial.refused},
                  {"rejectedPods", pool.trial.rejected_pods}});
    if (pool.has_selector) entry["policy"] = pool.policy;
  }
  return {{"source", source}, {"pools", list}};
}

}  // namespace tare::cli
