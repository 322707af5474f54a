#include "agent/standing.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare::agent {
namespace {

using rollout::State;

// Why `option` must not be acted on, if it must not.
std::optional<Verdict> find_obstacle(const kubelet::Journal& journal, const Option& option, Time now) {
  if (journal.failure && journal.failure->revision == option.goal.record.revision) {
    return Verdict{State::Failed, "RolledBack", journal.failure->message};
  }
  if (journal.standing.held) {
    return Verdict{State::Blocked, "RolledBackByHand",
                   "someone ran `tare rollback` here; run `tare apply` on the node, or `tare approve`"};
  }
  const auto& repairs = journal.standing.repairs;
  const auto recent =
      std::count_if(repairs.begin(), repairs.end(), [&](Time at) { return now - at < std::chrono::hours(24); });
  if (option.goal.kind == kubelet::Goal::Kind::Repair && static_cast<std::size_t>(recent) >= kMaxRepairs) {
    return Verdict{
        State::Blocked, "KeepsBeingUndone",
        fmt::format("something has undone Tare's change {} times over; stop it, then run `tare approve`", recent + 1)};
  }
  if (const auto& refusal = option.proposal.refusal) return Verdict{State::Blocked, refusal->reason(), refusal->what()};
  return std::nullopt;
}

bool is_open(const kubelet::Journal& journal, const Option& option, Time now) {
  return !option.proposal.in_sync && !find_obstacle(journal, option, now);
}

}  // namespace

Verdict judge(const kubelet::Journal& journal, const Option& assigned, const std::optional<Option>& own, Time now) {
  if (assigned.proposal.in_sync) return {State::InSync};
  const auto obstacle = find_obstacle(journal, assigned, now);
  if (obstacle && obstacle->state == State::Failed) return *obstacle;
  if (own && is_open(journal, *own, now)) return {State::Drifted, "Undone", own->proposal.change.summary};
  return obstacle.value_or(Verdict{State::Pending, "NoLeave", assigned.proposal.change.summary});
}

const Option* choose_option(const kubelet::Journal& journal, const std::string& revision, const Option& assigned,
                            const std::optional<Option>& own, Time now) {
  const bool is_for_assigned = revision == assigned.goal.record.revision;
  if (is_for_assigned && is_open(journal, assigned, now)) return &assigned;
  if (!own || assigned.proposal.in_sync || !is_open(journal, *own, now)) return nullptr;
  // A drifted node that cannot take the new revision still goes back to its own.
  return is_for_assigned || revision == own->goal.record.revision ? &*own : nullptr;
}

}  // namespace tare::agent
