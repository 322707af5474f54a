#include <fmt/format.h>

#include <map>
#include <tuple>

#include "audit/html/markup.h"
#include "audit/output.h"
#include "audit/words.h"
#include "document/phrases.h"
#include "reservation/presets.h"

namespace tare::audit {
namespace {

// With no "<" in it, no text can end the script element that it is in.
std::string script_data(const Json& value) {
  std::string text;
  for (const char c : value.dump(-1, ' ', true, Json::error_handler_t::replace)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

// The rest is as script.js unpacks it. A node is a list, because keys would be most of the file.
Json amount_or_null(const Resources& amounts, Resource r) { return amounts[r] ? Json(amounts.of(r)) : Json(); }

Json node_row(const Audit& audit, const fleet::Node& node, const std::vector<Reason>& reasons) {
  Json trials = Json::array();
  for (const Prediction& prediction : audit.predictions(node)) {
    std::vector<std::string> pods;
    for (const fleet::Pod* pod : prediction.rejected) pods.push_back(pod->name);
    trials.push_back(
        Json::array({prediction.change.worst.memory().value, prediction.change.best.memory().value, first_few(pods)}));
  }
  Json findings = Json::array();
  for (const Reason reason : reasons) findings.push_back(static_cast<int>(reason));
  const Resources room = room_for_daemons(node);
  const Resources used = node.usage ? node.usage->amounts : Resources();
  return Json::array({node.name, node.pool.name, fmt::format("{}", fmt::join(node.formulas, ", ")), findings,
                      room.memory().value, amount_or_null(used, Resource::Memory), room.cpu().value,
                      amount_or_null(used, Resource::Cpu), node.usage ? describe_source(*node.usage) : "", trials});
}

Json trial_data(const Audit& audit, const Trial& trial) {
  const auto ends = [&](Resource r) { return Json::array({trial.change.worst.of(r), trial.change.best.of(r)}); };
  return {{"memory", ends(Resource::Memory)},
          {"cpu", ends(Resource::Cpu)},
          {"isShort", {{"memory", trial.short_of_memory > 0}, {"cpu", trial.short_of_cpu > 0}}},
          {"saving", trial.savings ? describe_savings(audit.prices, *trial.savings) : ""},
          {"obstacles", describe_obstacles(audit, trial)}};
}

std::size_t first_candidate_shown(const Audit& audit, const Verdict& verdict) {
  const auto rank = [&](std::size_t i) {
    const Candidate& candidate = audit.candidates[i];
    const bool leads = verdict.candidate == i;
    const bool is_default = candidate.scenario.name() == reservation::kDefaultPreset;
    return std::tuple(leads && candidate.role != Role::Preset, candidate.in_force_on, leads, is_default);
  };
  std::size_t first = 0;
  for (std::size_t i = 1; i < audit.candidates.size(); ++i) {
    if (rank(i) > rank(first)) first = i;
  }
  return first;
}

Json policies_data(const Audit& audit, const Verdict& verdict) {
  const std::size_t first = first_candidate_shown(audit, verdict);
  Json policies = Json::array();
  for (std::size_t i = 0; i < audit.candidates.size(); ++i) {
    const Candidate& candidate = audit.candidates[i];
    Json pools = Json::array();
    for (const PoolAudit& pool : audit.pools) pools.push_back(trial_data(audit, pool.totals.trials[i]));
    policies.push_back({{"name", candidate.scenario.name()},
                        {"label", describe_candidate(candidate)},
                        {"isFirst", i == first},
                        {"isShown", candidate.role != Role::Preset || i == first || verdict.candidate == i},
                        {"total", trial_data(audit, audit.total.trials[i])},
                        {"pools", pools}});
  }
  return policies;
}

Json reasons_data() {
  Json reasons = Json::array();
  for (int i = 0; i < static_cast<int>(Reason::UseUnknown); ++i) {
    const auto reason = static_cast<Reason>(i);
    reasons.push_back(
        {{"name", name_of(reason)}, {"words", in_words(reason)}, {"severity", name_of(severity_of(reason))}});
  }
  return reasons;
}

void write_data(const Audit& audit, const Verdict& verdict, const Sink& sink) {
  Json pools = Json::array();
  for (const PoolAudit& pool : audit.pools) pools.push_back(pool.pool.name);
  sink(fmt::format(R"({{"pools":{},"reasons":{},"policies":{},"nodes":[)", script_data(pools),
                   script_data(reasons_data()), script_data(policies_data(audit, verdict))));
  auto reasons = audit.reasons_by_node();
  for (const fleet::Node& node : audit.fleet->nodes) {
    sink((&node == audit.fleet->nodes.data() ? "\n" : ",\n") + script_data(node_row(audit, node, reasons[node.name])));
  }
  sink("]}");
}

}  // namespace

void write_html(const Audit& audit, const Sink& sink) {
  const Verdict verdict = verdict_of(audit);
  std::map<std::string_view, std::string> parts{
#include "html.inc"
      {"origin", html_text(audit.scope.origin)},
      {"version", TARE_VERSION},
      {"verdict", verdict_html(audit, verdict)},
      {"findings", findings_html(audit)},
      {"held", html_text(describe_held_back(audit.total))},
      {"capacity", capacity_html(audit)},
      {"use", use_html(audit)},
      {"notes", ""}};
  for (const std::string& note : audit.notes) parts["notes"] += "<li>" + html_text(note) + "</li>";

  // Only the page itself is searched for {{names}}, never what is put into it.
  std::string_view page = parts.at("page");
  for (auto at = page.find("{{"); at != std::string_view::npos; at = page.find("{{")) {
    const std::string_view name = page.substr(at + 2, page.find("}}", at) - at - 2);
    sink(page.substr(0, at));
    name == "data" ? write_data(audit, verdict, sink) : sink(parts.at(name));
    page.remove_prefix(at + name.size() + 4);
  }
  sink(page);
}

}  // namespace tare::audit
