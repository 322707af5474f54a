#include <fmt/format.h>

#include <cmath>

#include "api/accounts.h"
#include "audit/output.h"
#include "audit/verdict.h"
#include "audit/words.h"

namespace tare::audit {
namespace {

using api::write_resources;

double cents(double amount) { return std::round(amount * 100) / 100 + 0.0; }  // the sum turns -0 into 0

void add_value(const Audit& audit, const char* key, const Resources& amounts, Json& object) {
  if (audit.prices.units) object[key] = cents(audit.prices.units->monthly(amounts));
}

void add_price(const Audit& audit, const char* key, std::optional<double> amount, Json& object) {
  if (!audit.prices.empty() && amount) object[key] = cents(*amount);
}

Json requested_json(const Audit& audit, const Resources& requested) {
  return write_resources(audit.fleet->has_pods ? requested : Resources());
}

Json change_json(const Audit& audit, const Change& change) {
  Json object{{"change", write_resources(change.worst)}, {"changeAtBest", write_resources(change.best)}};
  add_value(audit, "monthlyValue", change.worst, object);
  add_value(audit, "monthlyValueAtBest", change.best, object);
  return object;
}

Json trial_json(const Audit& audit, const Candidate& candidate, const Trial& trial) {
  Json entry = change_json(audit, trial.change);
  entry.update({{"policy", candidate.scenario.name()},
                {"role", name_of(candidate.role)},
                {"selectedNodes", trial.selected},
                {"refusedNodes", trial.refused},
                {"tiedNodes", trial.tied},
                {"nodesShortOfMemory", trial.short_of_memory},
                {"nodesShortOfCpu", trial.short_of_cpu}});
  if (const auto& savings = trial.savings) {
    entry.update({{"rejectedPods", trial.rejected_pods},
                  {"oversizedPods", savings->oversized_pods},
                  {"nodesSaved", savings->worst.nodes},
                  {"nodesSavedAtBest", savings->best.nodes}});
    add_price(audit, "monthlySaving", savings->worst.monthly, entry);
    add_price(audit, "monthlySavingAtBest", savings->best.monthly, entry);
  }
  return entry;
}

Json totals_json(const Audit& audit, const std::string& name, const Totals& totals) {
  Json object{{"name", name},
              {"nodes", totals.nodes},
              {"capacity", write_resources(totals.capacity)},
              {"allocatable", write_resources(totals.allocatable)},
              {"heldBack", write_resources(totals.held_back)},
              {"requested", requested_json(audit, totals.requested)},
              {"formulas", totals.formulas},
              {"whatIf", Json::array()}};
  object["formulas"].erase("");
  for (const Resource r : fleet::kShown) {
    const double share = static_cast<double>(totals.held_back.of(r)) / static_cast<double>(totals.capacity.of(r));
    object["heldBackPercent"][names_of(r).policy] = std::round(share * 10'000) / 100;
  }
  add_value(audit, "monthlyCost", totals.held_back, object);
  add_price(audit, "monthlyNodeCost", totals.monthly_cost, object);
  if (audit.fleet->has_pods) object["nodesNeeded"] = totals.nodes_needed;
  if (totals.measured > 0) {
    Json& daemons = object["daemons"];
    daemons = {{"nodes", totals.measured},
               {"used", write_resources(totals.used)},
               {"unused", write_resources(totals.unused)},
               {"short", write_resources(totals.shortfall)}};
    add_value(audit, "monthlyCostOfUnused", totals.unused, daemons);
    for (const auto& [kind, each] : totals.evidence) {
      daemons["sources"].push_back({{"source", name_of(kind.first)},
                                    {"statistic", kind.second ? "peak" : "instant"},
                                    {"nodes", each.nodes},
                                    {"shortestSpanSeconds", each.shortest.count()},
                                    {"longestSpanSeconds", each.longest.count()}});
      if (each.oldest > Seconds()) daemons["sources"].back()["ageSeconds"] = each.oldest.count();
    }
  }
  for (std::size_t i = 0; i < totals.trials.size(); ++i) {
    object["whatIf"].push_back(trial_json(audit, audit.candidates[i], totals.trials[i]));
  }
  return object;
}

Json node_json(const Audit& audit, const fleet::Node& node) {
  Json object{{"name", node.name},
              {"pool", node.pool.name},
              {"capacity", write_resources(node.capacity)},
              {"allocatable", write_resources(node.allocatable)},
              {"heldBack", write_resources(node.held_back())},
              {"requested", requested_json(audit, node.requested)},
              {"formulas", node.formulas},
              {"whatIf", Json::array()}};
  if (node.split) {
    Resources reserved = node.reserved();
    reserved[Resource::Pid].reset();
    object["reserved"] = write_resources(reserved);
    object["reservedFrom"] = node.report && node.report->current ? "NodeReport" : "formula";
  }
  if (node.reserved_for_pods > 0) object["reservedForPods"] = node.reserved_for_pods;
  add_value(audit, "monthlyCost", node.held_back(), object);
  add_price(audit, "monthlyNodeCost", audit.prices.monthly(node), object);
  if (const auto& usage = node.usage) {
    object["daemons"] = {{"used", write_resources(usage->amounts)},
                         {"source", name_of(usage->source)},
                         {"statistic", usage->is_peak() ? "peak" : "instant"},
                         {"spanSeconds", usage->span.count()}};
    if (usage->age > Seconds()) object["daemons"]["ageSeconds"] = usage->age.count();
  }
  if (node.usage && node.report) object["daemons"].update(api::write_daemon_details(node.report->daemons));
  if (node.report && node.report->restart) object["restart"] = api::write_restart(*node.report->restart);
  const std::vector<Prediction> predictions = audit.predictions(node);
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    Json& entry = object["whatIf"].emplace_back(change_json(audit, predictions[i].change));
    entry["policy"] = audit.candidates[i].scenario.name();
    entry["selected"] = predictions[i].policies.size() == 1;
    if (predictions[i].is_tie()) entry["tie"] = predictions[i].policies;
    if (const auto& max_pods = predictions[i].max_pods) entry["maxPods"] = *max_pods;
    if (predictions[i].shortfall != Resources()) entry["short"] = write_resources(predictions[i].shortfall);
    for (const Refusal& each : predictions[i].refusals) entry["refusals"].push_back(each.reason);
    for (const fleet::Pod* pod : predictions[i].rejected) entry["rejectedPods"].push_back(pod->name);
  }
  return object;
}

std::string ascii(const Json& value, int indent) {
  return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

Json scope_json(const Audit& audit, const std::vector<std::string>& sentences) {
  Json scope{{"summary", fmt::format("{}", fmt::join(sentences, " "))},
             {"selector", audit.scope.selector},
             {"dump", audit.scope.is_dump},
             {"hasPods", audit.fleet->has_pods},
             {"incompleteLists", audit.fleet->incomplete_kinds}};
  if (audit.scope.made != Time()) scope["dumpTime"] = k8s::format_time(audit.scope.made);
  return scope;
}

Json summary_json(const Audit& audit) {
  const Verdict verdict = verdict_of(audit);
  const std::vector<std::string> scope = describe_scope(audit.scope, *audit.fleet);
  std::vector<std::string> notes(scope.begin() + 1, scope.end());
  notes.insert(notes.end(), audit.notes.begin(), audit.notes.end());
  Json summary{{"origin", audit.scope.origin},
               {"time", k8s::format_time(audit.scope.time())},
               {"scope", scope_json(audit, scope)},
               {"verdict", {{"risks", verdict.risks}, {"saving", verdict.saving}, {"next", verdict.command}}},
               {"notes", notes},
               {"leftOut", Json::object()},
               {"findings", Json::array()},
               {"pools", Json::array()},
               {"total", totals_json(audit, "total", audit.total)}};
  if (!audit.prices.empty()) summary["currency"] = audit.prices.currency;
  for (const auto& [exclusion, count] : audit.fleet->left_out) summary["leftOut"][json_name_of(exclusion)] = count;
  for (const PoolAudit& pool : audit.pools) {
    Json& entry = summary["pools"].emplace_back(totals_json(audit, pool.pool.name, pool.totals));
    entry["selector"] = pool.pool.selector;
    if (const auto& fill = pool.fill) {
      entry["filledBy"] = {{"resource", space::kNames[fill->resource]},
                           {"percent", std::round(fill->percent * 100) / 100}};
    }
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

}  // namespace

void write_json(const Audit& audit, const Sink& sink) {
  const std::string summary = ascii(summary_json(audit), 2);
  sink(std::string_view(summary).substr(0, summary.rfind('\n')));
  sink(",\n  \"nodes\": [");
  auto reasons = audit.reasons_by_node();
  for (const fleet::Node& node : audit.fleet->nodes) {
    Json object = node_json(audit, node);
    object["findings"] = reason_names(reasons[node.name]);
    sink((&node == audit.fleet->nodes.data() ? "\n    " : ",\n    ") + ascii(object, -1));
  }
  sink("\n  ]\n}\n");
}

}  // namespace tare::audit
