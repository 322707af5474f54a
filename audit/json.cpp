#include <cmath>

#include "api/accounts.h"
#include "audit/output.h"
#include "audit/words.h"

namespace tare::audit {
namespace {

using api::write_resources;

double cents(const Prices& prices, const Resources& amounts) { return std::round(prices.monthly(amounts) * 100) / 100; }

Json change_json(const Audit& audit, const Change& change) {
  Json object{{"change", write_resources(change.worst)}, {"changeAtBest", write_resources(change.best)}};
  if (audit.prices) {
    object["monthlyValue"] = cents(*audit.prices, change.worst);
    object["monthlyValueAtBest"] = cents(*audit.prices, change.best);
  }
  return object;
}

Json totals_json(const Audit& audit, const std::string& name, const Totals& totals) {
  Json object{{"name", name},
              {"nodes", totals.nodes},
              {"capacity", write_resources(totals.capacity)},
              {"allocatable", write_resources(totals.allocatable)},
              {"heldBack", write_resources(totals.held_back)},
              {"requested", write_resources(totals.requested)},
              {"formulas", totals.formulas},
              {"whatIf", Json::array()}};
  object["formulas"].erase("");
  for (const Resource r : kShown) {
    const double share = static_cast<double>(totals.held_back.of(r)) / static_cast<double>(totals.capacity.of(r));
    object["heldBackPercent"][names_of(r).policy] = std::round(share * 10'000) / 100;
  }
  if (audit.prices) object["monthlyCost"] = cents(*audit.prices, totals.held_back);
  if (totals.measured > 0) {
    Json& daemons = object["daemons"] = {{"nodes", totals.measured},
                                         {"used", write_resources(totals.used)},
                                         {"unused", write_resources(totals.unused)},
                                         {"short", write_resources(totals.shortfall)}};
    if (audit.prices) daemons["monthlyCostOfUnused"] = cents(*audit.prices, totals.unused);
    for (const auto& [kind, each] : totals.evidence) {
      daemons["sources"].push_back({{"source", name_of(kind.first)},
                                    {"statistic", kind.second ? "peak" : "instant"},
                                    {"nodes", each.nodes},
                                    {"shortestSpanSeconds", each.shortest.count()},
                                    {"longestSpanSeconds", each.longest.count()}});
    }
  }
  for (std::size_t i = 0; i < totals.trials.size(); ++i) {
    const Trial& trial = totals.trials[i];
    Json& entry = object["whatIf"].emplace_back(change_json(audit, trial.change));
    entry.update({{"policy", audit.candidates[i].scenario.name()},
                  {"selectedNodes", trial.selected},
                  {"refusedNodes", trial.refused}});
    if (audit.fleet->has_pods) entry["rejectedPods"] = trial.rejected_pods;
  }
  return object;
}

Json node_json(const Audit& audit, const Node& node) {
  Json object{{"name", node.name},
              {"pool", node.pool.name},
              {"capacity", write_resources(node.capacity)},
              {"allocatable", write_resources(node.allocatable)},
              {"heldBack", write_resources(node.held_back())},
              {"requested", write_resources(node.requested)},
              {"formulas", node.formulas},
              {"whatIf", Json::array()}};
  if (node.split) {
    Resources reserved = node.reserved();
    reserved[Resource::Pid].reset();
    object["reserved"] = write_resources(reserved);
    object["reservedFrom"] = node.report && node.report->current ? "NodeReport" : "formula";
  }
  if (audit.prices) object["monthlyCost"] = cents(*audit.prices, node.held_back());
  if (const auto& usage = node.usage) {
    object["daemons"] = {{"used", write_resources(usage->amounts)},
                         {"source", name_of(usage->source)},
                         {"statistic", usage->is_peak() ? "peak" : "instant"},
                         {"spanSeconds", usage->span.count()}};
  }
  if (node.report && node.report->restart) object["restart"] = api::write_restart(*node.report->restart);
  const std::vector<Outcome> outcomes = audit.outcomes(node);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    Json& entry = object["whatIf"].emplace_back(change_json(audit, outcomes[i].change));
    entry["policy"] = audit.candidates[i].scenario.name();
    entry["selected"] = outcomes[i].policies.size() == 1;
    for (const Refusal& each : outcomes[i].refusals) entry["refusals"].push_back(each.reason);
    for (const Pod* pod : outcomes[i].rejected) entry["rejectedPods"].push_back(pod->name);
  }
  return object;
}

std::string ascii(const Json& value, int indent) {
  return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace

Json summary_json(const Audit& audit) {
  Json summary{{"origin", audit.origin},
               {"time", k8s::format_time(audit.at)},
               {"notes", audit.notes},
               {"leftOut", Json::object()},
               {"findings", Json::array()},
               {"pools", Json::array()},
               {"total", totals_json(audit, "total", audit.total)}};
  if (audit.prices) summary["currency"] = audit.prices->currency;
  for (const auto& [exclusion, count] : audit.fleet->left_out) summary["leftOut"][name_of(exclusion)] = count;
  for (const PoolAudit& pool : audit.pools) {
    summary["pools"].emplace_back(totals_json(audit, pool.pool.name, pool.totals))["selector"] = pool.pool.selector;
  }
  for (const Finding& each : audit.findings) {
    summary["findings"].push_back({{"severity", name_of(each.severity())},
                                   {"reason", name_of(each.reason)},
                                   {"pool", each.pool},
                                   {"message", each.message},
                                   {"nodes", each.nodes},
                                   {"next", each.command}});
  }
  return summary;
}

void write_json(const Audit& audit, const Sink& sink) {
  const std::string summary = ascii(summary_json(audit), 2);
  sink(std::string_view(summary).substr(0, summary.rfind('\n')));
  sink(",\n  \"nodes\": [");
  auto reasons = audit.reasons_by_node();
  for (const Node& node : audit.fleet->nodes) {
    Json object = node_json(audit, node);
    object["findings"] = reasons[node.name];
    sink((&node == audit.fleet->nodes.data() ? "\n    " : ",\n    ") + ascii(object, -1));
  }
  sink("\n  ]\n}\n");
}

}  // namespace tare::audit
