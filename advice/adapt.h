#pragma once

#include <array>
#include <string>
#include <string_view>

#include "advice/adaptive.h"
#include "advice/evidence.h"
#include "document/enum_names.h"

/// The closed loop: when an adaptive policy moves.
namespace tare::advice {

BOOST_DEFINE_ENUM_CLASS(Reason, Raised, Lowered, WithinDeadBand, RecommendOnly, TooLittleHistory, ReportsMissing,
                        ChangedRecently, RolloutBusy)

/// Where the rollout of the revision in force stands.
struct RolloutState {
  bool is_halted = false;
  bool is_paused = false;
  bool is_proven = true;  ///< some node has run the revision
  bool has_waiting_nodes = false;
};

struct AdaptiveFacts {
  const reservation::Policy& written;  ///< as its spec has it
  const Adaptive& adaptive;
  SpecRules spec_rules;
  const Evidence& evidence;
  RolloutState rollout;
};

struct Adaptation {
  Accepted next;
  Reason reason = Reason::WithinDeadBand;
  std::string message;
};

[[nodiscard]] Adaptation adapt(const Accepted& stored, const AdaptiveFacts& facts, Time now);

}  // namespace tare::advice
