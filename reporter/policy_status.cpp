#include "reporter/policy_status.h"

#include <fmt/format.h>

#include <cctype>

#include "api/policy.h"

namespace tare::reporter {
namespace {

using rollout::State;

std::string some_of(const std::set<std::string>& names) {
  constexpr std::size_t kShown = 3;
  const auto end = std::next(names.begin(), static_cast<long>(std::min(names.size(), kShown)));
  return fmt::format("{}{}", fmt::join(names.begin(), end, ", "),
                     names.size() > kShown ? fmt::format(" and {} more", names.size() - kShown) : "");
}

Condition progressing(const PolicyFacts& facts) {
  const rollout::Fleet& fleet = facts.fleet;
  const auto no = [](const char* reason, const std::string& message = "") {
    return Condition{"Progressing", false, reason, message};
  };
  if (!facts.error.empty()) return no("Invalid");
  if (!facts.progress.grants.empty()) return {"Progressing", true, "Changing"};
  if (fleet.count(State::InSync) == fleet.size()) return no("Complete");
  if (facts.strategy.mode == rollout::Mode::Observe) return no("Observing");
  if (facts.strategy.paused) return no("Paused");
  if (!fleet.failed().empty()) return no("Halted");
  if (!fleet.waiting(false).empty() || !fleet.waiting(true).empty()) {
    if (fleet.unavailable() < rollout::budget(facts.strategy, fleet.size()))
      return {"Progressing", true, "Waiting", "for minReadySeconds"};
    return no("NoBudget", fmt::format("{} selected nodes are not Ready, and they count against maxUnavailable",
                                      fleet.unavailable()));
  }
  if (fleet.count(State::Pending) > 0)
    return no("AwaitingApproval", "run `tare approve`; a node that is held or not Ready also waits");
  return no(fleet.count(State::Blocked) > 0 ? "NodesBlocked" : "AwaitingReports", "see `kubectl get nodereports`");
}

}  // namespace

std::vector<Condition> policy_conditions(const PolicyFacts& facts, Time now) {
  const rollout::Fleet& fleet = facts.fleet;
  std::set<std::string> silent;
  for (const rollout::Grant& grant : facts.progress.grants) {
    if (now - grant.at > rollout::kStallAfter) silent.insert(grant.node);
  }
  const auto trouble = [](const char* type, const char* reason, const std::set<std::string>& nodes,
                          std::string_view advice) {
    return nodes.empty() ? Condition{type, false, "None"}
                         : Condition{type, true, reason, fmt::format("{}: {}", some_of(nodes), advice)};
  };
  const bool is_valid = facts.error.empty();
  const bool is_ready = is_valid && facts.tied.empty() && fleet.count(State::InSync) == fleet.size();
  const Condition progress = progressing(facts);
  return {{"Valid", is_valid, is_valid ? "Valid" : "InvalidSpec", facts.error},
          {"Ready", is_ready,
           is_ready             ? "InSync"
           : facts.tied.empty() ? progress.reason
                                : "Conflict",
           fmt::format("{} of {} nodes are in sync", fleet.count(State::InSync), fleet.size())},
          progress,
          trouble("Halted", "NodeFailed", fleet.failed(),
                  "the change was rolled back; edit the policy's values, or run `tare approve` to try again"),
          trouble("Stalled", "NoAnswer", silent,
                  "given leave, and no end was reported; mend the agent, or delete the Node"),
          trouble("Conflict", "PriorityTie", facts.tied,
                  "also selected by another policy of the same priority, so neither applies; raise one")};
}

Json policy_status(const PolicyFacts& facts) {
  Json status = api::write_progress(facts.progress);
  status["nodes"]["total"] = facts.fleet.size();
  for (std::size_t i = 0; i < rollout::kStateNames.size(); ++i) {
    std::string key(rollout::kStateNames[i]);
    key[0] = static_cast<char>(std::tolower(key[0]));
    status["nodes"][key] = facts.fleet.count(static_cast<State>(i));
  }
  return status;
}

}  // namespace tare::reporter
