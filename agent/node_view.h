#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "api/report.h"
#include "reservation/accounts.h"
#include "rollout/agent_step.h"

namespace tare::agent {

/// What the agent knows of its node, for the report and the metrics.
struct NodeView {
  rollout::NodeState state;
  rollout::Report report;
  std::string policy;
  std::string applied_policy;
  std::optional<reservation::Accounts> current;
  std::optional<reservation::Accounts> planned;
  std::optional<api::RestartCheck> restart;  ///< absent until the Node and its pods are known
  std::string loaded_digest;                 ///< of the files when they last were as the kubelet had loaded them
  bool is_busy = false;                      ///< something is under way, and needs another look soon
  std::int64_t whole_checks = 0;             ///< since the agent started
};

}  // namespace tare::agent
