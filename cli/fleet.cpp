#include "cli/fleet.h"

#include <map>

#include "api/accounts.h"
#include "api/report.h"
#include "api/resource.h"
#include "k8s/client/client.h"
#include "k8s/objects/pod.h"

namespace tare::cli {
namespace {

void add_report(const Json& report, FleetNode& row) {
  const rollout::Report standing = api::summarise_report(report).report;
  const bool is_fresh = standing.node_uid == row.node.uid && k8s::now() - standing.at <= rollout::kReportLifetime;
  row.policy = document::text_at(report, {"spec", "policy", "name"});
  row.state = is_fresh ? standing.state : rollout::State::Unknown;
  if (!is_fresh) return;
  const auto current = api::read_accounts(document::at(report, {"status", "current"}));
  for (const Resource resource : kResources)
    row.reserved[resource] = current.kube.of(resource) + current.system.of(resource);
  row.used = api::read_resources(document::at(report, {"status", "daemons", "used"}));
  row.peak = api::read_resources(document::at(report, {"status", "daemons", "peak"}));
}

}  // namespace

std::vector<FleetNode> read_fleet(const Options& options, bool with_requests) {
  k8s::Client client(k8s::find_config(options.kubeconfig, options.context), {});
  std::map<std::string, FleetNode> by_name;
  client.list(k8s::with_query("/api/v1/nodes", "labelSelector", options.selector), [&](const Json& object) {
    FleetNode row{k8s::read_node(object)};
    for (const Resource resource : {Resource::Cpu, Resource::Memory}) {
      const std::int64_t huge_pages = resource == Resource::Memory ? row.node.huge_pages.value : 0;
      row.reserved[resource] = row.node.capacity.of(resource) - row.node.allocatable.of(resource) - huge_pages;
    }
    by_name.emplace(row.node.name, row);
  });
  const auto for_each = [&](const std::string& path, document::Path node_name, void (*add)(const Json&, FleetNode&)) {
    client.list(path, [&](const Json& object) {
      if (const auto row = by_name.find(document::text_at(object, node_name)); row != by_name.end())
        add(object, row->second);
    });
  };
  if (with_requests) {
    for_each(k8s::with_query("/api/v1/pods", "fieldSelector", "status.phase!=Succeeded,status.phase!=Failed"),
             {"spec", "nodeName"},
             [](const Json& pod, FleetNode& row) { k8s::add_to(row.requested, k8s::pod_requests(pod)); });
  } else {
    try {
      for_each(std::string(api::kReportsPath), {"metadata", "name"}, add_report);
    } catch (const k8s::ApiError& error) {
      if (error.status() != k8s::ApiError::kNotFound) throw;
    }
  }
  std::vector<FleetNode> rows;
  rows.reserve(by_name.size());
  for (auto& [name, row] : by_name) rows.push_back(std::move(row));
  return rows;
}

}  // namespace tare::cli
