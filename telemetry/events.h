#pragma once

#include "k8s/client/events.h"

namespace tare::telemetry {

/// An Event that cannot be written is logged, and stops nothing.
void try_to_record(k8s::EventRecorder& events, const k8s::Event& event);

}  // namespace tare::telemetry
