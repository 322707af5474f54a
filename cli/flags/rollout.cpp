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
  };
}

}  // namespace tare::cli
