#include "cli/size_diff.h"

#include <fmt/format.h>

#include "api/policy.h"
#include "api/progress.h"
#include "api/report.h"
#include "api/resource.h"
#include "api/sizing.h"
#include "cli/cluster.h"
#include "cli/diff.h"
#include "cli/fleet.h"
#include "cli/terminal.h"
#include "k8s/client/namespace_reader.h"
#include "sizing/claim.h"
#include "sizing/kinds.h"
#include "sizing/listing.h"
#include "sizing/placement.h"
#include "sizing/step.h"

namespace tare::cli {
namespace {

struct ReportedNode {
  k8s::Node node;
  api::ReportSummary reported;
};

void count_with(sizing::SizingFacts& facts, const std::vector<ReportedNode>& nodes) {
  facts.count = [&nodes](const sizing::Placement& placement) {
    sizing::PoolCapacity pool_capacity;
    for (const auto& [node, reported] : nodes) {
      if (placement.admits(node)) pool_capacity.count(api::class_of(node, reported), 1);
    }
    return pool_capacity;
  };
}

// Empty if no policy is going to change the node.
std::string policy_due_on(const ReportedNode& each, const std::map<std::string, Json>& policies) try {
  const auto policy = policies.find(each.reported.policy);
  if (policy == policies.end()) return "";
  const rollout::Strategy strategy = api::read_policy(document::Field(policy->second)).strategy;
  rollout::Revision revision = api::read_progress(document::at(policy->second, {"status"})).revision;
  if (each.reported.is_late) revision.since = Time();
  return rollout::is_due(each.node, each.reported.report, strategy, revision) ? policy->first : "";
} catch (const std::invalid_argument&) {
  return "";  // an invalid policy changes no node
}

sizing::SizingFacts facts_of(const sizing::Spec& spec, const sizing::Objects& objects) {
  sizing::SizingFacts facts{spec};
  for (sizing::Target& target : sizing::read_targets(spec, objects)) facts.groups.push_back({std::move(target)});
  return facts;
}

std::vector<ReportedNode> list_reported_nodes(k8s::Client& client) {
  std::map<std::string, api::ReportSummary> by_uid;
  const Listing reports = try_list(client, std::string(api::kReportsPath), [&](const Json& object) {
    api::ReportSummary summary = api::summarise_report(object);
    const std::string uid = summary.report.node_uid;
    if (!uid.empty()) by_uid[uid] = std::move(summary);
  });
  if (reports == Listing::Forbidden || by_uid.empty()) {
    tell("warning",
         fmt::format("{}, so the DaemonSets' requests and the pods' use are not known",
                     reports == Listing::Forbidden ? "you may not list NodeReports" : "no agent has reported"));
  }
  std::vector<ReportedNode> nodes;
  client.list("/api/v1/nodes", [&](const Json& object) {
    nodes.push_back({k8s::read_node(object), std::move(by_uid[document::text_at(object, {"metadata", "uid"})])});
  });
  return nodes;
}

// The cluster's copy of the sizing, or null; and the claims of the others.
std::pair<Json, std::vector<sizing::Claim>> list_sizings(k8s::Client& client, const std::string& namespace_,
                                                         const std::string& name) {
  Json stored;
  std::vector<sizing::Claim> others;
  const std::string path = fmt::format("/apis/{}/namespaces/{}/workloadsizings", api::kApiVersion, namespace_);
  const Listing listing = try_list(client, path, [&](const Json& object) {
    try {
      if (document::at(object, {"metadata", "name"}) == name) {
        stored = object;
      } else {
        others.push_back(sizing::claim_of(api::read_sizing(document::Field(object)), object));
      }
    } catch (const std::invalid_argument& error) {
      tell("warning",
           fmt::format("passed over the sizing {}: {}", document::text_at(object, {"metadata", "name"}), error.what()));
    }
  });
  if (listing == Listing::Forbidden)
    tell("warning", "you may not list WorkloadSizings, so this one is planned as if it were new");
  return {stored, others};
}

std::string changed_fields(const std::string& title, const Json& current, const Json& changes) {
  Json before = Json::object();
  Json after = Json::object();
  for (const auto& [field, value] : changes.get_ref<const Json::object_t&>()) {
    if (const Json own = sizing::comparable(field, document::at(current, {field})); !own.is_null()) before[field] = own;
    if (const Json wanted = sizing::comparable(field, value); !wanted.is_null()) after[field] = wanted;
  }
  const auto text = [](const Json& fields) { return fields.empty() ? "" : document::to_yaml(fields); };
  const std::string diff = unified_diff({.path = title, .before = text(before), .after = text(after)});
  return diff.substr(std::min(diff.find("\n@@") + 1, diff.size()));
}

std::string describe_patches(const std::string& title, const Json& current, const Json& changes, const Json& diff) {
  if (changes.empty()) return paint(Ink::Bold, title + ": no change") + "\n";
  const bool restarts = document::is_true_at(diff, {"restartsPods"});
  std::string text = paint(Ink::Bold, title + (restarts ? ": restarts pods" : ": restarts no pod")) + "\n" +
                     changed_fields(title, current, changes);
  for (const Json& patch : document::items_at(diff, {"patches"})) {
    text += fmt::format("patch {}/{} --type={}: {}\n", document::text_at(patch, {"kind"}),
                        printable(document::text_at(patch, {"name"})), document::text_at(patch, {"type"}),
                        document::text_at(patch, {"patch"}));
  }
  return text;
}

std::string describe_resize(const Json& resize) {
  if (resize.is_null()) return "";
  std::vector<std::string> pods;
  for (const Json& pod : document::items_at(resize, {"pods"})) pods.push_back(printable(document::text_at(pod, {})));
  const std::int64_t count = document::integer_at(resize, {"count"});
  if (count > std::ssize(pods)) pods.push_back(fmt::format("and {} more", count - std::ssize(pods)));
  std::string text = fmt::format("before that patch, resize {} in place to {}\n",
                                 pods.empty() ? "its pods" : fmt::format("{}", fmt::join(pods, ", ")),
                                 document::to_text(document::at(resize, {"resources"})));
  text += "after it, label them with the new revision";
  if (resize.contains("partition"))
    text += fmt::format(", and put the partition back to {}", document::integer_at(resize, {"partition"}));
  return text + "\n";
}

std::string describe_workload(const std::string& title, const Json& current, const sizing::Decision& decision,
                              const Json& diff) {
  std::string text =
      describe_patches(title, current, decision.changes, diff) + describe_resize(document::at(diff, {"inPlace"}));
  for (const Json& reason : document::items_at(diff, {"held", "reasons"}))
    text += printable(fmt::format("held: {}: {}", document::text_at(reason, {"reason"}),
                                  document::text_at(reason, {"message"}))) +
            "\n";
  if (const Json held = decision.held_back(); !held.empty())
    text += describe_patches(title + ", held back", current, held, document::at(diff, {"held"}));
  return text;
}

Exit show_step(const Options& options, const Json& stored, const sizing::SizingFacts& facts) {
  const sizing::SizingStep step = sizing::step(stored, facts, k8s::now());
  Json result{{"workloads", Json::array()}, {"warnings", Json::array()}};
  std::vector<std::string> parts;
  std::vector<sizing::Finding> warnings = step.findings;
  Exit status = Exit::Done;
  for (std::size_t i = 0; i < step.groups.size(); ++i) {
    const sizing::RoleGroup& group = facts.spec.groups[i];
    const sizing::GroupStep& own = step.groups[i];
    const sizing::Target& target = facts.groups[i].target;
    warnings.insert(warnings.end(), own.plan.warnings.begin(), own.plan.warnings.end());
    if (!target.workload) continue;
    if (own.plan.obstacle) status = Exit::Refused;
    Json diff = sizing::describe_diff(step, facts, i);
    parts.push_back(
        describe_workload(target.kind + "/" + group.target.name, target.workload->fields, own.decision, diff));
    // What is held back stands beside its workload.
    std::erase_if(warnings, [&](const sizing::Finding& each) {
      const auto& held = document::items_at(diff, {"held", "reasons"});
      return std::find(held.begin(), held.end(), sizing::write_finding(each)) != held.end();
    });
    diff.update({{"role", group.role}, {"group", group.name}, {"kind", target.kind}, {"name", group.target.name}});
    result["workloads"].push_back(std::move(diff));
  }
  for (const sizing::Finding& warning : warnings) {
    result["warnings"].push_back(sizing::write_finding(warning));
    tell("warning", fmt::format("{}: {}", name_of(warning.reason), warning.message));
  }
  if (parts.empty()) throw std::invalid_argument("found none of the sizing's workloads; check --namespace");
  options.output == "json" ? print_json(result) : print(fmt::format("{}", fmt::join(parts, "\n")));
  if (status == Exit::Refused) tell("refused", "this plan cannot be applied to these nodes");
  return status;
}

}  // namespace

Exit diff_cluster(const Options& options, const sizing::Spec& spec, const Json& object, std::string namespace_) {
  k8s::Client client(cluster_config(options), {});
  if (namespace_.empty()) namespace_ = client.config().namespace_;
  k8s::NamespaceReader reader(client, sizing::api_version_of,
                              [](const std::string& message) { tell("warning", "you " + message); });
  sizing::SizingFacts facts = facts_of(spec, {std::bind_front(&k8s::NamespaceReader::get, &reader, namespace_),
                                              std::bind_front(&k8s::NamespaceReader::list, &reader, namespace_)});
  const std::vector<ReportedNode> nodes = list_reported_nodes(client);
  count_with(facts, nodes);
  facts.nodes = [&nodes, policies = read_policies_of(client)](const sizing::Placement& placement) {
    std::vector<sizing::PoolNode> admitted;
    for (const ReportedNode& each : nodes) {
      if (placement.admits(each.node))
        admitted.push_back(sizing::pool_node(each.node, each.reported.reservation, policy_due_on(each, policies)));
    }
    return admitted;
  };

  const std::string name = document::text_at(object, {"metadata", "name"});
  const auto [stored, others] = list_sizings(client, namespace_, name);
  Json given = document::at(object, {"spec"});
  given.emplace("mode", "Recommend");
  facts.generation =
      document::integer_at(stored, {"metadata", "generation"}) + (given == document::at(stored, {"spec"}) ? 0 : 1);
  const sizing::Claim claim = stored.is_null() ? sizing::Claim{name, Time::max()} : sizing::claim_of(spec, stored);
  for (std::size_t i = 0; i < spec.groups.size(); ++i) {
    const std::string workload = fmt::format("{}/{}/{}", namespace_, name, spec.groups[i].id());
    for (const ReportedNode& each : nodes) {
      for (const auto& [measured, use] : each.reported.workloads) {
        if (measured == workload) facts.groups[i].measured.count(use, 1);
      }
    }
    for (const sizing::Claim& other : others) {
      if (other.outranks(claim, spec.groups[i].target)) facts.groups[i].older_claim = other.name;
    }
  }
  const Json& status = document::at(stored, {"status"});
  const sizing::ListPods list = std::bind_front(&k8s::NamespaceReader::list_pods, &reader);
  sizing::list_unbound_pods(list, namespace_, facts);
  const sizing::Listing wanted = sizing::step(status, facts, k8s::now()).to_list;
  facts.requests = sizing::list_requests(list, wanted, {namespace_});
  sizing::list_group_pods(list, namespace_, wanted, facts);
  return show_step(options, status, facts);
}

Exit diff_manifests(const Options& options, const sizing::Spec& spec, const sizing::Objects& manifests,
                    const std::optional<std::vector<k8s::Node>>& nodes) {
  sizing::SizingFacts facts = facts_of(spec, manifests);
  for (sizing::GroupFacts& group : facts.groups) {
    group.target.progress.ready = 0;  // so none waits to be measured
    group.pods.emplace();
  }
  facts.listed.emplace();
  std::vector<ReportedNode> unreported;
  if (nodes) {
    for (const k8s::Node& node : *nodes) unreported.push_back({node});
    count_with(facts, unreported);
  }
  return show_step(options, nullptr, facts);
}

}  // namespace tare::cli
