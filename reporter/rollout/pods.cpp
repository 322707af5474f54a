#include "reporter/rollout/pods.h"

#include <fmt/format.h>

#include "telemetry/log.h"

namespace tare::reporter {

rollout::DisruptionBudget read_disruption_budget(const Json& object) {
  using document::integer_at;
  rollout::DisruptionBudget budget;
  if (integer_at(object, {"status", "observedGeneration"}) >= integer_at(object, {"metadata", "generation"}))
    budget.allowed = integer_at(object, {"status", "disruptionsAllowed"});
  const document::Field selector(document::at(object, {"spec", "selector"}));
  try {
    if (selector) budget.selector = k8s::read_selector(selector);
  } catch (const std::invalid_argument&) {
    budget.selector.emplace();  // older API servers stored such selectors; to cover every pod errs on the safe side
  }
  return budget;
}

std::vector<ListedPod> list_pods(k8s::Client& client, const std::string& node) {
  using document::text_at;
  std::vector<ListedPod> pods;
  const auto add = [&](const Json& pod) {
    const Json& metadata = document::at(pod, {"metadata"});
    const std::string phase = text_at(pod, {"status", "phase"});
    pods.push_back({{text_at(metadata, {"namespace"}), text_at(metadata, {"name"}), text_at(metadata, {"uid"})},
                    k8s::LabelSet::of(pod),
                    phase == "Succeeded" || phase == "Failed",
                    !document::at(metadata, {"deletionTimestamp"}).is_null()});
  };
  client.list(k8s::with_query("/api/v1/pods?resourceVersion=0", "fieldSelector", "spec.nodeName=" + node), add);
  return pods;
}

void evict(k8s::Client& client, const rollout::PodRef& pod) {
  try {
    client.create(
        fmt::format("/api/v1/namespaces/{}/pods/{}/eviction", k8s::escape(pod.namespace_), k8s::escape(pod.name)),
        {{"apiVersion", "policy/v1"},
         {"kind", "Eviction"},
         {"metadata", {{"namespace", pod.namespace_}, {"name", pod.name}}},
         {"deleteOptions", {{"preconditions", {{"uid", pod.uid}}}}}});
    telemetry::log_info(fmt::format("evicted {}/{}", pod.namespace_, pod.name));
  } catch (const k8s::ApiError& error) {
    if (error.status() != k8s::ApiError::kNotFound && error.status() != k8s::ApiError::kConflict) throw;
  }
}

}  // namespace tare::reporter
