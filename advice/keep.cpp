#include "advice/keep.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "advice/group.h"
#include "advice/length.h"
#include "advice/levels.h"

namespace tare::advice {
namespace {

/// What a summary is kept for. Where there is little room, the first of these win.
enum class Purpose { MemoryLevel, OtherPodCount, CpuLevel, MostPods, SecondMemoryLevel };

using Candidates = std::map<Date, std::multimap<Purpose, const Summary*>>;

struct NodeDay {
  const Member* member;
  Reading reading;
};

// For each day the nodes that are not set aside, with the nearest to that day's level first.
std::map<Date, std::vector<NodeDay>> nearest_to_level(const Members& members, Resource resource) {
  const std::vector<Observed> observed = observe(members, resource);
  if (observed.empty()) return {};
  const Slopes slopes = with_share(observed, resource, measure_per_pod(observed, resource).likely);
  const std::vector<NodeDays> nodes = days_of(observed, resource, slopes);
  const Levels levels = levels_of(nodes, resource);
  std::map<Date, std::vector<NodeDay>> by_date;
  for (const Reading& level : levels.days) {
    std::vector<NodeDay>& day = by_date[level.date];
    for (const NodeDays& node : nodes) {
      if (std::count(levels.leaking.begin(), levels.leaking.end(), &node) > 0) continue;
      for (const Reading& each : node.days) {
        if (each.date == level.date && !stands_out(each, level.base, resource)) day.push_back({node.member, each});
      }
    }
    std::stable_sort(day.begin(), day.end(), [&](const NodeDay& a, const NodeDay& b) {
      return std::abs(a.reading.base - level.base) < std::abs(b.reading.base - level.base);
    });
  }
  return by_date;
}

// The same node on the same day, as far away in pods as can be: the pair shows the slope.
const Summary* furthest_in_pods(const NodeDay& day) {
  const Summary* furthest = day.reading.summary;
  const auto distance = [&](const Summary& each) { return std::abs(each.pods - day.reading.summary->pods); };
  for (const Summary& each : day.member->summaries) {
    if (each.date == day.reading.date && !is_boot(*day.member, each) && distance(each) > distance(*furthest))
      furthest = &each;
  }
  return furthest;
}

const Summary* with_most_pods(const std::vector<NodeDay>& days) {
  const Summary* fullest = days.front().reading.summary;
  for (const NodeDay& day : days) {
    for (const Summary& each : day.member->summaries) {
      if (each.date == day.reading.date && each.pods > fullest->pods) fullest = &each;
    }
  }
  return fullest;
}

void add_candidates(const Members& members, Candidates& candidates) {
  auto by_cpu = nearest_to_level(members, Resource::Cpu);
  for (const auto& [date, days] : nearest_to_level(members, Resource::Memory)) {
    if (days.empty()) continue;
    auto& of_day = candidates[date];
    of_day.emplace(Purpose::MemoryLevel, days[0].reading.summary);
    of_day.emplace(Purpose::OtherPodCount, furthest_in_pods(days[0]));
    of_day.emplace(Purpose::MostPods, with_most_pods(days));
    if (days.size() > 1) of_day.emplace(Purpose::SecondMemoryLevel, days[1].reading.summary);

    for (const NodeDay& busy : by_cpu[date]) {
      const auto is_same = [&](const NodeDay& each) { return each.member == busy.member; };
      if (std::none_of(days.begin(), days.end(), is_same)) continue;
      of_day.emplace(Purpose::CpuLevel, busy.reading.summary);
      break;
    }
  }
}

std::set<const Summary*> choose_summaries(const Members& members, const std::vector<Size>& sizes, std::size_t most) {
  const std::vector<NodeGroup> groups = find_groups(members, sizes);
  Candidates candidates;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (groups[i].kind != NodeGroup::Kind::Nodes) add_candidates(members_of(groups, i, members), candidates);
  }
  std::set<const Summary*> chosen;
  for (const Date date : witnessed_days(members)) {
    const std::size_t full = chosen.size() + most;
    for (const auto& [purpose, summary] : candidates[date]) {
      if (chosen.size() < full) chosen.insert(summary);
    }
  }
  return chosen;
}

}  // namespace

std::vector<NodeHistory> to_keep(PoolHistory& pool, std::size_t most_a_day) {
  const Members members = pool.members();
  const std::set<const Summary*> chosen = choose_summaries(members, pool.sizes(), most_a_day);
  std::vector<NodeHistory> kept;
  for (const Member* member : members) {
    NodeHistory part{member->name, member->capacity,      member->max_pods, member->since,
                     {},           member->instance_type, member->pool};
    for (const Summary& each : member->summaries) {
      if (chosen.contains(&each)) part.summaries.push_back({each.date, each.pods, each.observed, each.used, each.kube});
    }
    if (!part.summaries.empty()) kept.push_back(std::move(part));
  }
  return kept;
}

}  // namespace tare::advice
