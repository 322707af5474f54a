#include "cli/commands.h"
#include "cli/flags/shared.h"

namespace tare::cli {

std::vector<Command> rollout_commands() {
  return {
      {"recommend", "Say what each pool should reserve, from what its daemons have used; changes nothing",
       "  tare recommend\n  tare recommend --prometheus http://localhost:9090\n"
       "  tare recommend -o policy | kubectl apply -f -",
       [](CLI::App& app, Options& o) {
         add_text(app, "--min-history", o.recommend.min_history, "DURATION",
                  "Recommend nothing from less history than this (default 168h)");
         app.add_option("--headroom-percent", o.recommend.headroom_percent, "Add this to the use (default 25)")
             ->check(CLI::Range(0, 400).description(""))
             ->type_name("N");
         add_text(app, "--from", o.audit.from, "FILE",
                  "Read kubectl get nodes,nodereports,pods -A -o json, and no cluster; - is standard input");
         add_text(app, "-l,--selector", o.selector, "SELECTOR", "Only nodes with these labels");
         add_text(app, "--by", o.group_by, "policy|LABEL", "Make pools by this, and not by the platform's own label");
         add_prometheus(app, o);
         add_cluster(app, o);
         add_output(app, o, {"table", "json", "policy"});
       },
       run_recommend},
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
