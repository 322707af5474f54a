#include "platforms/export.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/plan_view.h"
#include "cli/terminal.h"

namespace tare::cli {

Exit run_export(const Options& options) {
  const Json name = options.names.at(0);
  const platforms::Target& target =
      platforms::targets().at(document::Field(name, "the target").choice(platforms::target_names()));
  Options machine = options;
  std::string& cpus = machine.totals.at(static_cast<std::size_t>(Resource::Cpu));
  std::string& memory = machine.totals.at(static_cast<std::size_t>(Resource::Memory));
  if (!target.needs_machine) {
    // Its expressions serve every size, but a plan needs one.
    if (cpus.empty()) cpus = "16";
    if (memory.empty()) memory = "64Gi";
  }
  const reservation::Policy policy = load_policy(options.policy, options);
  const Subject subject = load_subject(machine);
  const reservation::Plan plan = reservation::make_plan(policy, subject.machine, subject.before);
  if (const auto problem = reservation::leaves_nothing(plan.accounts); problem && target.needs_machine) {
    throw std::invalid_argument(fmt::format("{}: {}", options.policy.empty() ? policy.name : options.policy, *problem));
  }

  const platforms::Export result = target.write({policy, plan, options.max_pods > 0});
  print_verbatim(result.text);
  for (const std::string& warning : result.warnings) tell("warning", warning);
  for (const Resource resource : plan.unknown) {
    tell("warning", fmt::format("the {0} reservation depends on the total, so it is left out; pass --{0}",
                                names_of(resource).policy));
  }
  if (target.needs_machine) {
    for (const auto& excess : reservation::over_limit(plan.accounts, policy.max_reserved)) tell("warning", excess);
    const bool is_local = cpus.empty() || memory.empty();
    tell(is_local ? "warning" : "note",
         fmt::format("these are the values of {} for {} CPUs, {} and {} pods{}", plan.policy,
                     cell(plan.accounts.capacity, Resource::Cpu), cell(plan.accounts.capacity, Resource::Memory),
                     plan.max_pods,
                     is_local ? ", as read from this machine; for another, pass --cpus and --memory" : ""));
  }
  for (const std::string& note : result.notes) tell("note", note);
  return Exit::Done;
}

}  // namespace tare::cli
