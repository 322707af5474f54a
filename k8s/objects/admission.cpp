#include "k8s/objects/admission.h"

#include "k8s/objects/pod.h"

namespace tare::k8s {

Precedence precedence_of(const Json& pod) {
  if (is_static(pod)) return Precedence::Static;
  const bool is_critical = document::integer_at(pod, {"spec", "priority"}) >= kCriticalPriority;
  return is_critical ? Precedence::Critical : Precedence::Ordinary;
}

std::vector<std::size_t> Room::admit(const Amounts& requests) {
  std::vector<std::size_t> lacking;
  for (std::size_t i = 0; i < left_.size(); ++i) {
    if (requests.at(i) > 0 && requests[i] > left_[i]) lacking.push_back(i);
  }
  if (!lacking.empty()) return lacking;
  for (std::size_t i = 0; i < left_.size(); ++i) left_[i] -= requests[i];
  return {};
}

}  // namespace tare::k8s
