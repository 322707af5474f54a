#include "reporter/sizing/status.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare::reporter {
namespace {

using document::at;
using document::integer_at;
using document::text_at;
using sizing::Reason;

constexpr std::array<std::pair<const char*, sizing::Damped sizing::Settled::*>, 3> kSettledParts{
    {{"nodes", &sizing::Settled::count},
     {"cpuMillis", &sizing::Settled::cpu},
     {"memoryBytes", &sizing::Settled::memory}}};

struct ConditionRule {
  const char* type;
  bool is_good_when;
  bool spoils_ready;
  std::vector<Reason> reasons;
};

const std::vector<ConditionRule>& condition_rules() {
  static const std::vector<ConditionRule> kRules{
      {"Valid", true, true, {Reason::InvalidSpec}},
      {"Contested", false, true, {Reason::Reverted, Reason::ClaimedByOlder}},
      {"TargetsFound",
       true,
       true,
       {Reason::TargetMissing, Reason::ContainerMissing, Reason::AutoscalerMissing, Reason::ApiError}},
      {"NodesFound", true, true, {Reason::NoNodes}},
      {"Fits", true, true, {Reason::DoesNotFit}},
      {"Held",
       false,
       true,
       {Reason::MaxReplicasRequired, Reason::RestartNotAllowed, Reason::ScaleDownNotAllowed, Reason::PodsWouldNotFit,
        Reason::HasAutoscaler, Reason::BelowMeasuredUse, Reason::AwaitingMeasurement}},
      {"OwnerLimited", false, false, {Reason::OwnerCannotExpress}},
      {"Stabilizing", false, false, {Reason::PoolChanging, Reason::PoolDraining}}};
  return kRules;
}

Json sizes_in(const Json& fields) {
  Json sizes = Json::object();
  for (const char* key : {"replicas", "autoscaling", "resources"}) {
    if (!at(fields, {key}).is_null()) sizes[key] = fields.at(key);
  }
  return sizes;
}

}  // namespace

GroupMemory recall(const Json& status, const sizing::Group& group, std::int64_t generation) {
  GroupMemory memory;
  for (const Json& entry : document::items_at(status, {"groups"})) {
    if (at(entry, {"role"}) != group.role || at(entry, {"group"}) != group.name) continue;
    for (const auto& [key, part] : kSettledParts) {
      const Json& stored = at(entry, {"settled", key});
      memory.settled.*part = {integer_at(stored, {"value"}), integer_at(stored, {"heading"}),
                              k8s::parse_time(text_at(stored, {"since"}))};
    }
    memory.pool = text_at(entry, {"settled", "pool"});
    memory.selector = at(entry, {"selector"});
    memory.measured_since = k8s::parse_time(text_at(entry, {"measuredSince"}));
    memory.forecast = at(entry, {"forecast"});
    memory.target_uid = text_at(entry, {"targetUID"});
    if (integer_at(status, {"observedGeneration"}) != generation) continue;
    memory.written = document::labels_at(entry, {"written"});
    memory.contested = document::is_true_at(entry, {"contested"});
  }
  return memory;
}

Json without_written(Json status, const sizing::Group& group, const std::vector<std::string>& keys) {
  if (!at(status, {"groups"}).is_array()) return status;
  for (Json& entry : status["groups"]) {
    if (at(entry, {"role"}) != group.role || at(entry, {"group"}) != group.name) continue;
    for (const std::string& key : keys) {
      if (at(entry, {"written"}).contains(key)) entry["written"].erase(key);
    }
  }
  return status;
}

void note_forecast(GroupMemory& memory, const sizing::GroupPlan& plan, const sizing::PoolCapacity& pool_capacity,
                   Time now) {
  if (!plan.forecast) {
    memory.forecast = nullptr;
    return;
  }
  Json forecast{{"memoryBytes", pool_capacity.used.value},
                {"growthBytesPerSecond", pool_capacity.growth_per_second},
                {"secondsUntilFull", plan.forecast->until_full.count()},
                {"nodesNeeded", plan.forecast->nodes_needed},
                {"fullAt", at(memory.forecast, {"fullAt"})}};
  if (forecast != memory.forecast) forecast["fullAt"] = k8s::format_time(now + plan.forecast->until_full);
  memory.forecast = std::move(forecast);
}

Json group_status(const sizing::Group& group, const GroupMemory& memory, const Json& current, const Json& planned) {
  Json entry{{"role", group.role},
             {"group", group.name},
             {"pool", group.pool.name},
             {"target", group.target.name},
             {"targetUID", memory.target_uid},
             {"current", sizes_in(current)},
             {"planned", sizes_in(planned)},
             {"written", memory.written},
             {"contested", memory.contested},
             {"settled", {{"pool", memory.pool}}}};
  for (const auto& [key, part] : kSettledParts) {
    const sizing::Damped& damped = memory.settled.*part;
    Json& stored = entry["settled"][key] = {{"value", damped.value}};
    if (damped.heading != 0) stored.update({{"heading", damped.heading}, {"since", k8s::format_time(damped.since)}});
  }
  if (!memory.selector.is_null()) {
    entry.update({{"selector", memory.selector}, {"measuredSince", k8s::format_time(memory.measured_since)}});
  }
  if (!memory.forecast.is_null()) entry["forecast"] = memory.forecast;
  return entry;
}

std::string summarise(const Json& fields) {
  if (fields.is_null()) return "none";
  Labels requests = document::labels_at(fields, {"resources", "requests"});
  return fmt::format("{} x {}/{}", fields.contains("replicas") ? fields.at("replicas").dump() : "-",
                     requests.emplace("cpu", "-").first->second, requests.emplace("memory", "-").first->second);
}

std::vector<Condition> sizing_conditions(const std::vector<sizing::Finding>& findings, bool applies) {
  std::vector<Condition> conditions{{"Ready", true, applies ? "Applied" : "Recommended"}};
  for (const ConditionRule& rule : condition_rules()) {
    Condition condition{rule.type, rule.is_good_when, "AsExpected"};
    for (const sizing::Finding& finding : findings) {
      if (std::none_of(rule.reasons.begin(), rule.reasons.end(), [&](Reason each) { return finding.is(each); }))
        continue;
      if (condition.message.empty()) condition = {rule.type, !rule.is_good_when, finding.reason};
      condition.message += (condition.message.empty() ? "" : ". ") + finding.message;
    }
    if (rule.spoils_ready && !condition.message.empty() && conditions[0].is_true) {
      conditions[0] = {"Ready", false, condition.reason, condition.message};
    }
    conditions.push_back(std::move(condition));
  }
  return conditions;
}

}  // namespace tare::reporter
