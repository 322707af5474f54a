#pragma once

#include <exception>
#include <optional>
#include <string_view>
#include <vector>

#include "k8s/client/client.h"
#include "k8s/client/events.h"
#include "reporter/inventory.h"
#include "rollout/step.h"

namespace tare::reporter {

/// The requests that bring a Node and its NodeReport to what the node's step has decided.
struct NodeWrites {
  k8s::Node node;
  std::optional<api::ReportSpec> spec;  ///< absent if the NodeReport has it already
  bool has_report = false;
  bool remove_approval = false;
  bool lift_taint = false;
  std::uint32_t report_updates = 0;  ///< of the entry that this was planned from
  bool keeps_measure = false;        ///< the NodeReport's `measure` stays, whatever `spec` says
  bool lift_change_taint = false;
  bool lift_protection_taint = false;

  [[nodiscard]] bool is_empty() const {
    return !spec && !remove_approval && !lift_taint && !lift_change_taint && !lift_protection_taint;
  }
};

/// `entry` has a Node. Without `measure`, the NodeReport keeps the one that it has.
[[nodiscard]] NodeWrites plan_writes(const NodeEntry& entry, api::ReportSpec spec,
                                     std::optional<std::vector<api::Measure>> measure, const rollout::NodeStep& step);

struct Performed {
  std::vector<std::string_view> lifted;  ///< the keys of abandoned taints
  std::exception_ptr failure;            ///< an ApiError, if some write failed
};

[[nodiscard]] Performed perform(k8s::Client& client, k8s::EventRecorder& events, const NodeWrites& writes);

/// So that the spec is not written again before the watch has brought it.
void note_written(NodeEntry& entry, const NodeWrites& writes);

}  // namespace tare::reporter
