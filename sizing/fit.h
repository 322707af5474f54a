#pragma once

#include <map>
#include <string>
#include <vector>

#include "sizing/plan.h"

namespace tare::sizing {

/// Checks a sizing's groups, one after another, against their nodes and their namespace's ResourceQuotas. Each is
/// checked against what the earlier ones leave.
class FitCheck {
 public:
  /// `drafts` are the plans of all the groups, made without this check.
  FitCheck(const Spec& spec, const std::vector<Situation>& situations, const std::vector<GroupPlan>& drafts);

  /// Gives a NodeShare's plan an obstacle if it does not fit, or under `shrinkToFit` smaller resources.
  void check_share(const RoleGroup& group, const Situation& situation, std::int64_t replicas, GroupPlan& plan);
  /// For the other methods, whose pods may run on any node that has room.
  void check_quotas(const RoleGroup& group, const Situation& situation, GroupPlan& plan);

 private:
  /// What groups that are placed alike take of each of their nodes.
  struct Taken {
    Resources by_shares;
    Resources by_other_roles;
    Resources replaced;  ///< the part of the DaemonSets' requests that a plan of theirs replaces
    std::vector<Companion> companions;
  };

  Taken& taken_of(const Placement& placement);
  void promise(const Situation& situation, const QuotaChange& change);

  std::vector<std::pair<Placement, Taken>> taken_;
  std::map<std::string, QuotaAmounts> promised_;
};

}  // namespace tare::sizing
