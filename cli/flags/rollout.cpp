#include "cli/commands.h"
#include "cli/flags/shared.h"

namespace tare::cli {

std::vector<Command> rollout_commands() {
  return {
      {"approve", "Let existing nodes take their policy, or a failed one try again",
       "  tare approve node-1 node-2\n  tare approve -l pool=workers",
       [](CLI::App& app, Options& o) {
         app.add_option("nodes", o.names, "Nodes by name")->type_name("");
         add_text(app, "-l,--selector", o.selector, "SELECTOR", "Nodes by label");
         add_cluster(app, o);
       },
       run_approve},
      {"rollout", "Show a policy's rollout in one line, or pause or resume it",
       "  tare rollout status\n  tare rollout status workers --watch\n  tare rollout pause workers",
       [](CLI::App& app, Options& o) {
         app.add_option("action", o.file, "status, pause or resume")
             ->required()
             ->check(CLI::IsMember({"status", "pause", "resume"}).description(""))
             ->type_name("");
         app.add_option("policies", o.names, "Policies by name; status takes all by default")->type_name("");
         app.add_flag("-w,--watch", o.watch, "With status: print each change until the rollout is complete or halted");
         add_cluster(app, o);
       },
       run_rollout},
  };
}

}  // namespace tare::cli
