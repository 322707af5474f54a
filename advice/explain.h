#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advice/recommend.h"
#include "reservation/rule.h"

/// A recommendation in plain words.
namespace tare::advice {

/// Why the history is too short to go by, if it is.
[[nodiscard]] std::optional<std::string> too_little_history(const Recommendation& recommendation, Seconds least);

/// "350Mi + 4.1Mi a pod (measured at 3 to 50 pods: between 3.8Mi and 4.4Mi a pod)".
[[nodiscard]] std::string describe(const Fit& fit);
/// "448Mi + 5Mi a pod + 0.4% of the machine".
[[nodiscard]] std::string describe(const reservation::Rule& rule, Resource resource);
[[nodiscard]] std::string describe(const Outlier& outlier, Resource resource);
/// "the nodes of type g5.xlarge", "the nodes a, b".
[[nodiscard]] std::string describe(const NodeGroup& group);
/// "a has no recent history, and 3 more cannot be counted"; empty if every node has reported.
[[nodiscard]] std::string describe_missing(const Attendance& attendance);

/// A sentence for the boots, and for each resource's one-offs and first few outliers.
[[nodiscard]] std::vector<std::string> describe_set_aside(const Recommendation& recommendation);

/// "the daemons steadily need more on the nodes of type g5.xlarge: 4.5Gi of memory, where the others would need 1Gi".
[[nodiscard]] std::string describe_heavier(const Recommendation& recommendation, std::size_t group);

}  // namespace tare::advice
