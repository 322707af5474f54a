#pragma once

#include <optional>
#include <vector>

#include "advice/adapt.h"
#include "reporter/resource.h"
#include "rollout/step.h"
#include "telemetry/metrics.h"

/// An adaptive policy's step, as status, events and metrics.
namespace tare::reporter {

/// What that step needs of a policy's spec.
struct AdaptiveSpec {
  reservation::Policy written;
  advice::Adaptive adaptive;
};

struct Recommended {
  Json status;  ///< status.recommendation
  std::vector<k8s::Event> events;
};

/// `rollout` is what is about to be stored beside it.
[[nodiscard]] Recommended recommend(const OwnedStatus& resource, const AdaptiveSpec& spec,
                                    const advice::Evidence& evidence, const rollout::StoredPolicy& policy,
                                    const rollout::Progress& rollout, Time now);

void add_recommendation_metrics(telemetry::Scrape& scrape, const OwnedStatus& resource);

}  // namespace tare::reporter
