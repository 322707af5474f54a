#pragma once

#include <memory>
#include <optional>

#include "reporter/sizing/step.h"

namespace tare::reporter {

/// One reconcile of one sizing, with copies of all that its requests need, so that they can run on a worker.
struct SizingPass {
  SizingPass(std::shared_ptr<const sizing::Spec> its_spec, const OwnedStatus& its_resource)
      : spec(std::move(its_spec)), resource(its_resource), facts{*spec, resource.subject(), resource.generation()} {}

  std::shared_ptr<const sizing::Spec> spec;
  OwnedStatus resource;
  SizingFacts facts;
  SizingStep step;
  std::exception_ptr failure;  ///< the last request that failed; the pass should be repeated
};

/// Fills in each group's target. Throws ApiError, unless only the right to read one is missing.
void read_targets(k8s::Client& client, SizingPass& pass);

/// Makes the step's writes, and records its Events and the status. A write that fails holds only its own group up.
void perform(k8s::Client& client, k8s::EventRecorder& events, SizingPass& pass);

}  // namespace tare::reporter
