#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "reporter/sizing_status.h"
#include "reporter/target.h"

namespace tare::reporter {

/// One look at one sizing: reads its targets, plans, writes what may be written, and makes its status.
class SizingPass {
 public:
  /// A group's pods may be placed otherwise than its plan has it, and then they have another pool.
  enum class Placed { AsPlanned, AsNow };

  struct Inputs {
    const sizing::Spec& spec;
    OwnedStatus& resource;
    k8s::Client& client;
    /// The pool of the group at that index, for that placement.
    std::function<const sizing::PoolCapacity&(std::size_t, Placed, const sizing::Placement&)> pool_capacity;
    /// The older sizing that has the same target, if there is one.
    std::function<std::optional<std::string>(const sizing::Target&)> older_claim;
  };

  explicit SizingPass(Inputs inputs);

  [[nodiscard]] const Json& status() const { return status_; }
  [[nodiscard]] const std::vector<k8s::Event>& events() const { return events_; }
  /// When a stabilization wait ends, if one is running.
  [[nodiscard]] std::optional<Time> due() const { return due_; }
  /// The last request that failed. It held only its own group up, and the pass should be repeated.
  [[nodiscard]] const std::optional<k8s::ApiError>& failure() const { return failure_; }
  [[nodiscard]] const Target& target(std::size_t group) const { return targets_.at(group); }

 private:
  void observe(std::size_t index);
  void stabilize(const sizing::Group& group, const sizing::PoolCapacity& pool_capacity, bool has_target,
                 GroupMemory& memory);
  [[nodiscard]] bool awaits_measurement(const sizing::Situation& situation, const GroupMemory& memory);
  void apply(std::size_t index, sizing::GroupPlan& plan);
  void write(const sizing::Group& group, const Json& changes, Target& target, GroupMemory& memory);
  void look_again_by(Time time);
  void note_failure(const sizing::Group& group, const k8s::ApiError& error);
  void summarise_all(const std::vector<sizing::GroupPlan>& plans);

  Inputs in_;
  Time now_ = k8s::now();
  std::vector<Target> targets_;
  std::vector<GroupMemory> memories_;
  std::vector<sizing::Situation> situations_;
  std::vector<sizing::Finding> findings_;
  std::vector<k8s::Event> events_;
  std::optional<Time> due_;
  std::optional<k8s::ApiError> failure_;
  Json status_;
};

}  // namespace tare::reporter
