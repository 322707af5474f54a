#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/report.h"
#include "k8s/objects/pod.h"

namespace tare::agent {

/// A container to measure.
struct Subject {
  std::string namespace_;
  std::string pod;
  k8s::Container container;
  std::vector<std::string> workloads;
};

/// The running containers of the pods that a sizing targets, or that carry the label tare.dev/measure: "true".
[[nodiscard]] std::vector<Subject> choose_subjects(const std::map<std::string, k8s::Pod>& pods,
                                                   const std::vector<api::Measure>& measure);

}  // namespace tare::agent
