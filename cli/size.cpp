#include <fmt/format.h>

#include "api/sizing.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "document/yaml.h"
#include "k8s/client/splitter.h"
#include "posix/file.h"
#include "sizing/values.h"

namespace tare::cli {
namespace {

constexpr std::size_t kMaxNodesBytes = std::size_t{512} << 20;

void add_nodes(const Json& object, const std::string& source, std::vector<k8s::Node>& nodes) {
  const std::string kind = document::text_at(object, {"kind"});
  if (kind.ends_with("List")) {
    for (const Json& item : document::items_at(object, {"items"})) add_nodes(item, source, nodes);
    return;
  }
  nodes.push_back(k8s::read_node(object));
  const Resources& capacity = nodes.back().capacity;
  if ((kind != "Node" && !kind.empty()) || !capacity[Resource::Cpu] || !capacity[Resource::Memory]) {
    throw std::invalid_argument(
        fmt::format("{}: item {} ({:?}) is not a Node with a valid status.capacity; give the "
                    "output of `kubectl get nodes -o json`",
                    source, nodes.size(), nodes.back().name));
  }
}

std::vector<k8s::Node> load_nodes(const std::string& path) {
  const std::string text = posix::read_input(path, kMaxNodesBytes);
  std::vector<k8s::Node> nodes;
  if (text.size() <= posix::kMaxFileBytes) {
    for (const auto& each : document::parse_documents(text, path)) add_nodes(each.value, path, nodes);
    return nodes;
  }
  // A large fleet's list is read one Node at a time.
  k8s::Splitter splitter(k8s::Splitter::Shape::List,
                         [&](std::string_view item) { add_nodes(document::parse_json(item, path), path, nodes); });
  splitter.feed(text);
  if (!Json::accept(splitter.envelope())) {
    throw std::invalid_argument(path + ": a file over 4 MiB must be the whole output of `kubectl get nodes -o json`");
  }
  return nodes;
}

sizing::Situation situation_of(const sizing::Group& group, const std::vector<k8s::Node>& nodes, bool has_nodes) {
  sizing::Situation situation;
  const sizing::Placement placement = sizing::placement_of(group, std::nullopt);
  for (const k8s::Node& node : nodes) {
    if (placement.admits(node)) situation.pool_capacity.count(sizing::class_of(node, {}, {}), 1);
  }
  situation.machines = group.pool.machines.value_or(situation.pool_capacity.smallest(false));
  if (group.method == sizing::Method::NodeShare && !group.pool.machines && !has_nodes) {
    throw std::invalid_argument(
        fmt::format("the pool {} of the role {} declares no machines; add them, or pass --nodes "
                    "with the output of `kubectl get nodes -o json`",
                    group.pool.name, group.role));
  }
  return situation;
}

std::vector<std::string> size_row(const sizing::Group& group, const Json& fields) {
  const auto amounts = [&](std::string_view side) {
    Labels given = document::labels_at(fields, {"resources", side});
    return fmt::format("{} / {}", given.emplace("cpu", "-").first->second, given.emplace("memory", "-").first->second);
  };
  const auto range = [&](std::string_view end) { return document::integer_at(fields, {"autoscaling", end}); };
  const std::string replicas = fields.contains("replicas") ? fields.at("replicas").dump()
                               : fields.contains("autoscaling")
                                   ? fmt::format("{}-{}", range("minReplicas"), range("maxReplicas"))
                                   : "as is";
  return {group.role, group.name, group.pool.name, replicas, amounts("requests"), amounts("limits")};
}

Json helm_values(const sizing::Group& group, const Json& fields) {
  if (group.values_path.empty() || group.shares_role) {
    throw std::invalid_argument(
        fmt::format("the role {} needs a valuesPath, and only one group, for -o helm-values", group.role));
  }
  return sizing::to_values(group, fields, sizing::Renderer::Chart);
}

}  // namespace

Exit run_size(const Options& options) {
  const sizing::Spec spec = api::parse_sizing(posix::read_input(options.file), options.file);
  const bool has_nodes = !options.nodes_file.empty();
  const auto nodes = has_nodes ? load_nodes(options.nodes_file) : std::vector<k8s::Node>();
  std::vector<sizing::Situation> situations;
  for (const sizing::Group& group : spec.groups) situations.push_back(situation_of(group, nodes, has_nodes));
  auto plans = sizing::make_plans(spec, situations);

  Json result{{"roles", Json::object()}, {"warnings", Json::array()}};
  Json values = Json::object();
  std::vector<std::vector<std::string>> rows{{"ROLE", "GROUP", "POOL", "REPLICAS", "REQUESTS", "LIMITS"}};
  Exit status = Exit::Done;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const sizing::Group& group = spec.groups[i];
    sizing::GroupPlan& plan = plans[i];
    if (plan.fields.is_null()) throw std::invalid_argument(plan.obstacle.value_or(sizing::Finding()).message);
    if (plan.obstacle && has_nodes) plan.warnings.push_back(*plan.obstacle);
    for (const sizing::Finding& warning : plan.warnings) {
      result["warnings"].push_back({{"reason", warning.reason}, {"message", warning.message}});
      tell("warning", warning.reason + ": " + warning.message);
    }
    if (options.output == "helm-values") values.merge_patch(helm_values(group, plan.fields));
    // Values go straight into a release, so a plan that the reporter would not apply gives none.
    if (options.output == "helm-values" && plan.obstacle && has_nodes) status = Exit::Refused;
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

}  // namespace tare::cli
