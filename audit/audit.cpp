#include "audit/audit.h"

#include <algorithm>

#include "audit/findings.h"
#include "audit/notes.h"

namespace tare::audit {
namespace {

void mark_formulas_in_force(const fleet::Fleet& fleet, std::vector<Candidate>& candidates) {
  for (Candidate& candidate : candidates) {
    if (candidate.role != Role::Preset) continue;
    const auto follows = [&](const fleet::Node& node) {
      return !node.formulas.empty() && node.formulas[0] == candidate.scenario.name();
    };
    candidate.in_force_on = std::count_if(fleet.nodes.begin(), fleet.nodes.end(), follows);
    if (candidate.in_force_on > 0) candidate.role = Role::InForce;
  }
}

void add_savings(PoolAudit& pool, Audit& audit) {
  const PoolSavings savings(pool.nodes, audit.prices);
  pool.fill = fill_of(pool.nodes);
  pool.totals.nodes_needed = savings.nodes_needed_today();
  audit.total.nodes_needed += pool.totals.nodes_needed;
  for (std::size_t i = 0; i < audit.candidates.size(); ++i) {
    const Savings of_pool = savings.under(audit.candidates[i].scenario);
    Savings of_all = audit.total.trials[i].savings.value_or(Savings());
    of_all += of_pool;
    pool.totals.trials[i].savings = of_pool;
    audit.total.trials[i].savings = of_all;
  }
}

void put_troubled_pools_first(Audit& audit) {
  std::map<std::string, Severity> worst;
  for (const Finding& finding : audit.findings) worst.try_emplace(finding.pool, finding.severity());
  const auto rank = [&](const PoolAudit& pool) {
    const auto found = worst.find(pool.pool.name);
    return std::pair(found == worst.end() ? Severity::Info : found->second, -pool.totals.held_back.memory().value);
  };
  std::stable_sort(audit.pools.begin(), audit.pools.end(),
                   [&](const PoolAudit& a, const PoolAudit& b) { return rank(a) < rank(b); });
}

}  // namespace

std::vector<Prediction> Audit::predictions(const fleet::Node& node) const {
  std::vector<Prediction> all;
  all.reserve(candidates.size());
  for (const Candidate& candidate : candidates) all.push_back(candidate.scenario.try_on(node));
  return all;
}

std::map<std::string, std::vector<Reason>> Audit::reasons_by_node() const {
  std::map<std::string, std::vector<Reason>> by_node;
  for (const Finding& finding : findings) {
    if (finding.reason == Reason::UseUnknown) continue;
    for (const std::string& node : finding.nodes) {
      auto& reasons = by_node[node];
      if (reasons.empty() || reasons.back() != finding.reason) reasons.push_back(finding.reason);
    }
  }
  return by_node;
}

std::optional<std::size_t> Audit::find_candidate(Role role) const {
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].role == role) return i;
  }
  return std::nullopt;
}

Audit make_audit(const fleet::Fleet& fleet, Question question) {
  Audit audit{std::move(question), &fleet};
  mark_formulas_in_force(fleet, audit.candidates);
  for (fleet::PoolNodes& group : group_by_pool(fleet.nodes)) {
    PoolAudit& pool = audit.pools.emplace_back(PoolAudit{std::move(group)});
    for (const fleet::Node* node : pool.nodes) {
      const std::vector<Prediction> predictions = audit.predictions(*node);
      for (Totals* totals : {&pool.totals, &audit.total}) {
        totals->add(*node, predictions);
        totals->monthly_cost = add_money(totals->monthly_cost, audit.prices.monthly(*node));
      }
    }
    if (fleet.has_pods) add_savings(pool, audit);
  }
  audit.findings = find_all(audit);
  put_troubled_pools_first(audit);
  for (std::string& note : notes_on(audit)) audit.notes.push_back(std::move(note));
  return audit;
}

}  // namespace tare::audit
