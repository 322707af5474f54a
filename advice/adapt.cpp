#include "advice/adapt.h"

#include <fmt/format.h>

#include <algorithm>

#include "advice/explain.h"
#include "advice/moves.h"

namespace tare::advice {
namespace {

constexpr std::chrono::hours kBetweenRaises{1};
constexpr std::chrono::days kLongestBetweenLowerings{7};
// After a person has edited a rule, Tare waits this long before it raises that rule again.
constexpr std::chrono::days kRaiseAfterEdit{1};
// A large pool always has a node that is down.
constexpr std::int64_t kNodesForEachMissing = 20;

struct Wait {
  Reason reason;
  std::string why;
};

std::string describe_last_change(const Accepted& accepted) {
  return accepted.was_edited ? "a rule in the spec was edited, and takes the place of what was learned"
                             : "the values changed recently";
}

// A new revision would end a halt, which is for a person to do.
std::optional<Wait> wait_for_any_change(const Accepted& accepted, const RolloutState& rollout, Time now) {
  if (rollout.is_halted) return Wait{Reason::RolloutBusy, "the rollout is halted"};
  if (rollout.is_paused) return Wait{Reason::RolloutBusy, "the rollout is paused"};
  const Time due = accepted.at + (accepted.was_edited ? Seconds(kRaiseAfterEdit) : Seconds(kBetweenRaises));
  if (now >= due) return std::nullopt;
  return Wait{Reason::ChangedRecently,
              fmt::format("{}; nothing changes before {}", describe_last_change(accepted), k8s::format_time(due))};
}

std::optional<Wait> wait_for_lowering(const Accepted& accepted, const AdaptiveFacts& facts, Time now) {
  const Recommendation& advice = facts.evidence.recommendation;
  const Seconds min_history = facts.adaptive.min_history;
  if (auto why = too_little_history(advice, min_history)) return Wait{Reason::TooLittleHistory, std::move(*why)};
  if (facts.evidence.history_of_two < min_history)
    return Wait{Reason::TooLittleHistory, "only one node has enough history"};
  const Attendance& attendance = advice.attendance;
  if (attendance.missing * kNodesForEachMissing > attendance.present)
    return Wait{Reason::ReportsMissing, "nothing is lowered while " + describe_missing(attendance)};
  if (attendance.reporting == 0) return Wait{Reason::ReportsMissing, "nothing is lowered while no node reports"};

  const Seconds pause = accepted.was_edited
                            ? Seconds(kLongestBetweenLowerings)
                            : std::clamp<Seconds>(min_history, kBetweenRaises, kLongestBetweenLowerings);
  if (now < accepted.at + pause) {
    return Wait{Reason::ChangedRecently, fmt::format("{}; nothing is lowered before {}", describe_last_change(accepted),
                                                     k8s::format_time(accepted.at + pause))};
  }
  if (facts.rollout.has_waiting_nodes)
    return Wait{Reason::RolloutBusy, "nothing is lowered until the nodes have the last revision"};
  if (!accepted.rules.empty() && !facts.rollout.is_proven)
    return Wait{Reason::RolloutBusy, "nothing more is lowered until a node has run the last step"};
  return std::nullopt;
}

// Before the history is long enough, only a rule that is short is raised.
std::optional<reservation::Rule> raise_of(const Moves& moves, const AdaptiveFacts& facts) {
  const Recommendation& advice = facts.evidence.recommendation;
  const Seconds min_history = facts.adaptive.min_history;
  if (too_little_history(advice, std::min<Seconds>(min_history, kLasting))) return std::nullopt;
  if (too_little_history(advice, min_history)) return moves.has_rule() ? moves.raise() : std::nullopt;
  const auto raised = moves.raise();
  return raised ? raised : moves.raise_to_min();
}

}  // namespace

Adaptation adapt(const Accepted& stored, const AdaptiveFacts& facts, Time now) {
  const Recommendation& advice = facts.evidence.recommendation;
  const auto too_little = too_little_history(advice, facts.adaptive.min_history);
  if (facts.adaptive.mode == Adaptive::Mode::Recommend) {
    if (too_little) return {{}, Reason::TooLittleHistory, *too_little};
    return {{}, Reason::RecommendOnly, "adaptive.mode is Recommend, so no node changes"};
  }

  const Accepted accepted = after_edits(stored, facts.spec_rules, now);
  const auto lowering_waits = wait_for_lowering(accepted, facts, now);
  Accepted next{accepted.rules, now, false, facts.spec_rules};
  std::vector<std::string> changes;
  bool raises = false;
  bool would_lower = false;
  for (const auto& [resource, fit] : advice.main().fits) {
    if (!follows_use(facts.written, facts.adaptive, resource)) continue;
    const Moves moves(facts.written, facts.adaptive, accepted.rules, facts.evidence, resource);
    auto rule = raise_of(moves, facts);
    raises = raises || rule;
    if (!rule) {
      const auto lowered = moves.lower();
      would_lower = would_lower || lowered;
      rule = lowered && !lowering_waits ? lowered : moves.lower_to_limit();
    }
    if (!rule) continue;
    changes.push_back(moves.describe_change(*rule));
    next.rules[resource] = std::move(*rule);
  }

  if (changes.empty()) {
    if (lowering_waits && (would_lower || too_little)) return {accepted, lowering_waits->reason, lowering_waits->why};
    return {accepted, Reason::WithinDeadBand, "the reservations match the daemons' use"};
  }
  const std::string what = fmt::format("{}", fmt::join(changes, "; "));
  if (const auto wait = wait_for_any_change(accepted, facts.rollout, now))
    return {accepted, wait->reason, fmt::format("{}, and this waits: {}", wait->why, what)};
  return {std::move(next), raises ? Reason::Raised : Reason::Lowered, what};
}

}  // namespace tare::advice
