#include <fmt/format.h>

#include <algorithm>

#include "api/policy.h"
#include "cli/terminal.h"
#include "cli/top.h"
#include "document/phrases.h"
#include "reservation/presets.h"

namespace tare::cli {
namespace {

std::vector<std::string> rejected_names(const audit::Prediction& outcome) {
  std::vector<std::string> names;
  names.reserve(outcome.rejected.size());
  for (const fleet::Pod* pod : outcome.rejected) names.push_back(pod->name);
  return names;
}

TopLine policy_line(const fleet::Node& node, const audit::Prediction& outcome) {
  TopLine line{node.name,
               {{"capacity", node.capacity},
                {"allocatable", node.allocatable},
                {"requested", node.requested},
                {"change", outcome.change.worst},
                {"changeAtBest", outcome.change.best},
                {"planned", node.allocatable},
                {"plannedAtBest", node.allocatable}},
               &node};
  fleet::add(line.amounts["planned"], outcome.change.worst);
  fleet::add(line.amounts["plannedAtBest"], outcome.change.best);
  const std::string policy = outcome.policies.size() == 1 ? outcome.policies[0] : "";
  line.more = {{"policy", policy},
               {"fits", outcome.fits()},
               {"exact", outcome.change.is_exact() && !outcome.restores_unknown},
               {"refusals", Json::array()},
               {"rejectedPods", rejected_names(outcome)}};
  if (outcome.policies.size() > 1) line.more["tie"] = outcome.policies;
  if (outcome.max_pods) line.more["maxPods"] = *outcome.max_pods;
  if (outcome.shortfall != Resources()) line.amounts["short"] = outcome.shortfall;
  if (node.report && node.report->restart) line.more["restart"] = api::write_restart(*node.report->restart);
  for (const audit::Refusal& each : outcome.refusals) {
    line.more["refusals"].push_back({{"reason", each.reason}, {"message", each.message}, {"certain", each.is_certain}});
  }
  const char* without_policy = outcome.policies.empty() ? "(not selected)" : "(tie)";
  line.trailing = {outcome.policies.empty() || policy.empty() ? without_policy : policy};
  return line;
}

Row policy_cells(const TopLine& line) {
  Row row;
  for (const Resource r : fleet::kShown) {
    row.insert(row.end(), {Cell(line.get("allocatable"), r), Cell(line.get("planned"), line.get("plannedAtBest"), r),
                           Cell(line.get("change"), line.get("changeAtBest"), r, true)});
  }
  return row;
}

/// The sentences below the table. Each is said once, with the nodes that it is about.
class Remarks {
 public:
  void add(const fleet::Node& node, const audit::Prediction& outcome) {
    if (outcome.policies.empty()) return about(node, "No policy selects these nodes, so they stay as they are");
    if (outcome.policies.size() > 1) {
      return about(node, fmt::format("Policies {} tie in priority, so these nodes stay as they are",
                                     fmt::join(outcome.policies, " and ")));
    }
    ++selected_;
    if (outcome.shortfall[Resource::Memory]) about(node, "Daemons have used more memory than would be reserved on");
    if (outcome.shortfall[Resource::Cpu]) about(node, "Daemons have used more CPU than would be reserved on");
    if (outcome.max_pods) about(node, fmt::format("maxPods would fall to {} on", *outcome.max_pods));
    if (outcome.restores_unknown) {
      about(node,
            "Keys that Tare has set and this policy does not would return to what the node had before Tare.\n"
            "No NodeReport shows that; the range supposes that it was no more than today's value");
    } else if (!outcome.change.is_exact()) {
      about(node,
            "A Node shows only the sum of its reservations, and the policy keeps the parts that it does not set.\n"
            "The range runs from all of today's sum being kept to none of it; a NodeReport would settle it");
    } else if (node.split && !(node.report && node.report->current)) {
      about(node,
            "These nodes hold back exactly what a vendor's formula gives, so they are taken to split it likewise");
    }
    for (const audit::Refusal& each : outcome.refusals) {
      const bool is_fit = each.reason == "PodsWouldNotFit";
      (is_fit ? unfit_ : refused_) +=
          "  " +
          printable(fmt::format("{}: {}{}", node.name, each.is_certain ? "" : "at worst, ",
                                is_fit ? fmt::format("{} ({})", each.message, first_few(rejected_names(outcome)))
                                       : fmt::format("{}: {}", each.reason, each.message))) +
          "\n";
    }
    all_fit_ = all_fit_ && outcome.fits();
  }

  void about(const fleet::Node& node, const std::string& sentence) { nodes_[sentence].push_back(node.name); }

  [[nodiscard]] std::string text(bool has_pods) const {
    std::string text = "Figures are allocatable: a change above zero gives pods more room.\n";
    for (const auto& [sentence, names] : nodes_) {
      text += fmt::format("{}: {}.\n", sentence, printable(first_few(names)));
    }
    if (!refused_.empty()) text += "The agent would refuse the change on:\n" + refused_;
    if (!unfit_.empty()) text += "The agent would refuse the change, as pods would no longer fit on:\n" + unfit_;
    if (has_pods && selected_ > 0 && all_fit_) text += "Every node's pods would still fit.\n";
    return text;
  }

 private:
  std::map<std::string, std::vector<std::string>> nodes_;
  std::string refused_;
  std::string unfit_;
  std::size_t selected_ = 0;
  bool all_fit_ = true;
};

}  // namespace

Claims rivals_in_cluster(const fleet::Fleet& fleet, const Options& options) {
  Claims rivals;
  const auto is_preset = [](const std::string& name) { return reservation::find_preset(name) != nullptr; };
  if (std::all_of(options.policies.begin(), options.policies.end(), is_preset)) return rivals;
  for (const auto& [name, policy] : fleet.policies) {
    try {
      rivals[name] = api::read_claim(document::Field(document::at(policy, {"spec"}), "spec"));
    } catch (const std::invalid_argument& error) {
      tell("warning", fmt::format("the cluster's policy {}: {}", name, error.what()));
    }
  }
  return rivals;
}

TopView view_policies(const LiveFleet& live, const audit::Scenario& scenario, const Claims& rivals) {
  TopView view{.headings = {"NODE", "CPU NOW", "PLANNED", "CHANGE", "MEMORY NOW", "PLANNED", "CHANGE", "POLICY"},
               .alignment = "lrrrrrrl",
               .cells = policy_cells};
  Claims all = scenario.claims();
  all.insert(rivals.begin(), rivals.end());
  Remarks remarks;
  for (const fleet::Node& node : live.fleet.nodes) {
    const audit::Prediction outcome = scenario.try_on(node);
    view.lines.push_back(policy_line(node, outcome));
    remarks.add(node, outcome);
    if (outcome.policies.size() != 1) continue;
    for (const std::string& winner : rollout::choose(all, node.labels)) {
      if (winner == outcome.policies[0]) continue;
      view.lines.back().more["blockedBy"].push_back(winner);
      remarks.about(node, fmt::format("The cluster's policy {} has at least the priority of {}, which would not reach "
                                      "these nodes while it is there",
                                      winner, outcome.policies[0]));
    }
  }
  view.summary = remarks.text(live.fleet.has_pods);
  return view;
}

}  // namespace tare::cli
