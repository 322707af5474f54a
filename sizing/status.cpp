#include "sizing/status.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare::sizing {
namespace {

using document::at;
using document::integer_at;
using document::text_at;

constexpr std::array<std::pair<const char*, Damped Settled::*>, 3> kSettledParts{
    {{"nodes", &Settled::count}, {"cpuMillis", &Settled::cpu}, {"memoryBytes", &Settled::memory}}};

// Raise this whenever a release would give an existing sizing another plan than the last release did.
constexpr std::int64_t kPlanningRules = 2;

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
      {"TargetsFound", true, true, {Reason::TargetMissing, Reason::ContainerMissing, Reason::ApiError}},
      {"NodesFound", true, true, {Reason::NoNodes}},
      {"Fits", true, true, {Reason::DoesNotFit}},
      {"BlocksRollout", false, true, {Reason::ReservationWouldNotFit}},
      {"Held",
       false,
       true,
       {Reason::MaxReplicasRequired, Reason::RestartNotAllowed, Reason::ScaleDownNotAllowed, Reason::PodsWouldNotFit,
        Reason::HasAutoscaler, Reason::BelowMeasuredUse, Reason::AwaitingMeasurement, Reason::PodsOutsidePool,
        Reason::AboveLimit, Reason::OutsideLimitRange, Reason::ChangedByUpgrade, Reason::CannotResizeInPlace,
        Reason::AwaitingPendingPod}},
      {"RolledOut",
       true,
       true,
       {Reason::AwaitingOwner, Reason::Resizing, Reason::RollingOut, Reason::PodsNotReplaced, Reason::PodsNotReady}},
      {"PodsScheduled", true, false, {Reason::PodsUnschedulable}},
      {"OwnerLimited", false, false, {Reason::OwnerCannotExpress}},
      {"Stabilizing", false, false, {Reason::PoolChanging, Reason::PoolDraining, Reason::RoomAppeared}}};
  return kRules;
}

Json sizes_in(const Json& fields) {
  Json sizes = Json::object();
  for (const char* key : {"replicas", "autoscaling", "resources"}) {
    if (!at(fields, {key}).is_null()) sizes[key] = fields.at(key);
  }
  return sizes;
}

// Null if there is none.
Json write_resize(const ResizeMemory& resize) {
  Json stored;
  for (const Resource resource : resize.touched) stored["resources"].push_back(names_of(resource).kubelet);
  if (!resize.touched.empty()) stored["since"] = k8s::format_time(resize.since);
  if (const auto& failure = resize.failure) {
    stored["failure"] = {{"size", failure->size},
                         {"message", failure->message},
                         {"restartHelps", failure->restart_helps},
                         {"retryAt", k8s::format_time(failure->retry_at)}};
  }
  return stored;
}

ResizeMemory read_resize(const Json& stored) {
  ResizeMemory resize{.since = k8s::parse_time(text_at(stored, {"since"}))};
  for (const Json& name : document::items_at(stored, {"resources"}))
    resize.touched.insert(name == "cpu" ? Resource::Cpu : Resource::Memory);
  if (const Json& failure = at(stored, {"failure"}); failure.is_object()) {
    resize.failure = {text_at(failure, {"size"}), text_at(failure, {"message"}),
                      document::is_true_at(failure, {"restartHelps"}), k8s::parse_time(text_at(failure, {"retryAt"}))};
  }
  return resize;
}

}  // namespace

Json write_finding(const Finding& finding) {
  return {{"reason", name_of(finding.reason)}, {"message", finding.message}};
}

GroupMemory recall(const Json& status, const RoleGroup& group, std::int64_t generation) {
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
    memory.placed = at(entry, {"placed"});
    memory.resize = read_resize(at(entry, {"resize"}));
    const auto failure = std::exchange(memory.resize.failure, std::nullopt);
    if (integer_at(status, {"observedGeneration"}) != generation) continue;
    memory.resize.failure = failure;
    memory.is_shrunk = at(entry, {"shrunk"}).is_object();
    memory.room_since = k8s::parse_time(text_at(entry, {"shrunk", "roomSince"}));
    memory.written = document::labels_at(entry, {"written"});
    memory.contested = document::is_true_at(entry, {"contested"});
    memory.is_inherited = integer_at(entry, {"settled", "rules"}) < kPlanningRules;
  }
  return memory;
}

Json without_written(Json status, const RoleGroup& group, const std::vector<std::string>& keys) {
  if (!at(status, {"groups"}).is_array()) return status;
  for (Json& entry : status["groups"]) {
    if (at(entry, {"role"}) != group.role || at(entry, {"group"}) != group.name) continue;
    for (const std::string& key : keys) {
      if (at(entry, {"written"}).contains(key)) entry["written"].erase(key);
    }
  }
  return status;
}

Json with_resize(Json status, const RoleGroup& group, const ResizeMemory& resize) {
  for (Json& entry : status["groups"]) {
    if (at(entry, {"role"}) != group.role || at(entry, {"group"}) != group.name) continue;
    entry["resize"] = write_resize(resize);
    return status;
  }
  status["groups"].push_back({{"role", group.role}, {"group", group.name}, {"resize", write_resize(resize)}});
  return status;
}

void note_forecast(GroupMemory& memory, const GroupPlan& plan, const PoolCapacity& pool_capacity, Time now) {
  if (!plan.forecast) {
    memory.forecast = nullptr;
    return;
  }
  Json forecast{{"memoryBytes", pool_capacity.used.value},
                {"growthBytesPerSecond", pool_capacity.growth_per_second},
                {"horizonSeconds", plan.forecast->horizon.count()},
                {"nodesNeeded", plan.forecast->nodes_needed}};
  if (const auto& earliest = plan.forecast->earliest) forecast["earliestSeconds"] = earliest->count();
  if (const auto& latest = plan.forecast->latest) forecast["latestSeconds"] = latest->count();
  if (const auto& until_full = plan.forecast->until_full) {
    forecast.update({{"secondsUntilFull", until_full->count()}, {"fullAt", at(memory.forecast, {"fullAt"})}});
    if (forecast != memory.forecast) forecast["fullAt"] = k8s::format_time(now + *until_full);
  }
  memory.forecast = std::move(forecast);
}

Json group_status(const RoleGroup& group, const GroupMemory& memory, const Json& current, const Json& planned) {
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
    const Damped& damped = memory.settled.*part;
    Json& stored = entry["settled"][key] = {{"value", damped.value}};
    if (damped.heading != 0) stored.update({{"heading", damped.heading}, {"since", k8s::format_time(damped.since)}});
  }
  if (!memory.selector.is_null()) {
    entry.update({{"selector", memory.selector}, {"measuredSince", k8s::format_time(memory.measured_since)}});
  }
  if (!memory.is_inherited) entry["settled"]["rules"] = kPlanningRules;
  if (!memory.placed.is_null()) entry["placed"] = memory.placed;
  if (!memory.forecast.is_null()) entry["forecast"] = memory.forecast;
  if (Json resize = write_resize(memory.resize); !resize.is_null()) entry["resize"] = std::move(resize);
  if (memory.is_shrunk) entry["shrunk"] = Json::object();
  if (memory.is_shrunk && memory.room_since != Time())
    entry["shrunk"]["roomSince"] = k8s::format_time(memory.room_since);
  if (!group.allow_restart) entry["forbidsRestart"] = true;
  return entry;
}

std::string summarise(const Json& fields) {
  if (fields.is_null()) return "none";
  Labels requests = document::labels_at(fields, {"resources", "requests"});
  return fmt::format("{} x {}/{}", fields.contains("replicas") ? fields.at("replicas").dump() : "-",
                     requests.emplace("cpu", "-").first->second, requests.emplace("memory", "-").first->second);
}

std::vector<k8s::Condition> conditions_of(const std::vector<Finding>& findings, bool applies) {
  std::vector<k8s::Condition> conditions{{"Ready", true, applies ? "Applied" : "Recommended"}};
  for (const ConditionRule& rule : condition_rules()) {
    if (!applies && rule.type == std::string_view("RolledOut")) continue;
    k8s::Condition condition{rule.type, rule.is_good_when, "AsExpected"};
    for (const Finding& finding : findings) {
      if (std::find(rule.reasons.begin(), rule.reasons.end(), finding.reason) == rule.reasons.end()) continue;
      if (condition.message.empty()) condition = {rule.type, !rule.is_good_when, std::string(name_of(finding.reason))};
      condition.message += (condition.message.empty() ? "" : ". ") + finding.message;
    }
    if (rule.spoils_ready && !condition.message.empty() && conditions[0].is_true) {
      conditions[0] = {"Ready", false, condition.reason, condition.message};
    }
    conditions.push_back(std::move(condition));
  }
  return conditions;
}

}  // namespace tare::sizing
