#include "telemetry/events.h"

#include "telemetry/log.h"

namespace tare::telemetry {

void try_to_record(k8s::EventRecorder& events, const k8s::Event& event) {
  try {
    events.record(event);
  } catch (const k8s::ApiError& error) {
    log_warning(error.what());
  }
}

}  // namespace tare::telemetry
