#include "api/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/accounts.h"
#include "api/resource.h"

namespace tare::api {
namespace {

using document::at;
using document::integer_at;
using document::items_at;
using document::text_at;

// Far above anything real, and small enough that a whole fleet's figures add up without overflow.
std::int64_t bounded_at(const Json& object, std::string_view key) {
  return std::clamp<std::int64_t>(integer_at(object, {key}), 0, std::int64_t{1} << 47);
}

rollout::Report read_standing(const Json& object) {
  const Json& status = at(object, {"status"});
  const auto* state =
      std::find(rollout::kStateNames.begin(), rollout::kStateNames.end() - 1, text_at(status, {"state"}));
  rollout::Report report{
      text_at(status, {"nodeUID"}),          static_cast<rollout::State>(state - rollout::kStateNames.begin()),
      text_at(status, {"observedRevision"}), text_at(status, {"appliedRevision"}),
      bounded_at(status, "attempt"),         k8s::parse_time(text_at(status, {"reportedAt"}))};
  // An approval is for one Node, not for whichever has its name later.
  const std::string approval = text_at(object, {"metadata", "annotations", kApprovalAnnotation});
  const auto revision_end = approval.find("/" + report.node_uid + "/");
  if (revision_end != std::string::npos) report.approved = approval.substr(0, revision_end);
  return report;
}

}  // namespace

Json write_spec(const ReportSpec& spec) {
  Json written{{"nodeUID", spec.node_uid}};
  if (spec.policy) {
    written["policy"] = {{"name", spec.policy->name}, {"revision", spec.policy->revision}};
    if (spec.policy->is_late) written["policy"]["late"] = true;
    if (!spec.policy->values.is_null()) written["policy"]["values"] = spec.policy->values;
  }
  if (spec.grant) {
    written["leave"] = {
        {"nodeUID", spec.grant->node_uid}, {"revision", spec.grant->revision}, {"attempt", spec.grant->attempt}};
  }
  for (const Measure& each : spec.measure) {
    written["measure"].push_back(
        {{"workload", each.workload}, {"namespace", each.namespace_}, {"selector", each.selector}});
  }
  return written;
}

ReportSpec read_spec(const Json& object) {
  const Json& spec = at(object, {"spec"});
  ReportSpec read{text_at(spec, {"nodeUID"})};
  if (const Json& policy = at(spec, {"policy"}); policy.is_object()) {
    read.policy = {text_at(policy, {"name"}), text_at(policy, {"revision"}), at(policy, {"values"})};
  }
  if (const Json& leave = at(spec, {"leave"}); leave.is_object()) {
    read.grant = {text_at(object, {"metadata", "name"}), text_at(leave, {"nodeUID"}), text_at(leave, {"revision"}),
                  bounded_at(leave, "attempt")};
  }
  for (const Json& each : items_at(spec, {"measure"})) {
    read.measure.push_back({text_at(each, {"workload"}), text_at(each, {"namespace"}), at(each, {"selector"})});
  }
  return read;
}

ReportSummary summarise_report(const Json& object) {
  const auto& owners = items_at(object, {"metadata", "ownerReferences"});
  ReportSummary summary{owners.empty() ? "" : text_at(owners[0], {"uid"}), digest(at(object, {"spec"})),
                        read_standing(object), read_resources(at(object, {"status", "capacity"})),
                        read_resources(at(object, {"status", "daemonSetRequests"}))};
  summary.policy = text_at(object, {"spec", "policy", "name"});
  summary.is_late = document::is_true_at(object, {"spec", "policy", "late"});
  for (const Json& each : items_at(object, {"status", "workloads"})) {
    summary.workloads.emplace_back(text_at(each, {"name"}), sizing::Use{{bounded_at(each, "memoryBytes")},
                                                                        {bounded_at(each, "largestPodBytes")},
                                                                        bounded_at(each, "growthBytesPerSecond")});
  }
  return summary;
}

Json write_standing(const rollout::Report& report) {
  return {{"nodeUID", report.node_uid},
          {"state", name_of(report.state)},
          {"observedRevision", report.observed},
          {"appliedRevision", report.applied},
          {"attempt", report.attempt}};
}

Json write_workload(const std::string& name, std::int64_t pods, const sizing::Use& use) {
  return {{"name", name},
          {"pods", pods},
          {"memoryBytes", use.total.value},
          {"largestPodBytes", use.largest.value},
          {"growthBytesPerSecond", use.growth_per_second}};
}

std::string write_approval(const ReportSpec& spec, std::string_view nonce) {
  return fmt::format("{}/{}/{}", spec.policy ? spec.policy->revision : "", spec.node_uid, nonce);
}

}  // namespace tare::api
