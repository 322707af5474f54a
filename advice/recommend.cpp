#include "advice/recommend.h"

#include <algorithm>

#include "advice/length.h"

namespace tare::advice {
namespace {

std::size_t count_boots(const Members& members) {
  if (!any_has_settled(members)) return 0;
  return std::count_if(members.begin(), members.end(), [](const Member* member) {
    return std::any_of(member->summaries.begin(), member->summaries.end(),
                       [&](const Summary& each) { return is_boot(*member, each); });
  });
}

std::vector<Size> sizes_of_group(const std::vector<NodeGroup>& groups, std::size_t group, const Members& members,
                                 const std::vector<Size>& all) {
  std::vector<Size> sizes;
  if (groups[group].kind == NodeGroup::Kind::Nodes) {
    for (const Member* member : members) add_to_sizes(*member, sizes);
    return sizes;
  }
  std::copy_if(all.begin(), all.end(), std::back_inserter(sizes),
               [&](const Size& size) { return group_of(groups, "", size.type) == group; });
  return sizes;
}

// A group of named nodes was chosen for being heavy, so each of them counts.
Fits fit_each(const Members& members) {
  std::vector<Member> copies;
  copies.reserve(members.size());
  Members all;
  for (const Member* member : members) {
    copies.push_back(*member);
    copies.back().is_sampled = true;
    all.push_back(&copies.back());
  }
  return fit_all(all);
}

}  // namespace

Recommendation recommend(PoolHistory& pool) { return recommend(pool, pool.members()); }

Recommendation recommend(const PoolHistory& pool, const Members& members) {
  const std::vector<Size> sizes = pool.sizes();
  Recommendation result{.at = pool.now(),
                        .attendance = pool.attendance(),
                        .history = history_length(members, pool.now()),
                        .most_pods = pool.most_pods(),
                        .boots = count_boots(members),
                        .groups = find_groups(members, sizes)};
  for (std::size_t i = 0; i < result.groups.size(); ++i) {
    const Members own = members_of(result.groups, i, members);
    GroupNeeds& needs = result.needs.emplace_back(GroupNeeds{sizes_of_group(result.groups, i, own, sizes)});
    const NodeGroup::Kind kind = result.groups[i].kind;
    needs.history = kind == NodeGroup::Kind::MachineTypes ? history_length(own, pool.now()) : result.history;
    needs.fits = kind == NodeGroup::Kind::Nodes ? fit_each(own) : fit_all(own);
  }
  return result;
}

}  // namespace tare::advice
