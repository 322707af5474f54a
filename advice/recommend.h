#pragma once

#include <vector>

#include "advice/fit.h"
#include "advice/group.h"

namespace tare::advice {

/// What one group of a pool's nodes needs.
struct GroupNeeds {
  std::vector<Size> sizes;  ///< empty if its nodes have all gone
  Seconds history{};
  Fits fits;
};

/// All that a pool's history says. It does not depend on what the pool reserves: see decide.h.
struct Recommendation {
  Time at;
  Attendance attendance;
  Seconds history{};
  std::int64_t most_pods = 0;
  std::size_t boots = 0;  ///< nodes whose boot was set aside
  std::vector<NodeGroup> groups;
  std::vector<GroupNeeds> needs;  ///< of each group

  [[nodiscard]] const GroupNeeds& main() const { return needs.at(0); }
};

[[nodiscard]] Recommendation recommend(PoolHistory& pool);
/// As if the pool had only these members.
[[nodiscard]] Recommendation recommend(const PoolHistory& pool, const Members& members);

}  // namespace tare::advice
