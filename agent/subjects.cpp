#include "agent/subjects.h"

#include "telemetry/log.h"

namespace tare::agent {

std::vector<Subject> choose_subjects(const std::map<std::string, k8s::Pod>& pods,
                                     const std::vector<api::Measure>& measure) {
  std::vector<std::pair<const api::Measure*, k8s::Selector>> selectors;
  for (const api::Measure& each : measure) {
    try {
      selectors.emplace_back(&each, k8s::read_selector(document::Field(each.selector)));
    } catch (const std::invalid_argument& error) {
      telemetry::log(telemetry::Level::Debug, each.workload + ": " + error.what());
    }
  }
  std::vector<Subject> subjects;
  for (const auto& [key, pod] : pods) {
    std::vector<std::string> workloads;
    for (const auto& [each, selector] : selectors) {
      if (each->namespace_ == pod.namespace_ && selector.matches(pod.labels)) workloads.push_back(each->workload);
    }
    if (workloads.empty() && pod.labels.find("tare.dev/measure") != "true") continue;
    for (const k8s::Container& container : pod.running)
      subjects.push_back({pod.namespace_, pod.name, container, workloads});
  }
  return subjects;
}

}  // namespace tare::agent
