#pragma once

#include <string>
#include <vector>

#include "k8s/client/client.h"
#include "rollout/disruptions.h"
#include "rollout/member.h"

/// The reporter watches no Pods. It lists one node's when a budget or a drain asks for that.
namespace tare::reporter {

inline constexpr std::string_view kBudgetsPath = "/apis/policy/v1/poddisruptionbudgets";

[[nodiscard]] rollout::DisruptionBudget read_disruption_budget(const Json& object);

struct ListedPod {
  rollout::PodRef ref;
  k8s::LabelSet labels;
  bool has_finished = false;
  bool is_terminating = false;
};

/// From the API server's cache, which has an index by node.
[[nodiscard]] std::vector<ListedPod> list_pods(k8s::Client& client, const std::string& node);

/// Evicts that very pod, and no later one of its name. One that has gone is no error. Throws ApiError, with 429 if a
/// PodDisruptionBudget forbids it for now.
void evict(k8s::Client& client, const rollout::PodRef& pod);

}  // namespace tare::reporter
