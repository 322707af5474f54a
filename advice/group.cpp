#include "advice/group.h"

#include <algorithm>
#include <map>

#include "advice/levels.h"

namespace tare::advice {
namespace {

constexpr std::size_t kMostBands = 4;

/// By how many times each uses more than the lightest.
template <typename Key>
using Ratios = std::map<Key, double>;

// From the lightest to the heaviest. Each band spans the tolerance, but for the last.
template <typename Key>
std::vector<std::set<Key>> bands_of(const Ratios<Key>& ratios) {
  std::multimap<double, Key> ranked;
  for (const auto& [key, ratio] : ratios) ranked.emplace(ratio, key);
  std::vector<std::set<Key>> bands;
  double band_ends = 0;
  for (const auto& [ratio, key] : ranked) {
    if (bands.empty() || (ratio > band_ends && bands.size() < kMostBands)) {
      bands.emplace_back();
      band_ends = ratio * (1 + tolerance_of(Resource::Memory));
    }
    bands.back().insert(key);
  }
  return bands;
}

Ratios<MachineType> ratios_under(const std::vector<NodeDays>& nodes) {
  std::map<MachineType, std::vector<Reading>> by_type;
  for (const NodeDays& node : nodes) {
    if (node.member->is_sampled && !node.is_rising) by_type[type_of(*node.member)].push_back(node.level);
  }
  std::map<MachineType, Reading> middles;
  std::vector<double> bases;
  for (auto& [type, levels] : by_type) {
    std::sort(levels.begin(), levels.end(), [](const Reading& a, const Reading& b) { return a.base < b.base; });
    middles[type] = levels.at((levels.size() - 1) / 2);
    bases.insert(bases.end(), levels.size(), middles[type].base);
  }
  // Types are compared with the tenth percentile, so that a few very light nodes do not make all others heavy.
  std::sort(bases.begin(), bases.end());
  Ratios<MachineType> ratios;
  for (const auto& [type, middle] : middles)
    ratios[type] = 1 + std::max(middle.excess_over(bases[bases.size() / 10]), 0.0);
  return ratios;
}

// A type counts as heavy only if it is so under both the least and the most that a pod may use.
Ratios<MachineType> ratios_of_types(const Members& members, Resource resource) {
  const std::vector<Observed> observed = observe(members, resource);
  const PerPod per_pod = measure_per_pod(observed, resource);
  const auto under = [&](double slope) {
    return ratios_under(days_of(observed, resource, with_share(observed, resource, slope)));
  };
  Ratios<MachineType> ratios = under(per_pod.likely);
  for (const auto& [type, ratio] : under(per_pod.least)) {
    if (const auto found = ratios.find(type); found != ratios.end()) found->second = std::min(found->second, ratio);
  }
  return ratios;
}

// The lightest band is not among them.
std::vector<std::set<MachineType>> heavy_types(const Members& members) {
  std::vector<std::set<MachineType>> bands = bands_of(ratios_of_types(members, Resource::Memory));
  if (bands.empty()) return {};
  std::set<MachineType> busy;
  for (const Resource resource : {Resource::Cpu, Resource::Pid}) {
    for (const auto& [type, ratio] : ratios_of_types(members, resource)) {
      if (ratio > 1 + tolerance_of(resource) && bands.front().contains(type)) busy.insert(type);
    }
  }
  if (!busy.empty() && busy != bands.front()) bands.insert(bands.begin() + 1, busy);
  bands.erase(bands.begin());
  return bands;
}

std::vector<std::set<std::string>> heavy_nodes(const Members& members) {
  constexpr Resource kMemory = Resource::Memory;
  const std::vector<Observed> observed = observe(members, kMemory);
  if (observed.empty()) return {};
  const Slopes slopes = with_share(observed, kMemory, measure_per_pod(observed, kMemory).likely);
  const std::vector<NodeDays> nodes = days_of(observed, kMemory, slopes);
  const Levels levels = levels_of(nodes, kMemory);
  Ratios<std::string> ratios;
  for (const NodeDays* node : levels.heavy) {
    if (node->is_steady() && node->member->is_present)
      ratios[node->member->name] = 1 + node->level.excess_over(levels.base);
  }
  return bands_of(ratios);
}

}  // namespace

std::vector<NodeGroup> find_groups(const Members& members, const std::vector<Size>& sizes) {
  std::vector<NodeGroup> groups(1);
  std::set<MachineType> types;
  for (const Member* member : members) types.insert(type_of(*member));
  if (types.size() > 1) {
    for (std::set<MachineType>& band : heavy_types(members))
      groups.push_back({NodeGroup::Kind::MachineTypes, std::move(band)});
  }
  // If the light types have all gone, what is left is the pool.
  const auto is_in_main = [&](const Size& size) { return group_of(groups, "", size.type) == 0; };
  while (groups.size() > 1 && std::none_of(sizes.begin(), sizes.end(), is_in_main)) groups.erase(groups.begin() + 1);

  const std::vector<NodeGroup> by_type = groups;
  for (std::size_t i = 0; i < by_type.size(); ++i) {
    for (std::set<std::string>& band : heavy_nodes(members_of(by_type, i, members)))
      groups.push_back({.kind = NodeGroup::Kind::Nodes, .nodes = std::move(band)});
  }
  return groups;
}

std::size_t group_of(const std::vector<NodeGroup>& groups, const std::string& node, const MachineType& type) {
  for (std::size_t i = groups.size() - 1; i > 0; --i) {
    if (groups[i].nodes.contains(node) || groups[i].types.contains(type)) return i;
  }
  return 0;
}

Members members_of(const std::vector<NodeGroup>& groups, std::size_t group, const Members& members) {
  Members chosen;
  for (const Member* member : members) {
    if (group_of(groups, member->name, type_of(*member)) == group) chosen.push_back(member);
  }
  return chosen;
}

}  // namespace tare::advice
