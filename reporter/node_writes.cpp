#include "reporter/node_writes.h"

#include <fmt/format.h>

#include "api/resource.h"
#include "telemetry/log.h"

namespace tare::reporter {

void write_report(k8s::Client& client, const k8s::Node& node, std::optional<api::ReportSummary>& summary,
                  const api::ReportSpec& spec) {
  const Json written = api::write_spec(spec);
  const std::string digest = api::digest(written);
  if (summary && summary->spec_digest == digest && summary->owner_uid == node.uid) return;
  const Json owners = Json::array({{{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node.name}, {"uid", node.uid}}});
  if (summary) {
    client.patch(fmt::format("{}/{}", api::kReportsPath, node.name), k8s::Client::Patch::Operations,
                 Json::array({{{"op", "add"}, {"path", "/spec"}, {"value", written}},
                              {{"op", "add"}, {"path", "/metadata/ownerReferences"}, {"value", owners}}}));
  } else {
    client.create(std::string(api::kReportsPath), {{"apiVersion", api::kApiVersion},
                                                   {"kind", "NodeReport"},
                                                   {"metadata", {{"name", node.name}, {"ownerReferences", owners}}},
                                                   {"spec", written}});
    summary.emplace();
  }
  summary->spec_digest = digest;
  summary->owner_uid = node.uid;
  summary->policy = spec.policy ? spec.policy->name : "";
  summary->is_late = spec.policy && spec.policy->is_late;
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

}  // namespace tare::reporter
