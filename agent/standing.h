#pragma once

#include <optional>
#include <string>

#include "kubelet/change/proposal.h"
#include "rollout/member.h"

namespace tare::agent {

/// How often in a day the agent puts back a change that something else undoes.
inline constexpr std::size_t kMaxRepairs = 3;

/// A goal, and what it would take to reach it.
struct Option {
  kubelet::Goal goal;
  kubelet::Proposal proposal;
};

struct Verdict {
  rollout::State state = rollout::State::Unknown;
  std::string reason;
  std::string message;
};

/// A node against the policy that it is `assigned`, and against its `own`: the one that the agent last applied.
[[nodiscard]] Verdict judge(const kubelet::Journal& journal, const Option& assigned, const std::optional<Option>& own,
                            Time now);

/// Which of the two to act on under leave for `revision`; null if neither may be.
[[nodiscard]] const Option* choose_option(const kubelet::Journal& journal, const std::string& revision,
                                          const Option& assigned, const std::optional<Option>& own, Time now);

/// What the agent knows of its node, for the report and the metrics.
struct Condition {
  Verdict verdict;
  rollout::Report report;
  std::string policy;
  std::string applied_policy;
  std::optional<reservation::Accounts> current;
  std::optional<reservation::Accounts> planned;
};

}  // namespace tare::agent
