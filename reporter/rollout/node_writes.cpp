#include "reporter/rollout/node_writes.h"

#include <fmt/format.h>

#include "api/resource.h"
#include "k8s/objects/taints.h"
#include "reporter/resource.h"
#include "telemetry/events.h"
#include "telemetry/log.h"

namespace tare::reporter {
namespace {

void write_report(k8s::Client& client, const NodeWrites& writes, const api::ReportSpec& spec) {
  const k8s::Node& node = writes.node;
  const Json written = api::write_spec(spec);
  const Json owners = Json::array({{{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node.name}, {"uid", node.uid}}});
  if (writes.has_report) {
    Json operations = Json::array({{{"op", "add"}, {"path", "/spec"}, {"value", written}},
                                   {{"op", "add"}, {"path", "/metadata/ownerReferences"}, {"value", owners}}});
    if (writes.keeps_measure) {
      operations.insert(operations.begin(), Json{{"op", "move"}, {"from", "/spec/measure"}, {"path", "/measure"}});
      operations.push_back({{"op", "move"}, {"from", "/measure"}, {"path", "/spec/measure"}});
    }
    client.patch(fmt::format("{}/{}", api::kReportsPath, node.name), k8s::Client::Patch::Operations, operations);
  } else {
    client.create(std::string(api::kReportsPath), {{"apiVersion", api::kApiVersion},
                                                   {"kind", "NodeReport"},
                                                   {"metadata", {{"name", node.name}, {"ownerReferences", owners}}},
                                                   {"spec", written}});
  }
  if (!spec.grant || !spec.policy) return;
  telemetry::log_info(fmt::format("policy {}: {} may change to revision {}, attempt {}", spec.policy->name, node.name,
                                  spec.grant->revision, spec.grant->attempt));
}

void remove_approval(k8s::Client& client, const k8s::Node& node) {
  client.patch(fmt::format("{}/{}", api::kReportsPath, node.name), k8s::Client::Patch::Merge,
               {{"metadata", {{"annotations", {{api::kApprovalAnnotation, nullptr}}}}}});
  telemetry::log_info(fmt::format("removed the approval of {}, which cannot change now", node.name));
}

void lift_startup_taint(k8s::Client& client, const k8s::Node& node) {
  Json operations = Json::array({{{"op", "test"}, {"path", "/metadata/uid"}, {"value", node.uid}}});
  // Once for each effect that it has, and from the end, so that the indexes hold.
  for (std::size_t i = node.taints.size(); i-- > 0;) {
    if (node.taints[i].key != rollout::kStartupTaint) continue;
    const std::string taint = fmt::format("/spec/taints/{}", i);
    operations.push_back({{"op", "test"}, {"path", taint + "/key"}, {"value", rollout::kStartupTaint}});
    operations.push_back({{"op", "remove"}, {"path", taint}});
  }
  client.patch("/api/v1/nodes/" + node.name, k8s::Client::Patch::Operations, operations);
  telemetry::log_info("lifted the startup taint of " + node.name);
}

// The Node is read again and patched at that version, because the agent may have tainted it anew since the step.
bool lift_abandoned_taint(k8s::Client& client, const k8s::Node& node, std::string_view key) {
  Json patch;
  client.list(k8s::with_query("/api/v1/nodes", "fieldSelector", "metadata.name=" + node.name), [&](const Json& object) {
    const k8s::Node now = k8s::read_node(object);
    if (!now.has_taint(key) || now.tainted_at != node.tainted_at || now.protected_at != node.protected_at) return;
    patch = {{"metadata", {{"resourceVersion", document::at(object, {"metadata", "resourceVersion"})}}},
             {"spec", {{"taints", k8s::taints_without(object, key)}}}};
  });
  if (patch.is_null()) return false;
  client.patch("/api/v1/nodes/" + node.name, k8s::Client::Patch::Merge, patch);
  return true;
}

std::string describe_lift(const k8s::Node& node, std::string_view key) {
  std::string message = fmt::format("lifted the abandoned taint {} of {}", key, node.name);
  if (key == k8s::kProtectionTaint)
    message += "; its agent is silent, so the host gives the pods their memory limit back";
  return message;
}

}  // namespace

NodeWrites plan_writes(const NodeEntry& entry, api::ReportSpec spec, std::optional<std::vector<api::Measure>> measure,
                       const rollout::NodeStep& step) {
  const auto& summary = entry.summary;
  NodeWrites writes{entry.node.value(),   std::nullopt,    summary.has_value(),
                    step.remove_approval, step.lift_taint, entry.report_updates};
  writes.lift_change_taint = step.lift_change_taint;
  writes.lift_protection_taint = step.lift_protection_taint;
  if (measure) spec.measure = std::move(*measure);
  writes.keeps_measure = !measure && summary && summary->spec_digest.measure != 0;
  api::SpecDigest digest = api::digest_spec(api::write_spec(spec));
  if (writes.keeps_measure) digest.measure = summary->spec_digest.measure;
  const bool is_written = summary && summary->owner_uid == writes.node.uid && summary->spec_digest == digest;
  if (!is_written && !writes.node.deleting) writes.spec = std::move(spec);
  return writes;
}

// The NodeReport goes first, so that a grant which depends on the startup taint is withdrawn before that is lifted. The
// taints are lifted even if the report cannot be written.
Performed perform(k8s::Client& client, k8s::EventRecorder& events, const NodeWrites& writes) {
  Performed done;
  try {
    if (writes.spec) write_report(client, writes, *writes.spec);
    if (writes.remove_approval) remove_approval(client, writes.node);
  } catch (const k8s::ApiError&) {
    done.failure = std::current_exception();
  }
  const k8s::Node& node = writes.node;
  try {
    if (writes.lift_taint) lift_startup_taint(client, node);
    for (const auto& [is_abandoned, key] : {std::pair{writes.lift_change_taint, k8s::kChangeTaint},
                                            std::pair{writes.lift_protection_taint, k8s::kProtectionTaint}}) {
      if (!is_abandoned || !lift_abandoned_taint(client, node, key)) continue;
      done.lifted.push_back(key);
      const std::string message = describe_lift(node, key);
      telemetry::log_info(message);
      telemetry::try_to_record(
          events, k8s::node_event(node.name, node.uid, k8s::Event::Type::Warning, "AbandonedTaintLifted", message));
    }
  } catch (const k8s::ApiError&) {
    done.failure = std::current_exception();
  }
  return done;
}

void note_written(NodeEntry& entry, const NodeWrites& writes) {
  if (!writes.spec || entry.report_updates != writes.report_updates) return;
  api::ReportSummary& summary = entry.summary ? *entry.summary : entry.summary.emplace();
  const auto& policy = writes.spec->policy;
  const api::SpecDigest digest = api::digest_spec(api::write_spec(*writes.spec));
  summary.spec_digest = {digest.rest, writes.keeps_measure ? summary.spec_digest.measure : digest.measure};
  summary.owner_uid = writes.node.uid;
  summary.policy = policy ? policy->name : "";
  summary.is_late = policy && policy->is_late;
}

}  // namespace tare::reporter
