#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>

#include "cli/commands.h"
#include "cli/manual.h"
#include "cli/terminal.h"
#include "kubelet/change/refusal.h"

namespace tare::cli {
namespace {

void add_output(CLI::App& app, Options& o, const std::vector<std::string>& formats) {
  app.add_option("-o,--output", o.output, "Output format")->check(CLI::IsMember(formats))->type_name("");
}

void add_text(CLI::App& app, const std::string& name, std::string& value, const std::string& type,
              const std::string& help) {
  // An empty value is an unset shell variable far more often than a wish for the default.
  const CLI::Validator not_empty([](const std::string& text) { return text.empty() ? "is empty" : ""; }, "");
  app.add_option(name, value, help)->type_name(type)->check(not_empty);
}

void add_values(CLI::App& app, Options& o) {
  add_text(app, "--policy", o.policy, "NAME|FILE",
           "A preset (default vke) or a ReservationPolicy file; - reads standard input");
  app.add_option("--max-pods", o.max_pods, "Plan for this many pods instead of the node's maxPods")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->type_name("N");
  app.add_option("--kube-reserved", o.fixed[0], "Fixed values, such as cpu=500m,memory=1Gi")->type_name("LIST");
  app.add_option("--system-reserved", o.fixed[1], "Fixed values, such as memory=5%,pid=1000")->type_name("LIST");
  app.add_option("--eviction-hard", o.fixed[2], "Thresholds, such as 'memory.available<500Mi'")->type_name("LIST");
}

void add_paths(CLI::App& app, Options& o) {
  add_text(app, "--host-root", o.host_root, "DIR", "Where the node's file system is mounted (default /)");
  add_text(app, "--kubelet-config", o.kubelet_config, "FILE", "The kubelet's main file, as the node sees it");
  add_text(app, "--kubelet-config-dir", o.kubelet_config_dir, "DIR",
           "The kubelet's drop-in folder, as the node sees it");
}

void add_machine(CLI::App& app, Options& o) {
  add_values(app, o);
  add_text(app, "--cpus", o.totals[0], "N", "Logical CPUs; with --memory, nothing is read from this machine");
  add_text(app, "--memory", o.totals[1], "SIZE", "Memory, such as 64Gi");
  add_text(app, "--pids", o.totals[2], "N", "PID capacity");
  add_text(app, "--storage", o.totals[3], "SIZE", "Ephemeral storage");
  add_text(app, "--hugepages", o.huge_pages, "SIZE", "All huge pages together");
  add_paths(app, o);
}

void add_cluster(CLI::App& app, Options& o, const std::string& otherwise = "KUBECONFIG, then ~/.kube/config") {
  add_text(app, "--kubeconfig", o.kubeconfig, "FILE", "Default: " + otherwise);
  add_text(app, "--context", o.context, "NAME", "The kubeconfig's context to use");
}

void add_node(CLI::App& app, Options& o) {
  add_paths(app, o);
  add_cluster(app, o, "the kubelet's own");
  add_text(app, "--node-name", o.node_name, "NAME", "Default: the kubelet's --hostname-override, then the host name");
  add_output(app, o, {"table", "json"});
}

void add_change(CLI::App& app, Options& o) {
  add_node(app, o);
  app.add_flag("--dry-run", o.dry_run, "Print the diff and change nothing");
  app.add_flag("--no-restart", o.no_restart, "End after the write");
  app.add_flag("--force", o.force, "Skip the check that the pods still fit; never any other check");
  add_text(app, "--timeout", o.timeout, "TIME", "Roll back what is not verified by then (default 120s)");
  add_text(app, "--settle", o.settle, "TIME", "How long the new kubelet must stay up (default 10s)");
}

struct Command {
  const char* name;
  const char* help;
  const char* examples;
  void (*add_flags)(CLI::App&, Options&);
  Exit (*run)(const Options&);
};

Exit run_completion(const Options& options);
Exit run_man(const Options& options);

const std::array<Command, 11> kCommands{{
    {"plan", "Show what a policy reserves on this machine, or on one that flags describe",
     "  tare plan\n  tare plan --policy gke --cpus 16 --memory 64Gi --explain\n  tare plan -o flags",
     [](CLI::App& app, Options& o) {
       add_machine(app, o);
       app.add_flag("--explain", o.explain, "Show each tier's share");
       add_output(app, o, {"table", "json", "kubelet", "flags", "karpenter"});
     },
     run_plan},
    {"compare", "Show every preset side by side for one machine", "  tare compare --cpus 8 --memory 32Gi --max-pods 58",
     [](CLI::App& app, Options& o) {
       add_machine(app, o);
       add_output(app, o, {"table", "json"});
     },
     run_compare},
    {"policies", "List the presets, or print one as a policy file", "  tare policies\n  tare policies gke > mine.yaml",
     [](CLI::App& app, Options& o) {
       app.add_option("name", o.names, "A preset")->expected(0, 1)->type_name("");
       add_output(app, o, {"table", "json"});
     },
     run_policies},
    {"status", "Show what is in force on this node, what sets it, and how it differs from the plan",
     "  tare status\n  tare status --policy eks -o json",
     [](CLI::App& app, Options& o) {
       add_values(app, o);
       add_node(app, o);
     },
     run_status},
    {"apply", "Change this node: write, restart the kubelet, verify, and roll back on failure",
     "  tare apply --dry-run\n  tare apply --policy workers.yaml",
     [](CLI::App& app, Options& o) {
       add_values(app, o);
       add_change(app, o);
       app.add_flag("--hook", o.hook, "Run before a start of the kubelet: keep what others applied or rolled back")
           ->needs("--no-restart");
     },
     run_apply},
    {"rollback", "Undo the last change of this node", "  tare rollback\n  tare rollback --original",
     [](CLI::App& app, Options& o) {
       app.add_flag("--original", o.original, "Undo all of Tare's changes, and remove its guard");
       add_change(app, o);
     },
     run_rollback},
    {"size", "Plan a WorkloadSizing offline",
     "  tare size -f vald.yaml\n  kubectl get nodes -o json | tare size -f vald.yaml --nodes - -o helm-values",
     [](CLI::App& app, Options& o) {
       app.add_option("-f,--file", o.file, "A WorkloadSizing")->required()->type_name("FILE");
       add_text(app, "--nodes", o.nodes_file, "FILE", "The output of kubectl get nodes -o json");
       add_output(app, o, {"table", "json", "helm-values"});
     },
     run_size},
    {"top", "Show the fleet's reservations against their use, or what a policy would do to it",
     "  tare top --policy vke\n  tare top --by policy --sort short",
     [](CLI::App& app, Options& o) {
       add_values(app, o);
       add_text(app, "-l,--selector", o.selector, "SELECTOR", "Only nodes with these labels");
       add_text(app, "--by", o.group_by, "policy|LABEL", "Add totals by policy, or by a node label");
       app.add_option("--sort", o.sort, "By this figure for memory")
           ->check(CLI::IsMember({"name", "reserved", "used", "unused", "short", "allocatable", "change"}))
           ->type_name("");
       add_cluster(app, o);
       add_output(app, o, {"table", "json"});
     },
     run_top},
    {"approve", "Let existing nodes take their policy, or a failed one try again",
     "  tare approve node-1 node-2\n  tare approve -l pool=workers",
     [](CLI::App& app, Options& o) {
       app.add_option("nodes", o.names, "Nodes by name")->type_name("");
       add_text(app, "-l,--selector", o.selector, "SELECTOR", "Nodes by label");
       add_cluster(app, o);
     },
     run_approve},
    {"completion", "Print a completion script", "  source <(tare completion bash)",
     [](CLI::App& app, Options& o) {
       app.add_option("shell", o.file)->required()->check(CLI::IsMember({"bash", "zsh"}));
     },
     run_completion},
    {"man", "Print the man page", "  tare man | man -l -", [](CLI::App&, Options&) {}, run_man},
}};

std::vector<CommandHelp> describe_commands() {
  std::vector<CommandHelp> described;
  for (const Command& command : kCommands) {
    CLI::App app;
    Options unused;
    command.add_flags(app, unused);
    CommandHelp& help = described.emplace_back(CommandHelp{command.name, command.help, command.examples});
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

Exit parse_and_run(int argc, const char* const* argv) {
  const bool is_plugin = argc > 0 && std::string_view(argv[0]).ends_with("kubectl-tare");
  CLI::App app("Compute and safely set what a Kubernetes node reserves for its daemons.",
               is_plugin ? "kubectl tare" : "tare");
  app.set_version_flag("--version", "tare " TARE_VERSION);
  app.require_subcommand(0, 1);
  Options options;
  const Command* chosen = nullptr;
  // kubectl's users put these before the command.
  add_cluster(app, options);
  for (const Command& command : kCommands) {
    CLI::App* sub =
        app.add_subcommand(command.name, command.help)->footer(std::string("Examples:\n") + command.examples);
    // Declaring every command's flags would take longer than a whole plan does.
    sub->preparse_callback([&, sub](std::size_t) {
      chosen = &command;
      command.add_flags(*sub, options);
    });
  }
  app.footer(
      "Examples:\n  tare top --policy vke\n  tare plan --cpus 112 --memory 448Gi\n  tare apply --dry-run\n\n"
      "Exit status: 0 done; 1 failed; 2 bad usage or input; 3 refused as unsafe; 4 tried and rolled back.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<Exit>(app.exit(error));
    throw std::invalid_argument(std::string(error.what()) + "; see --help");
  }
  if (chosen != nullptr) return chosen->run(options);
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
