#include <fmt/format.h>

#include "api/accounts.h"
#include "cli/columns.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/plan_view.h"
#include "cli/terminal.h"
#include "reservation/presets.h"

namespace tare::cli {

Exit run_plan(const Options& options) {
  const reservation::Policy policy = load_policy(options.policy, options);
  const Subject subject = load_subject(options);
  const reservation::Plan plan = reservation::make_plan(policy, subject.machine, subject.before);
  if (const auto problem = reservation::leaves_nothing(plan.accounts)) {
    throw std::invalid_argument(fmt::format("{}: {}", options.policy.empty() ? policy.name : options.policy, *problem));
  }

  if (options.output == "json") {
    print_json(api::write_accounts(plan.accounts, plan.policy));
  } else if (options.output == "kubelet") {
    print(plan_as_kubelet(plan));
  } else if (options.output == "flags") {
    print(plan_as_flags(plan));
  } else if (options.output == "karpenter") {
    print(plan_as_karpenter(plan, options.max_pods > 0));
  } else {
    print(plan_table(plan) + (options.explain ? plan_working(plan) : ""));
  }
  for (const Resource resource : plan.unknown) {
    tell("note", fmt::format("the {0} reservation depends on the total, so it is left out; pass --{0}",
                             names_of(resource).policy));
  }
  for (const std::string& excess : reservation::over_limit(plan.accounts, policy.max_reserved)) tell("warning", excess);
  return Exit::Done;
}

Exit run_compare(const Options& options) {
  const Subject subject = load_subject(options);
  std::vector<std::string> names;
  for (const auto name : reservation::preset_names()) names.emplace_back(name);
  if (!options.policy.empty() && reservation::find_preset(options.policy) == nullptr) names.push_back(options.policy);

  Json plans = Json::array();
  std::vector<Row> rows{
      {"POLICY", "PODS", "CPU HELD", "CPU LEFT", "MEMORY HELD", "MEMORY LEFT", "", "PIDS HELD", "STORAGE HELD"}};
  for (const std::string& name : names) {
    const reservation::Plan plan = reservation::make_plan(load_policy(name, options), subject.machine, subject.before);
    const reservation::Accounts& a = plan.accounts;
    Resources held;
    for (const Resource r : kResources) {
      if (a.capacity[r]) held[r] = a.reserved(r);
    }
    plans.push_back(api::write_accounts(a, plan.policy));
    rows.push_back({plan.policy, std::to_string(plan.max_pods), Cell(held, Resource::Cpu),
                    Cell(a.allocatable, Resource::Cpu), Cell(held, Resource::Memory),
                    Cell(a.allocatable, Resource::Memory),
                    reservation::describe_share(a.allocatable.memory().value, a.capacity.memory().value),
                    Cell(held, Resource::Pid), Cell(held, Resource::Storage)});
  }
  if (options.output == "json") {
    print_json(plans);
  } else {
    print(columns(rows, "lrrrrrrrr") +
          "held is kube-reserved, system-reserved and the eviction threshold; left is allocatable\n");
  }
  return Exit::Done;
}

Exit run_policies(const Options& options) {
  if (!options.names.empty()) {
    const Json name = options.names[0];
    const auto& preset =
        reservation::presets().at(document::Field(name, "the preset").choice(reservation::preset_names()));
    options.output == "json" ? print_json(document::parse_first(preset.text, preset.name)) : print(preset.text);
    return Exit::Done;
  }
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows{{"NAME", "RULE OF", "UNCONFIRMED"}};
  for (const reservation::Preset& preset : reservation::presets()) {
    Labels notes = document::labels_at(document::parse_first(preset.text, preset.name), {"metadata", "annotations"});
    const bool is_default = preset.name == reservation::kDefaultPreset;
    list.push_back({{"name", preset.name},
                    {"default", is_default},
                    {"description", notes["tare.dev/description"]},
                    {"source", notes["tare.dev/source"]},
                    {"unconfirmed", notes["tare.dev/unconfirmed"]}});
    rows.push_back({fmt::format("{}{}", preset.name, is_default ? " (default)" : ""), notes["tare.dev/description"],
                    notes["tare.dev/unconfirmed"]});
  }
  options.output == "json" ? print_json(list) : print(table(rows, "lll"));
  return Exit::Done;
}

}  // namespace tare::cli
