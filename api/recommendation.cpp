#include "api/recommendation.h"

#include <algorithm>
#include <cmath>

#include "api/history.h"
#include "api/rule.h"

namespace tare::api {
namespace {

Json write_fit(const advice::Fit& line) {
  const auto rounded = [](double value, double parts) { return std::round(value * parts) / parts; };
  Json written{{"base", std::llround(line.base)},
               {"perPod", rounded(line.per_pod, line.resource == Resource::Memory ? 1 : 100)},
               {"percent", rounded(line.share * 100, 1000)},
               {"perPodSource", line.slope == advice::Fit::Slope::Measured ? "Measured" : "Prior"},
               {"fewestPods", line.fewest_pods},
               {"mostPods", line.most_pods},
               {"used", line.used}};
  for (const advice::Outlier& each : line.outliers) {
    written["outliers"].push_back(
        {{"node", each.node}, {"used", each.used}, {"expected", each.expected}, {"rising", each.is_rising}});
  }
  return written;
}

}  // namespace

Seconds read_min_history(const document::Field& field) {
  const auto length = std::chrono::ceil<Seconds>(field.parse(k8s::parse_duration));
  if (length > advice::kHistoryLength) field.refuse("must be at most 336h, which is all the history that is kept");
  return length;
}

advice::Adaptive read_adaptive(const document::Field& field) {
  field.allow_only({"mode", "minHistory", "headroomPercent", "cpu", "memory", "pids"});
  advice::Adaptive adaptive;
  if (const auto mode = field["mode"])
    adaptive.mode = static_cast<advice::Adaptive::Mode>(mode.choice({"Recommend", "Apply"}));
  if (const auto length = field["minHistory"]) adaptive.min_history = read_min_history(length);
  if (const auto headroom = field["headroomPercent"]) adaptive.headroom_percent = headroom.integer(0, 400);
  for (const Resource r : advice::kMeasured) {
    if (const auto bounds = field[names_of(r).policy]) {
      reservation::Rule read = read_bounds(bounds, r);
      adaptive.bounds[r] = {std::move(read.min), std::move(read.max)};
    }
  }
  return adaptive;
}

Json write_accepted(const advice::Accepted& accepted) {
  Json written;
  for (const auto& [r, rule] : accepted.rules) written[names_of(r).policy] = write_recommended_rule(rule, r);
  if (!written.is_null()) written["since"] = k8s::format_time(accepted.at);
  return written;
}

advice::Accepted read_accepted(const document::Field& field) {
  advice::Accepted accepted{.at = k8s::parse_time(document::text_at(field.json(), {"since"}))};
  for (const Resource r : advice::kMeasured) {
    if (const auto rule = field[names_of(r).policy]) accepted.rules[r] = read_rule(rule, r, {});
  }
  return accepted;
}

Json write_recommended_rule(const reservation::Rule& rule, Resource resource) {
  const auto amount = [&](std::int64_t value) {
    return resource == Resource::Pid ? Json(value) : Json(reservation::format_amount(resource, value));
  };
  const std::int64_t kube = rule.kube_share.billionths / reservation::kBillion;
  Json written{{"base", amount(rule.term.base)},
               {"perPod", amount(rule.term.per_pod)},
               {"round", {{"mode", "Nearest"}}},
               {"split", {{"kube", kube}, {"system", 100 - kube}}}};
  if (!rule.term.tiers.empty()) written["percent"] = Json::parse(format_percent(rule.term.tiers[0].percent));
  return written;
}

Json write_recommendation(const advice::Recommendation& recommendation) {
  Json written{{"historySeconds", recommendation.history.count()},
               {"nodes", recommendation.present},
               {"reportingNodes", recommendation.reporting}};
  if (recommendation.fits.empty()) return written;
  const advice::Shape shape = advice::largest(recommendation.shapes);
  advice::Amounts needed;
  advice::Amounts recommended;
  for (const auto& [r, line] : recommendation.fits) {
    written["fit"][names_of(r).policy] = write_fit(line);
    written["rules"][names_of(r).policy] = write_recommended_rule(recommendation.rules.at(r), r);
    needed[r] = std::llround(line.at(shape));
    recommended[r] = advice::reserved_by(recommendation.rules.at(r), r, shape);
  }
  written["largestNode"] = {{"capacity", write_amounts(shape.capacity)},
                            {"maxPods", shape.max_pods},
                            {"needed", write_amounts(needed)},
                            {"recommended", write_amounts(recommended)}};
  return written;
}

}  // namespace tare::api
