#include "api/recommendation.h"

#include <algorithm>
#include <cmath>

#include "advice/explain.h"
#include "api/resource.h"
#include "api/rule.h"

namespace tare::api {
namespace {

constexpr std::size_t kMostExcluded = 32;

Json write_fit(const advice::Fit& fit) {
  const auto rounded = [](double value, double parts) { return std::round(value * parts) / parts; };
  const auto per_pod = [&](double value) { return rounded(value, fit.resource == Resource::Memory ? 1 : 100); };
  Json written{{"base", std::llround(fit.likely.base)},
               {"perPod", per_pod(fit.per_pod.likely)},
               {"leastPerPod", per_pod(fit.per_pod.least)},
               {"mostPerPod", per_pod(fit.per_pod.most)},
               {"percent", rounded(fit.likely.slopes.share * 100, 1000)},
               {"perPodSource", fit.per_pod.is_measured ? "Measured" : "Prior"},
               {"fewestPods", fit.fewest_pods},
               {"mostPods", fit.most_pods},
               {"used", fit.used}};
  for (const advice::Outlier& each : fit.outliers) {
    written["outliers"].push_back(
        {{"node", each.node}, {"used", each.used}, {"expected", each.expected}, {"rising", each.is_rising}});
  }
  for (const advice::OneOff& each : fit.one_offs) {
    written["oneOffs"].push_back({{"node", each.node},
                                  {"date", advice::format_date(each.date)},
                                  {"used", each.used},
                                  {"expected", each.expected}});
  }
  return written;
}

Json write_fits(const advice::Fits& fits) {
  Json written = Json::object();
  for (const auto& [r, fit] : fits) written[names_of(r).policy] = write_fit(fit);
  return written;
}

Json write_group(const advice::NodeGroup& group, const advice::GroupNeeds& needs) {
  Json written{{"fit", write_fits(needs.fits)}, {"historySeconds", needs.history.count()}};
  std::set<std::string> types;
  for (const advice::MachineType& type : group.types) types.insert(type.instance_type);
  if (!types.empty()) written["instanceTypes"] = types;
  if (!group.nodes.empty()) written["nodeNames"] = group.nodes;
  return written;
}

Json as_number(const Json& text) { return Json::parse(text.get<std::string>()); }

// From the one spelling that revisions are made of to the one that people use.
void simplify_term(Json& term, Resource resource) {
  for (const char* key : {"base", "perPod"}) {
    if (resource == Resource::Pid && term.contains(key)) term[key] = as_number(term[key]);
  }
  if (term.contains("tiers")) {
    for (Json& tier : term["tiers"]) tier["percent"] = as_number(tier["percent"]);
    if (term["tiers"].size() == 1) {
      term["percent"] = term["tiers"][0]["percent"];
      term.erase("tiers");
    }
  }
  for (const char* list : {"caps", "floors"}) {
    if (!term.contains(list)) continue;
    for (Json& each : term[list]) simplify_term(each, resource);
  }
}

}  // namespace

Seconds read_min_history(const document::Field& field) {
  const Seconds length = k8s::read_seconds(field);
  if (length > advice::kHistoryLength)
    field.refuse("must be at most 14d (336h), which is all the history that is kept");
  return length;
}

advice::Adaptive read_adaptive(const document::Field& field) {
  field.allow_only({"mode", "minHistory", "headroomPercent", "exclude", "cpu", "memory", "pids"});
  advice::Adaptive adaptive;
  if (const auto mode = field["mode"]) adaptive.mode = mode.choice<advice::Adaptive::Mode>();
  if (const auto length = field["minHistory"]) adaptive.min_history = read_min_history(length);
  if (const auto headroom = field["headroomPercent"]) adaptive.headroom = {headroom.integer(0, 400)};
  if (field["exclude"].json().size() > kMostExcluded) field["exclude"].refuse("has more than 32 entries");
  for (const document::Field& days : field["exclude"].items())
    adaptive.excluded.push_back(days.parse(advice::parse_days));
  for (const Resource r : advice::kMeasured) {
    if (const auto bounds = field[names_of(r).policy]) {
      reservation::Rule read = read_bounds(bounds, r);
      adaptive.bounds[r] = {std::move(read.min), std::move(read.max)};
    }
  }
  return adaptive;
}

advice::SpecRules spec_rules_of(const reservation::Policy& written) {
  advice::SpecRules digests;
  for (const Resource r : advice::kMeasured) {
    const auto rule = written.rules.find(r);
    digests[r] = rule != written.rules.end() ? digest(write_rule(rule->second, r)) : "none";
  }
  return digests;
}

Json write_accepted(const advice::Accepted& accepted) {
  Json written = Json::object();
  for (const auto& [r, rule] : accepted.rules) written["applied"][names_of(r).policy] = write_recommended_rule(rule, r);
  if (accepted.was_edited) written["applied"]["edited"] = true;
  if (written.contains("applied")) written["applied"]["since"] = k8s::format_time(accepted.at);
  for (const auto& [r, spec_rule] : accepted.spec_rules) written["specRules"][names_of(r).policy] = spec_rule;
  return written;
}

advice::Accepted read_accepted(const document::Field& recommendation) {
  const document::Field applied = recommendation["applied"];
  advice::Accepted accepted{.at = k8s::parse_time(document::text_at(applied.json(), {"since"})),
                            .was_edited = applied["edited"] && applied["edited"].boolean()};
  for (const Resource r : advice::kMeasured) {
    if (const auto rule = applied[names_of(r).policy]) accepted.rules[r] = read_rule(rule, r, {});
    if (const auto spec_rule = recommendation["specRules"][names_of(r).policy])
      accepted.spec_rules[r] = spec_rule.scalar();
  }
  return accepted;
}

Json write_recommended_rule(const reservation::Rule& rule, Resource resource) {
  Json written = write_rule(rule, resource);
  written.emplace("perPod", "0");
  simplify_term(written, resource);
  for (Json& side : written["split"]) side = as_number(side);
  Json& rounding = written["round"];
  if (rule.rounding.total == 1) rounding.erase("total");
  if (rule.rounding.to == (resource == Resource::Memory ? kMi : 1)) rounding.erase("to");
  return written;
}

Json write_recommendation(const advice::Recommendation& recommendation, const advice::Rules& rules) {
  Json written{{"historySeconds", recommendation.history.count()},
               {"nodes", recommendation.attendance.present},
               {"reportingNodes", recommendation.attendance.reporting}};
  if (recommendation.main().fits.empty()) return written;
  written["mostPods"] = recommendation.most_pods;
  written["fit"] = write_fits(recommendation.main().fits);
  for (const auto& [r, rule] : rules) written["rules"][names_of(r).policy] = write_recommended_rule(rule, r);
  for (std::size_t i = 1; i < recommendation.groups.size(); ++i) {
    if (!recommendation.needs[i].sizes.empty())
      written["groups"].push_back(write_group(recommendation.groups[i], recommendation.needs[i]));
  }
  for (const std::string& sentence : describe_set_aside(recommendation)) written["setAside"].push_back(sentence);
  return written;
}

}  // namespace tare::api
