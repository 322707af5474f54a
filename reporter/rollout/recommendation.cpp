#include "reporter/rollout/recommendation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "advice/explain.h"
#include "api/history.h"
#include "api/recommendation.h"

namespace tare::reporter {
namespace {

constexpr double kNearMaxPods = 0.8;

std::vector<advice::InForce> in_force_on(const std::vector<advice::Size>& sizes, const reservation::Policy& values) {
  std::vector<advice::InForce> all;
  for (const advice::Size& size : sizes) {
    reservation::Machine machine;
    for (const Resource r : {Resource::Cpu, Resource::Memory}) machine.capacity[r] = size.shape.capacity[r];
    const auto accounts = reservation::make_plan(values, machine, {.max_pods = size.shape.max_pods}).accounts;
    advice::InForce& nodes = all.emplace_back(advice::InForce{size.shape, size.nodes});
    for (const Resource r : advice::kMeasured) nodes.reserved[r] = accounts.kube.of(r) + accounts.system.of(r);
  }
  return all;
}

advice::Rules rules_for_all(const advice::Recommendation& advice, const reservation::Policy& values,
                            advice::Headroom headroom) {
  std::vector<advice::Served> groups;
  groups.reserve(advice.needs.size());
  for (const advice::GroupNeeds& needs : advice.needs) groups.push_back({&needs, in_force_on(needs.sizes, values)});
  return advice::decide(groups, headroom);
}

Json warnings_of(const advice::Recommendation& advice, const reservation::Policy& values) {
  Json warnings = Json::array();
  std::vector<std::string> heavier;
  for (std::size_t i = 1; i < advice.groups.size(); ++i) {
    if (!advice.needs[i].sizes.empty()) heavier.push_back(describe_heavier(advice, i));
  }
  if (!heavier.empty()) {
    warnings.push_back({{"reason", "NodesNeedOwnPolicy"},
                        {"message", fmt::format("{}. This policy neither lowers them below that nor raises them to it; "
                                                "`tare recommend -o policy` gives them their own",
                                                fmt::join(heavier, "; "))}});
  }
  const auto ceiling = values.fixed.max_pods();
  if (ceiling && static_cast<double>(advice.most_pods) >= kNearMaxPods * static_cast<double>(*ceiling)) {
    warnings.push_back({{"reason", "NearMaxPods"},
                        {"message", fmt::format("a node has run {} pods, and spec.maxPods is {}; `tare recommend "
                                                "--max-pods auto` proposes another",
                                                advice.most_pods, *ceiling)}});
  }
  return warnings;
}

// Each is told once, when it first appears in the status.
void add_warning_events(const OwnedStatus& resource, const advice::Fits& fits, const LargestServices& services,
                        Recommended& result) {
  const auto has = [](const auto& list, std::string_view key, const Json& value) {
    return std::any_of(list.begin(), list.end(), [&](const Json& each) { return document::at(each, {key}) == value; });
  };
  const auto warn = [&](std::string reason, std::string message) {
    result.events.push_back({resource.subject(), k8s::Event::Type::Warning, std::move(reason), std::move(message)});
  };
  const Json& before = document::at(resource.status(), {"recommendation"});
  for (const auto& [r, fit] : fits) {
    for (const advice::Outlier& outlier : fit.outliers) {
      if (has(document::items_at(before, {"fit", names_of(r).policy, "outliers"}), "node", outlier.node)) continue;
      const auto largest = services.find({outlier.node, r});
      warn("DaemonsOutlier",
           describe(outlier, r) + (largest != services.end() ? "; the largest there is " + largest->second : ""));
    }
  }
  for (const Json& warning : document::items_at(result.status, {"warnings"})) {
    if (!has(document::items_at(before, {"warnings"}), "reason", warning.at("reason")))
      warn(document::text_at(warning, {"reason"}), document::text_at(warning, {"message"}));
  }
}

Json largest_node(const advice::GroupNeeds& needs, const advice::Rules& recommended, const AdaptiveSpec& spec,
                  const reservation::Policy& values) {
  const advice::Shape shape = advice::largest(needs.sizes);
  advice::Amounts needed;
  advice::Amounts to_reserve;
  advice::Amounts reserved;
  for (const auto& [r, fit] : needs.fits) needed[r] = std::llround(fit.need(shape).likely);
  for (const auto& [r, rule] : recommended) to_reserve[r] = advice::reserved_by(rule, r, shape);
  for (const auto& [r, rule] : values.rules) {
    if (r != Resource::Storage && follows_use(spec.written, spec.adaptive, r))
      reserved[r] = advice::reserved_by(rule, r, shape);
  }
  Json written{{"capacity", api::write_amounts(shape.capacity)},
               {"maxPods", shape.max_pods},
               {"needed", api::write_amounts(needed)},
               {"reserved", api::write_amounts(reserved)}};
  if (!recommended.empty()) written["recommended"] = api::write_amounts(to_reserve);
  return written;
}

}  // namespace

// In mode NewNodes old nodes wait for ever, and do not count. Nor do nodes that are joining, as some always are.
advice::RolloutState rollout_state(const rollout::StoredPolicy& policy, const rollout::Progress& progress) {
  return {.is_halted = !progress.halts.empty() || !policy.failures.empty(),
          .is_paused = policy.spec.strategy.paused,
          .is_proven = progress.proven,
          .has_waiting_nodes = !policy.fleet.candidates(false).empty()};
}

Recommended recommend(const OwnedStatus& resource, const AdaptiveSpec& spec, const advice::Evidence& evidence,
                      const LargestServices& services, const rollout::StoredPolicy& policy,
                      const rollout::Progress& rollout, Time now) {
  const advice::Recommendation& advice = evidence.recommendation;
  const advice::Accepted stored =
      spec.adaptive.mode == advice::Adaptive::Mode::Apply
          ? api::read_accepted(document::Field(document::at(resource.status(), {"recommendation"})))
          : advice::Accepted();
  const advice::Adaptation step = advice::adapt(
      stored, {spec.written, spec.adaptive, api::spec_rules_of(spec.written), evidence, rollout_state(policy, rollout)},
      now);
  const reservation::Policy values = advice::with_rules(spec.written, spec.adaptive, step.next.rules);
  advice::Rules rules;
  if (!too_little_history(advice, spec.adaptive.min_history))
    rules = rules_for_all(advice, values, spec.adaptive.headroom);

  Recommended result{api::write_recommendation(advice, rules)};
  Json& status = result.status;
  status.update(api::write_accepted(step.next));
  status["reason"] = name_of(step.reason);
  status["message"] = step.message;
  if (!advice.main().fits.empty() && !advice.main().sizes.empty())
    status["largestNode"] = largest_node(advice.main(), rules, spec, values);
  if (Json warnings = warnings_of(advice, values); !warnings.empty()) status["warnings"] = std::move(warnings);

  if (step.reason == advice::Reason::Raised || step.reason == advice::Reason::Lowered) {
    result.events.push_back({resource.subject(), k8s::Event::Type::Normal,
                             fmt::format("Reservation{}", name_of(step.reason)), step.message});
  }
  add_warning_events(resource, advice.main().fits, services, result);
  return result;
}

void set_kept_history(const Json& history, Json& status) {
  Json& holder = status.contains("recommendation") ? status["recommendation"] : status;
  holder.erase("history");
  if (!history.empty()) holder["history"] = history;
}

void add_recommendation_metrics(telemetry::Scrape& scrape, const OwnedStatus& resource) {
  using document::at;
  const Json& status = at(resource.status(), {"recommendation"});
  if (!status.is_object()) return;
  const std::string& name = resource.subject().name;
  scrape.add("tare_recommendation_info", "Why an adaptive policy did or did not change at the last look.", 1,
             {{"policy", name}, {"reason", document::text_at(status, {"reason"})}});
  scrape.add("tare_recommendation_history_seconds", "How much history its pool has.",
             static_cast<double>(document::integer_at(status, {"historySeconds"})), {{"policy", name}});
  for (const Resource r : advice::kMeasured) {
    const ResourceNames names = names_of(r);
    for (const char* value : {"needed", "recommended", "reserved"}) {
      const std::int64_t amount = document::integer_at(status, {"largestNode", value, names.json});
      if (amount == 0) continue;
      scrape.add(fmt::format("tare_recommendation_{}", names.metric), "On the pool's largest node, at maxPods.",
                 static_cast<double>(amount) / (r == Resource::Cpu ? 1000 : 1), {{"policy", name}, {"value", value}});
    }
    for (const Json& outlier : document::items_at(status, {"fit", names.policy, "outliers"})) {
      scrape.add(
          "tare_recommendation_outlier", "1 for a node whose daemons use far more than the rest of its pool.", 1,
          {{"policy", name}, {"node", document::text_at(outlier, {"node"})}, {"resource", std::string(names.policy)}});
    }
  }
}

}  // namespace tare::reporter
