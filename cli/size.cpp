#include <fmt/format.h>

#include <algorithm>

#include "api/resource.h"
#include "api/sizing.h"
#include "cli/commands.h"
#include "cli/size_diff.h"
#include "cli/size_inputs.h"
#include "cli/terminal.h"
#include "posix/file.h"
#include "sizing/placement.h"
#include "sizing/status.h"

namespace tare::cli {
namespace {

using Nodes = std::optional<std::vector<k8s::Node>>;

void check_size_flags(const Options& options) {
  const std::array files{options.file, options.nodes_file, options.size.manifests};
  if (std::count(files.begin(), files.end(), "-") > 1)
    throw std::invalid_argument("only one of --file, --nodes and --manifests can be standard input");
  if (options.size.diff && options.output == "helm-values")
    throw std::invalid_argument("--diff prints a table or json, not helm-values");
  if (options.size.diff && options.size.manifests.empty() && !options.nodes_file.empty())
    throw std::invalid_argument("--diff reads the cluster's own Nodes; drop --nodes, or add --manifests");
}

void require_machines(const sizing::Spec& spec) {
  for (const sizing::RoleGroup& group : spec.groups) {
    if (group.method != sizing::Method::NodeShare || group.pool.machines) continue;
    throw std::invalid_argument(
        fmt::format("the pool {} of the role {} declares no machines; add them, or pass --nodes "
                    "with the output of `kubectl get nodes -o json`",
                    group.pool.name, group.role));
  }
}

sizing::Situation situation_of(const sizing::RoleGroup& group, const Nodes& nodes, const sizing::Target& target) {
  if (target.problem && !group.optional)
    tell("warning", fmt::format("{}: {}", name_of(target.problem->reason), target.problem->message));
  sizing::Situation situation{.workload = target.workload, .knows_nodes = nodes.has_value()};
  const sizing::Placement placement = sizing::placement_of(group, target.workload);
  for (std::size_t i = 0; nodes && i < nodes->size(); ++i) {
    if (placement.admits((*nodes)[i])) situation.pool_capacity.count(sizing::class_of((*nodes)[i], {}, {}), 1);
  }
  if (nodes && target.workload && situation.pool_capacity.classes.empty()) {
    const sizing::Placement pool = sizing::placement_of_pool(group, *target.workload);
    situation.pool_has_nodes =
        std::any_of(nodes->begin(), nodes->end(), [&](const auto& node) { return pool.admits(node); });
  }
  situation.machines = group.pool.machines.value_or(situation.pool_capacity.smallest(false));
  return situation;
}

std::vector<std::string> size_row(const sizing::RoleGroup& group, const Json& fields) {
  const auto amounts = [&](std::string_view side) {
    Labels given = document::labels_at(fields, {"resources", side});
    return fmt::format("{} / {}", given.emplace("cpu", "-").first->second, given.emplace("memory", "-").first->second);
  };
  const auto range = [&](std::string_view end) { return document::integer_at(fields, {"autoscaling", end}); };
  std::string replicas = "as is";
  if (fields.contains("autoscaling")) replicas = fmt::format("{}-{}", range("minReplicas"), range("maxReplicas"));
  if (fields.contains("replicas")) replicas = fields.at("replicas").dump();
  return {group.role, group.name, group.pool.name, replicas, amounts("requests"), amounts("limits")};
}

Json helm_values(const sizing::RoleGroup& group, Json fields, const std::optional<sizing::Workload>& workload) {
  if (group.values_path.empty() || group.shares_role) {
    throw std::invalid_argument(
        fmt::format("the role {} needs a valuesPath, and only one group, for -o helm-values", group.role));
  }
  // A range would turn the chart's own HPA on, beside the user's autoscaler.
  if (workload && (!workload->scaled_by.empty() || workload->autoscaler != group.target.name))
    fields.erase("autoscaling");
  return sizing::to_values(group, fields, sizing::Renderer::Chart);
}

Exit print_size_plans(const Options& options, const sizing::Spec& spec,
                      const std::vector<sizing::Situation>& situations) {
  std::vector<sizing::GroupPlan> plans = sizing::make_plans(spec, situations);
  Json result{{"roles", Json::object()}, {"warnings", Json::array()}};
  Json values = Json::object();
  std::vector<std::vector<std::string>> rows{{"ROLE", "GROUP", "POOL", "REPLICAS", "REQUESTS", "LIMITS"}};
  Exit status = Exit::Done;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const sizing::RoleGroup& group = spec.groups[i];
    sizing::GroupPlan& plan = plans[i];
    if (plan.fields.is_null()) throw std::invalid_argument(plan.obstacle.value_or(sizing::Finding()).message);
    if (plan.obstacle) plan.warnings.push_back(*plan.obstacle);
    for (const sizing::Finding& warning : plan.warnings) {
      result["warnings"].push_back(sizing::write_finding(warning));
      tell("warning", fmt::format("{}: {}", name_of(warning.reason), warning.message));
    }
    if (options.output == "helm-values") values.merge_patch(helm_values(group, plan.fields, situations[i].workload));
    // Values go straight into a release, so a plan that the reporter would not apply gives none.
    if (options.output == "helm-values" && plan.obstacle) status = Exit::Refused;
    if (document::at(plan.fields, {"affinity"}).empty()) plan.fields.erase("affinity");
    result["roles"][group.role][group.name] = plan.fields;
    rows.push_back(size_row(group, plan.fields));
  }
  if (status != Exit::Done) {
    tell("refused", "this plan cannot be applied to these nodes");
  } else if (options.output == "json") {
    print_json(result);
  } else {
    print(options.output == "helm-values" ? document::to_yaml(values) : table(rows, "lllrll"));
  }
  return status;
}

}  // namespace

Exit run_size(const Options& options) {
  check_size_flags(options);
  const auto documents = document::parse_documents(posix::read_input(options.file), options.file);
  const document::Field object = api::only_object(documents, "WorkloadSizing", options.file);
  const sizing::Spec spec = api::read_sizing(object);
  const std::string namespace_ = options.size.namespace_.empty()
                                     ? document::text_at(object.json(), {"metadata", "namespace"})
                                     : options.size.namespace_;
  if (!namespace_.empty() && !k8s::is_object_name(namespace_))
    throw std::invalid_argument(fmt::format("the namespace {:?} is not a name", namespace_));
  const bool has_manifests = !options.size.manifests.empty();
  if (options.size.diff && !has_manifests) return diff_cluster(options, spec, object.json(), namespace_);

  const Nodes nodes = options.nodes_file.empty() ? Nodes() : load_nodes(options.nodes_file);
  if (!nodes) require_machines(spec);
  std::vector<sizing::Target> targets(spec.groups.size());
  if (has_manifests) {
    const sizing::Objects manifests = load_manifests(options.size.manifests, namespace_);
    if (options.size.diff) return diff_manifests(options, spec, manifests, nodes);
    targets = sizing::read_targets(spec, manifests);
  } else if (options.output == "helm-values") {
    tell("note", "these values replace your own lists and tuned resources; pass --manifests to keep those");
  }
  std::vector<sizing::Situation> situations;
  for (std::size_t i = 0; i < targets.size(); ++i)
    situations.push_back(situation_of(spec.groups[i], nodes, targets[i]));
  return print_size_plans(options, spec, situations);
}

}  // namespace tare::cli
