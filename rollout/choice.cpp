#include "rollout/choice.h"

namespace tare::rollout {

std::vector<std::string> choose(const std::map<std::string, Claim>& claims, const k8s::LabelSet& node) {
  std::vector<std::string> best;
  std::int64_t priority = 0;
  for (const auto& [name, claim] : claims) {
    if ((!best.empty() && claim.priority < priority) || !claim.selector.matches(node)) continue;
    if (claim.priority > priority) best.clear();
    priority = claim.priority;
    best.push_back(name);
  }
  return best;
}

}  // namespace tare::rollout
