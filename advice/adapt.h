#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advice/recommend.h"
#include "reservation/plan.h"

/// The closed loop: which recommendations an adaptive policy accepts.
namespace tare::advice {

/// A policy's spec.adaptive.
struct Adaptive {
  enum class Mode { Recommend, Apply };
  struct Bounds {
    std::vector<reservation::Term> min;  ///< none or one
    std::vector<reservation::Term> max;
  };

  Mode mode = Mode::Recommend;
  Seconds min_history = std::chrono::days(7);
  std::int64_t headroom_percent = kDefaultHeadroomPercent;
  std::map<Resource, Bounds> bounds;
};

/// Whether `adaptive` governs the resource: the policy has a rule or bounds for it, and fixes neither side.
[[nodiscard]] bool follows_use(const reservation::Policy& policy, const Adaptive& adaptive, Resource resource);

/// What an adaptive policy has accepted. It is stored before any node hears of it.
struct Accepted {
  Rules rules;
  Time at;
};

/// `policy` with those of `rules` that follow use in place of its own, each within its bounds.
[[nodiscard]] reservation::Policy with_rules(reservation::Policy policy, const Adaptive& adaptive, const Rules& rules);

/// A recommendation, and the most cautious that it could be without any one node. Only that can lower a value.
struct Evidence {
  Recommendation recommendation;
  std::map<Resource, std::vector<double>> without_one;  ///< the fit for each of the recommendation's shapes
  Seconds history_without_one{};
  std::vector<NodeHistory> to_keep;
};

[[nodiscard]] Evidence weigh(const Pool& pool, std::int64_t headroom_percent);

enum class Verdict {
  Raised,
  Lowered,
  WithinDeadBand,
  RecommendOnly,
  TooLittleHistory,
  ReportsMissing,
  ChangedRecently,
  RolloutBusy,
};

[[nodiscard]] constexpr std::string_view name_of(Verdict verdict) {
  return std::array{
      "Raised",           "Lowered",        "WithinDeadBand",  "RecommendOnly",
      "TooLittleHistory", "ReportsMissing", "ChangedRecently", "RolloutBusy"}[static_cast<std::size_t>(verdict)];
}

struct Facts {
  const reservation::Policy& policy;  ///< as its spec has it
  const Adaptive& adaptive;
  const Evidence& evidence;
  std::string busy;             ///< why the rollout can take no new revision now; empty if it can
  bool is_rolling_out = false;  ///< nodes are waiting for their turn
};

struct Step {
  Accepted next;
  Verdict verdict = Verdict::WithinDeadBand;
  std::string message;
};

[[nodiscard]] Step step(const Accepted& stored, const Facts& facts, Time now);

}  // namespace tare::advice
