#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "rollout/member.h"

namespace tare::rollout {

/// A grant that has had no answer for this long makes its rollout Stalled.
inline constexpr Seconds kStallAfter{10 * 60};

/// A policy's nodes, indexed so that neither one node's change nor a decision walks all of them.
class Fleet {
 public:
  /// These say whether anything changed.
  bool set(const std::string& name, Member member);
  bool erase(const std::string& name);

  [[nodiscard]] const Member* find(const std::string& name) const;
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(members_.size()); }
  [[nodiscard]] std::int64_t count(State state) const { return counts_[static_cast<std::size_t>(state)]; }
  [[nodiscard]] std::int64_t unavailable() const { return unavailable_; }
  [[nodiscard]] bool has_succeeded() const { return succeeded_ > 0; }
  [[nodiscard]] const std::set<std::string>& failed() const { return failed_; }
  /// The nodes with a candidate, those that are still tainted apart from the rest.
  [[nodiscard]] const std::set<std::string>& waiting(bool outside_budget) const {
    return waiting_[outside_budget ? 1 : 0];
  }

 private:
  void tally(const std::string& name, const Member& member, int sign);

  std::map<std::string, Member> members_;
  std::array<std::int64_t, kStateNames.size()> counts_{};
  std::int64_t unavailable_ = 0;
  std::int64_t succeeded_ = 0;
  std::set<std::string> failed_;
  std::array<std::set<std::string>, 2> waiting_;
};

/// The part of a rollout that is kept in its policy's status, so that it outlives any reporter.
struct Progress {
  Revision revision;
  bool proven = false;  ///< the revision has succeeded on some node
  std::vector<Grant> grants;
  Time last_ended;

  bool operator==(const Progress&) const = default;
};

/// `progress` for the policy as it is now. Grants of earlier revisions keep their places.
[[nodiscard]] Progress adopt(Progress progress, const std::string& revision, Mode mode, Time appeared);

/// How many nodes may be changing or NotReady at once.
[[nodiscard]] std::int64_t budget(const Strategy& strategy, std::int64_t nodes);

/// Drops the grants that have ended, and adds those whose turn has come.
[[nodiscard]] Progress advance(Progress progress, const Strategy& strategy, const Fleet& fleet,
                               const std::function<bool(const Grant&)>& ended, Time now);

}  // namespace tare::rollout
