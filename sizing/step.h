#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sizing/decision.h"
#include "sizing/patch.h"
#include "sizing/status.h"

/// One look at one sizing, as pure functions: `step` plans and names the writes, `note_answer` and `note_written` take
/// their outcome, and `status_after` and `conditions_after` make the status.
namespace tare::sizing {

struct GroupFacts {
  Target target;
  PoolCapacity measured;                   ///< only what its pods use
  std::optional<std::string> older_claim;  ///< the older sizing that has the same target
};

struct Facts {
  const Spec& spec;
  std::int64_t generation = 0;
  std::vector<GroupFacts> groups;  ///< one for each of the spec's
  /// The nodes that a placement admits. Empty if nothing is known of nodes.
  std::function<PoolCapacity(const Placement&)> count;
};

struct Write {
  std::size_t group = 0;
  Json changes;
  std::vector<Patch> patches;
  std::vector<std::string> keys;  ///< of the written state, that the changes alter
};

struct GroupStep {
  GroupMemory memory;
  GroupPlan plan;
  Decision decision;              ///< what Apply does, whatever the mode
  bool is_applied = false;        ///< the sizing applies, and the workload is its to write
  std::optional<Finding> unmade;  ///< why the decision's changes are not in the workload yet
};

struct Step {
  /// To be stored before any write: if an answer or the reporter is lost, Tare's own write must not look like a revert.
  Json status_before_writes;
  std::vector<Finding> events_before_writes;
  std::vector<Write> writes;
  std::optional<Time> due;  ///< when a wait ends, if one is running

  std::vector<GroupStep> groups;
  std::vector<Finding> findings;
};

[[nodiscard]] Step step(const Json& stored, const Facts& facts, Time now);

/// `answer` is the object as one of the write's patches has left it.
void note_answer(Facts& facts, const Write& write, const Patch& patch, const Json& answer);
/// After the last of its patches. Returns the Event for it.
[[nodiscard]] Finding note_written(Step& step, const Facts& facts, const Write& write);

/// What Apply writes to a group's workload, and what it holds back. Null without a workload.
[[nodiscard]] Json describe_diff(const Step& step, const Facts& facts, std::size_t group);

/// Less the conditions.
[[nodiscard]] Json status_after(const Step& step, const Facts& facts);
[[nodiscard]] std::vector<Condition> conditions_after(const Step& step, const Facts& facts);

}  // namespace tare::sizing
