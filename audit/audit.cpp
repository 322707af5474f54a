#include "audit/audit.h"

#include <algorithm>

#include "audit/findings.h"

namespace tare::audit {

double Prices::monthly(const Resources& amounts) const {
  constexpr double kHours = 730;
  return kHours * (cpu * static_cast<double>(amounts.cpu().value) / 1000 +
                   gibibyte * static_cast<double>(amounts.memory().value) / kGi);
}

std::vector<Outcome> Audit::outcomes(const Node& node) const {
  std::vector<Outcome> all;
  all.reserve(candidates.size());
  for (const Candidate& candidate : candidates) all.push_back(candidate.scenario.try_on(node));
  return all;
}

std::map<std::string, std::vector<std::string_view>> Audit::reasons_by_node() const {
  std::map<std::string, std::vector<std::string_view>> by_node;
  for (const Finding& finding : findings) {
    if (finding.reason == Reason::UseUnknown) continue;
    for (const std::string& node : finding.nodes) {
      auto& reasons = by_node[node];
      if (reasons.empty() || reasons.back() != name_of(finding.reason)) reasons.push_back(name_of(finding.reason));
    }
  }
  return by_node;
}

Audit make_audit(const Fleet& fleet, Question question) {
  Audit audit{std::move(question), &fleet};
  for (PoolNodes& group : group_by_pool(fleet.nodes)) {
    PoolAudit& pool = audit.pools.emplace_back(PoolAudit{std::move(group)});
    for (const Node* node : pool.nodes) {
      const std::vector<Outcome> outcomes = audit.outcomes(*node);
      pool.totals.add(*node, outcomes);
      audit.total.add(*node, outcomes);
    }
  }
  std::stable_sort(audit.pools.begin(), audit.pools.end(), [](const PoolAudit& a, const PoolAudit& b) {
    return a.totals.held_back.memory() > b.totals.held_back.memory();
  });
  audit.findings = find_all(audit);
  return audit;
}

}  // namespace tare::audit
