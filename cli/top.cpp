#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/accounts.h"
#include "cli/commands.h"
#include "cli/fleet.h"
#include "cli/inputs.h"
#include "cli/plan_view.h"
#include "cli/terminal.h"
#include "k8s/objects/pod.h"

namespace tare::cli {
namespace {

constexpr std::array kShown{Resource::Cpu, Resource::Memory};
using Rows = std::vector<std::vector<std::string>>;

/// A node, or the sum of several.
struct Figures {
  std::string name;
  std::int64_t nodes = 0;
  std::map<std::string, Resources> amounts;
  std::vector<std::string> notes;  ///< what is wrong with a node

  [[nodiscard]] Resources get(const std::string& key) const {
    return amounts.contains(key) ? amounts.at(key) : Resources();
  }

  void add(const Figures& node) {
    ++nodes;
    for (const auto& [key, more] : node.amounts) {
      for (const Resource r : kShown) {
        if (more[r]) amounts[key][r] = amounts[key].of(r) + more.of(r);
      }
    }
  }

  [[nodiscard]] Json json() const {
    Json object{{"name", name}};
    if (nodes > 0) object["nodes"] = nodes;
    for (const auto& [key, each] : amounts) object[key] = api::write_resources(each);
    return object;
  }
};

Figures measured(const FleetNode& row) {
  Figures figures{row.node.name,
                  0,
                  {{"capacity", row.node.capacity},
                   {"allocatable", row.node.allocatable},
                   {"reserved", row.reserved},
                   {"daemons", row.used},
                   {"daemonsPeak", row.peak}}};
  for (const Resource r : {Resource::Cpu, Resource::Memory, Resource::Pid}) {
    if (!row.peak[r]) continue;
    const std::int64_t spare = row.reserved.of(r) - row.peak.of(r);
    figures.amounts["neverUsed"][r] = std::max<std::int64_t>(spare, 0);
    figures.amounts["short"][r] = std::max<std::int64_t>(-spare, 0);
    if (spare < 0)
      figures.notes.push_back(
          fmt::format("{} short by {}", names_of(r).policy, reservation::describe_amount(r, -spare)));
  }
  return figures;
}

// A Node shows only the sum of its reservations, so a resource that the policy touches is planned from scratch.
Figures supposed(const FleetNode& row, const reservation::Policy& policy, std::int64_t max_pods) {
  reservation::KubeletValues before = reservation::default_kubelet();
  if (max_pods > 0 || row.node.max_pods > 0) before.max_pods = max_pods > 0 ? max_pods : row.node.max_pods;
  const reservation::Plan plan = reservation::make_plan(policy, {row.node.capacity, row.node.huge_pages}, before);
  Figures figures{
      row.node.name,
      0,
      {{"capacity", row.node.capacity}, {"allocatable", row.node.allocatable}, {"requested", row.requested}}};
  for (const Resource r : {Resource::Cpu, Resource::Memory, Resource::Storage}) {
    if (!row.node.allocatable[r]) continue;
    const bool is_touched =
        plan.working.contains(r) || plan.own[reservation::Group::Eviction].contains(std::string(names_of(r).signal));
    const std::int64_t planned = is_touched ? plan.accounts.allocatable.of(r) : row.node.allocatable.of(r);
    figures.amounts["planned"][r] = planned;
    figures.amounts["change"][r] = planned - row.node.allocatable.of(r);
    if (planned >= row.requested.of(r)) continue;
    figures.notes.push_back(fmt::format("pods request {} more {} than would fit",
                                        reservation::describe_amount(r, row.requested.of(r) - planned),
                                        names_of(r).policy));
  }
  return figures;
}

std::vector<std::string> cells(const Figures& figures, const std::vector<std::string>& keys) {
  std::vector<std::string> row{figures.name};
  for (const Resource r : kShown) {
    for (const std::string& key : keys) {
      row.push_back((key == "change" && figures.get(key).of(r) > 0 ? "+" : "") + cell(figures.get(key), r));
    }
  }
  return row;
}

std::string memory_bar(const Figures& figures) {
  const std::int64_t reserved = figures.get("reserved").memory().value;
  const std::int64_t used = figures.get("daemons").memory().value;
  return bar(
      {{std::min(used, reserved), '#', Ink::Blue},
       {reserved - used, '.', Ink::Yellow},
       {used - reserved, '!', Ink::Red},
       {figures.get("allocatable").memory().value - std::max<std::int64_t>(used - reserved, 0), '=', Ink::Green}},
      24);
}

class Top {
 public:
  explicit Top(const Options& options) : supposes_(chooses_values(options)) {
    const auto policy = supposes_ ? std::optional(load_policy(options.policy, options)) : std::nullopt;
    for (FleetNode& row : read_fleet(options, supposes_)) {
      Figures figures = policy ? supposed(row, *policy, options.max_pods) : measured(row);
      total_.add(figures);
      if (!options.group_by.empty()) {
        const auto label =
            options.group_by == "policy" ? row.policy : row.node.labels.find(options.group_by).value_or("");
        const std::string name(label.empty() ? "(none)" : label);
        groups_.try_emplace(name, Figures{name}).first->second.add(figures);
      }
      nodes_.emplace_back(std::move(figures), std::move(row));
    }
    const std::string key = options.sort == "unused" ? "neverUsed" : options.sort == "used" ? "daemons" : options.sort;
    const auto weight = [&](const auto& node) {
      return node.first.get(key).memory().value * (key == "change" ? -1 : 1);
    };
    std::stable_sort(nodes_.begin(), nodes_.end(), [&](const auto& a, const auto& b) { return weight(a) > weight(b); });
  }

  [[nodiscard]] Json json() const {
    Json result{{"nodes", Json::array()}, {"groups", Json::array()}, {"total", total_.json()}};
    for (const auto& [figures, row] : nodes_) {
      Json& entry = result["nodes"].emplace_back(figures.json());
      entry[supposes_ ? "fits" : "reservesEnough"] = figures.notes.empty();
      if (!supposes_ && !row.peak[Resource::Memory]) entry.erase("reservesEnough");
      if (row.state) entry.update({{"policy", row.policy}, {"state", name_of(*row.state)}});
    }
    for (const auto& [name, figures] : groups_) result["groups"].push_back(figures.json());
    return result;
  }

  [[nodiscard]] std::string text() const {
    const std::vector<std::string> keys = supposes_ ? std::vector<std::string>{"allocatable", "planned", "change"}
                                                    : std::vector<std::string>{"reserved", "daemons", "allocatable"};
    Rows rows{supposes_ ? Rows::value_type{"NODE", "CPU NOW", "PLANNED", "CHANGE", "MEMORY NOW", "PLANNED", "CHANGE"}
                        : Rows::value_type{"NODE", "CPU RESERVED", "DAEMONS", "ALLOCATABLE", "MEMORY RESERVED",
                                           "DAEMONS", "ALLOCATABLE", "MEMORY", "POLICY", "STATE"}};
    std::string notes;
    for (const auto& [figures, row] : nodes_) {
      rows.push_back(cells(figures, keys));
      if (!supposes_) {
        rows.back().insert(rows.back().end(), {memory_bar(figures), row.policy.empty() ? "-" : row.policy,
                                               std::string(row.state ? name_of(*row.state) : "-")});
      }
      if (!figures.notes.empty()) notes += fmt::format("  {}: {}\n", figures.name, fmt::join(figures.notes, ", "));
    }
    const auto add_sum = [&](Figures sum) {
      sum.name = fmt::format("{} ({})", sum.name, sum.nodes);
      rows.push_back(cells(sum, keys));
    };
    for (const auto& [name, figures] : groups_) add_sum(figures);
    add_sum(total_);
    return table(rows, "lrrrrrrlll") + "\n" + summary(notes);
  }

 private:
  [[nodiscard]] std::string summary(const std::string& notes) const {
    if (supposes_)
      return notes.empty() ? "Every node's pods would still fit.\n" : "Pods would no longer fit on:\n" + notes;
    const Resources spare = total_.get("neverUsed");
    if (!spare[Resource::Memory]) return "No agent has reported what the daemons use. Try: tare top --policy vke\n";
    return fmt::format(
        "# used by daemons  . reserved and idle  ! used beyond the reservation  = allocatable\n"
        "Reserved and never used, even at the daemons' peak: {} CPU, {} of memory.\n{}",
        cell(spare, Resource::Cpu), cell(spare, Resource::Memory),
        notes.empty() ? "No node reserves too little.\n" : "Reserving too little:\n" + notes);
  }

  bool supposes_;
  std::vector<std::pair<Figures, FleetNode>> nodes_;
  std::map<std::string, Figures> groups_;
  Figures total_{"total"};
};

}  // namespace

Exit run_top(const Options& options) {
  const Top top(options);
  options.output == "json" ? print_json(top.json()) : print(top.text());
  return Exit::Done;
}

}  // namespace tare::cli
