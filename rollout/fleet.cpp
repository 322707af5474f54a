#include "rollout/fleet.h"

#include <algorithm>

namespace tare::rollout {
namespace {

// Each grant takes room in the policy's status.
constexpr std::size_t kMaxGrants = 500;

void grant_to(const Fleet& fleet, bool tainted, std::int64_t places, Progress& progress, Time now) {
  for (const std::string& name : fleet.waiting(tainted)) {
    if (places <= 0 || progress.grants.size() >= kMaxGrants) return;
    auto& grants = progress.grants;
    if (std::any_of(grants.begin(), grants.end(), [&](const Grant& grant) { return grant.node == name; })) continue;
    Grant grant = *fleet.find(name)->candidate;
    grant.outside_budget = tainted && progress.proven;
    grant.at = now;
    grants.push_back(std::move(grant));
    --places;
  }
}

std::int64_t free_places(const Progress& progress, const Strategy& strategy, const Fleet& fleet) {
  std::int64_t places = budget(strategy, fleet.size()) - fleet.unavailable();
  for (const Grant& grant : progress.grants) {
    const Member* member = fleet.find(grant.node);
    if (!grant.outside_budget && (member == nullptr || !member->unavailable)) --places;
  }
  return progress.proven ? places : std::min<std::int64_t>(places, progress.grants.empty() ? 1 : 0);
}

}  // namespace

void Fleet::tally(const std::string& name, const Member& member, int sign) {
  const auto index = [&](std::set<std::string>& names) {
    sign > 0 ? void(names.insert(name)) : void(names.erase(name));
  };
  counts_[static_cast<std::size_t>(member.state)] += sign;
  if (member.unavailable) unavailable_ += sign;
  if (member.succeeded) succeeded_ += sign;
  if (member.failed) index(failed_);
  if (member.candidate) index(waiting_[member.candidate->outside_budget ? 1 : 0]);
}

bool Fleet::set(const std::string& name, Member member) {
  if (const Member* old = find(name); old != nullptr && *old == member) return false;
  erase(name);
  tally(name, member, 1);
  members_.emplace(name, std::move(member));
  return true;
}

bool Fleet::erase(const std::string& name) {
  const auto found = members_.find(name);
  if (found == members_.end()) return false;
  tally(name, found->second, -1);
  members_.erase(found);
  return true;
}

const Member* Fleet::find(const std::string& name) const {
  const auto found = members_.find(name);
  return found == members_.end() ? nullptr : &found->second;
}

Progress adopt(Progress progress, const std::string& revision, Mode mode, Time appeared) {
  if (progress.revision.id != revision) {
    progress.revision = {revision, Time()};
    progress.proven = false;
  }
  // Nodes that joined while the policy only watched are full of pods by now, so they are not new.
  if (mode == Mode::Observe) {
    progress.revision.since = Time();
  } else if (progress.revision.since == Time()) {
    progress.revision.since = appeared;
  }
  return progress;
}

std::int64_t budget(const Strategy& strategy, std::int64_t nodes) {
  return strategy.is_percentage ? std::max<std::int64_t>(nodes * strategy.max_unavailable / 100, 1)
                                : strategy.max_unavailable;
}

Progress advance(Progress progress, const Strategy& strategy, const Fleet& fleet,
                 const std::function<bool(const Grant&)>& ended, Time now) {
  std::erase_if(progress.grants, [&](const Grant& grant) {
    if (!ended(grant)) return false;
    if (!grant.outside_budget) progress.last_ended = now;
    return true;
  });
  progress.proven = progress.proven || fleet.has_succeeded();
  if (strategy.paused || !fleet.failed().empty()) return progress;

  if (progress.proven) grant_to(fleet, true, kMaxGrants, progress, now);
  // Times are whole seconds, so only "more than" is sure to be "at least".
  if (strategy.min_ready > Seconds(0) && now - progress.last_ended <= strategy.min_ready) return progress;
  for (const bool tainted : {true, false})
    grant_to(fleet, tainted, free_places(progress, strategy, fleet), progress, now);
  return progress;
}

}  // namespace tare::rollout
