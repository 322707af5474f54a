#include "reporter/rollout/recommendation.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/history.h"
#include "api/recommendation.h"

namespace tare::reporter {
namespace {

// A new revision would end a halt, which is for a person to do.
std::string why_busy(const rollout::StoredPolicy& policy, const rollout::Progress& progress) {
  if (!progress.halts.empty() || !policy.failures.empty()) return "the rollout is halted";
  if (policy.spec.strategy.paused) return "the rollout is paused";
  return progress.grants.empty() ? "" : "nodes are changing";
}

// In mode NewNodes old nodes wait for ever, and do not count.
bool is_rolling_out(const rollout::StoredPolicy& policy) { return policy.fleet.has_candidates(); }

void add_outlier_events(const OwnedStatus& resource, const advice::Fits& fits, std::vector<k8s::Event>& events) {
  for (const auto& [r, line] : fits) {
    const auto& known =
        document::items_at(resource.status(), {"recommendation", "fit", names_of(r).policy, "outliers"});
    for (const advice::Outlier& outlier : line.outliers) {
      const auto is_same = [&](const Json& each) { return document::at(each, {"node"}) == outlier.node; };
      if (std::none_of(known.begin(), known.end(), is_same))
        events.push_back({resource.subject(), k8s::Event::Type::Warning, "DaemonsOutlier", describe(outlier, r)});
    }
  }
}

}  // namespace

Recommended recommend(const OwnedStatus& resource, const AdaptiveSpec& spec, const advice::Evidence& evidence,
                      const rollout::StoredPolicy& policy, const rollout::Progress& rollout, Time now) {
  const advice::Recommendation& advice = evidence.recommendation;
  const advice::Accepted stored =
      spec.adaptive.mode == advice::Adaptive::Mode::Apply
          ? api::read_accepted(document::Field(document::at(resource.status(), {"recommendation", "applied"})))
          : advice::Accepted();
  const advice::Step step = advice::step(
      stored, {spec.written, spec.adaptive, evidence, why_busy(policy, rollout), is_rolling_out(policy)}, now);

  Recommended result{api::write_recommendation(advice)};
  Json& status = result.status;
  if (too_little_history(advice, spec.adaptive.min_history)) {
    status.erase("rules");
    if (status.contains("largestNode")) status["largestNode"].erase("recommended");
  }
  status["reason"] = name_of(step.verdict);
  status["message"] = step.message;
  if (!evidence.to_keep.empty()) status["history"] = api::write_pool_history(evidence.to_keep);
  if (!step.next.rules.empty()) status["applied"] = api::write_accepted(step.next);
  if (status.contains("largestNode")) {
    advice::Amounts reserved;
    for (const auto& [r, rule] : advice::with_rules(spec.written, spec.adaptive, step.next.rules).rules) {
      if (r != Resource::Storage && follows_use(spec.written, spec.adaptive, r))
        reserved[r] = advice::reserved_by(rule, r, advice::largest(advice.shapes));
    }
    status["largestNode"]["reserved"] = api::write_amounts(reserved);
  }

  if (step.verdict == advice::Verdict::Raised || step.verdict == advice::Verdict::Lowered) {
    result.events.push_back({resource.subject(), k8s::Event::Type::Normal,
                             fmt::format("Reservation{}", name_of(step.verdict)), step.message});
  }
  add_outlier_events(resource, advice.fits, result.events);
  return result;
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
