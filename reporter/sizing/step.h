#pragma once

#include <optional>
#include <vector>

#include "reporter/sizing/status.h"
#include "reporter/sizing/target.h"

/// One look at one sizing, as pure functions: `step` plans and names the writes, `note_written` and `note_failure` take
/// each one's outcome, and `status_after` makes the status.
namespace tare::reporter {

struct GroupFacts {
  Target target;
  const sizing::PoolCapacity* as_planned = nullptr;  ///< the nodes that the plan's placement admits
  const sizing::PoolCapacity* as_now = nullptr;      ///< those of the workload's own; null if that is the same
  std::optional<std::string> older_claim;            ///< the older sizing that has the same target
};

struct SizingFacts {
  const sizing::Spec& spec;
  k8s::Event::Subject subject;
  std::int64_t generation = 0;
  std::vector<GroupFacts> groups;  ///< one for each of the spec's
};

struct TargetWrite {
  std::size_t group = 0;
  Json changes;
  std::vector<std::string> keys;  ///< of the written state, that the changes alter
};

struct SizingStep {
  /// To be stored before any write: if an answer or the reporter is lost, Tare's own write must not look like a revert.
  Json status_before_writes;
  std::vector<TargetWrite> writes;
  std::optional<Time> due;  ///< when a wait ends, if one is running

  std::vector<GroupMemory> memories;
  std::vector<sizing::GroupPlan> plans;
  std::vector<sizing::Finding> findings;
  std::vector<k8s::Event> events;
};

[[nodiscard]] SizingStep step(const Json& stored, const SizingFacts& facts, Time now);

/// The group's target in `facts` is as the write has left it.
void note_written(SizingStep& step, const SizingFacts& facts, const TargetWrite& write);
void note_failure(SizingStep& step, const sizing::Group& group, const k8s::ApiError& error);

/// Less the conditions, which follow from the findings.
[[nodiscard]] Json status_after(const SizingStep& step, const SizingFacts& facts);

}  // namespace tare::reporter
