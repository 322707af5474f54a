#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>

#include "cli/commands.h"
#include "cli/flags/shared.h"
#include "cli/manual.h"
#include "cli/terminal.h"
#include "kubelet/discover/refusal.h"
#include "reservation/presets.h"

namespace tare::cli {
namespace {

Exit run_completion(const Options& options);
Exit run_man(const Options& options);

std::vector<Command> manual_commands() {
  return {
      {"completion", "Print a completion script", "  source <(tare completion bash)",
       [](CLI::App& app, Options& o) {
         app.add_option("shell", o.file)->required()->check(CLI::IsMember({"bash", "zsh"}));
       },
       run_completion},
      {"man", "Print the man page", "  tare man | man -l -", [](CLI::App&, Options&) {}, run_man},
  };
}

struct GroupedCommand : Command {
  const char* group;  ///< a heading that says where it acts
};

std::vector<GroupedCommand> all_commands() {
  constexpr const char* kFleet = "On the fleet (through the API server, from anywhere)";
  constexpr const char* kNode = "On this machine (a node; run them there, as root)";
  constexpr const char* kAnywhere = "Without a cluster";
  std::vector<GroupedCommand> all;
  const auto add = [&](const char* group, const std::vector<Command>& commands) {
    for (const Command& command : commands) all.push_back({command, group});
  };
  add(kAnywhere, planning_commands());
  add(kAnywhere, manual_commands());
  add(kFleet, fleet_commands());
  add(kFleet, rollout_commands());
  add(kNode, node_commands());
  return all;
}

std::vector<CommandHelp> describe_commands() {
  std::vector<CommandHelp> described;
  for (const GroupedCommand& command : all_commands()) {
    CLI::App app;
    Options unused;
    command.add_flags(app, unused);
    CommandHelp& help =
        described.emplace_back(CommandHelp{command.group, command.name, command.help, command.examples});
    for (const CLI::Option* option : app.get_options()) {
      FlagHelp flag{{}, option->get_expected_min() > 0 ? option->get_type_name() : "", option->get_description()};
      for (const std::string& name : option->get_snames()) flag.names.push_back("-" + name);
      for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
      if (!flag.names.empty()) help.flags.push_back(std::move(flag));
    }
  }
  return described;
}

Exit run_completion(const Options& options) {
  print(completion_script(describe_commands(), options.file == "zsh"));
  return Exit::Done;
}

Exit run_man(const Options& /*options*/) {
  print(man_page(describe_commands()));
  return Exit::Done;
}

void note_default_preset(const Options& options) {
  if (!options.policy.empty() || !options.policies.empty() || options.fixed == Options().fixed) return;
  tell("note", "with no --policy, the preset " + std::string(reservation::kDefaultPreset) +
                   " sets every value that the flags do not; to set only yours, put them in a policy file");
}

Exit parse_and_run(int argc, const char* const* argv) {
  const bool is_plugin = argc > 0 && std::string_view(argv[0]).ends_with("kubectl-tare");
  CLI::App app("Compute and safely set what a Kubernetes node reserves for its daemons.",
               is_plugin ? "kubectl tare" : "tare");
  app.set_version_flag("--version", "tare " TARE_VERSION);
  app.require_subcommand(0, 1);
  Options options;
  const Command* chosen = nullptr;
  std::vector<GroupedCommand> commands = all_commands();
  // Declaring the other commands would take a tenth of a whole plan's time.
  const auto is_first_argument = [&](const Command& each) {
    return argc > 1 && std::string_view(argv[1]) == each.name;
  };
  if (std::any_of(commands.begin(), commands.end(), is_first_argument)) {
    std::erase_if(commands, std::not_fn(is_first_argument));
  } else {
    add_cluster(app, options);  // kubectl's users put these before the command
  }
  for (const GroupedCommand& command : commands) {
    CLI::App* sub =
        app.add_subcommand(command.name, command.help)->footer(std::string("Examples:\n") + command.examples);
    sub->group(command.group);
    // Declaring every command's flags would take longer than a whole plan does.
    sub->preparse_callback([&, sub](std::size_t) {
      chosen = &command;
      command.add_flags(*sub, options);
    });
  }
  app.footer(
      "Examples:\n  tare audit\n  tare recommend\n  tare plan --cpus 112 --memory 448Gi\n  tare apply --dry-run\n\n"
      "Exit status: 0 done; 1 failed; 2 bad usage or input; 3 refused as unsafe; 4 tried and rolled back.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<Exit>(app.exit(error));
    throw std::invalid_argument(std::string(error.what()) + "; see --help");
  }
  if (chosen != nullptr) {
    const Exit status = chosen->run(options);
    if (chosen->run != run_compare) note_default_preset(options);
    return status;
  }
  static_cast<void>(std::fputs(app.help().c_str(), stderr));
  return Exit::BadInput;
}

}  // namespace

Exit run(int argc, const char* const* argv) {
  try {
    const Exit status = parse_and_run(argc, argv);
    const bool lost_output = std::fflush(stdout) != 0 || std::ferror(stdout) != 0;
    if (lost_output && errno != EPIPE)
      throw std::system_error(errno, std::generic_category(), "cannot write the result");
    return status;
  } catch (const kubelet::Refusal& refusal) {
    tell("refused", refusal.what());
    return Exit::Refused;
  } catch (const std::invalid_argument& error) {
    tell("error", error.what());
    return Exit::BadInput;
  } catch (const std::exception& error) {
    tell("error", error.what());
    return Exit::Failed;
  }
}

}  // namespace tare::cli
