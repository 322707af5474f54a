#include "cli/commands.h"
#include "cli/flags/shared.h"

namespace tare::cli {
namespace {

void add_recommend(CLI::App& app, Options& o) {
  add_text(app, "--min-history", o.recommend.min_history, "DURATION",
           "Recommend nothing from less history than this (default 7d)");
  app.add_option("--headroom-percent", o.recommend.headroom_percent, "Add this to the use (default 25)")
      ->check(CLI::Range(0, 400).description(""))
      ->type_name("N");
  add_text(app, "--max-pods", o.recommend.max_pods, "auto|N",
           "Lower maxPods to this; auto leaves room for twice the pods that were seen");
  add_text(app, "--exclude", o.recommend.exclude, "DAY[..DAY]",
           "Leave out the history of these days in UTC, such as 2026-03-01");
  add_text(app, "--from", o.audit.from, "FILE",
           "Read kubectl get nodes,nodereports,pods -A -o json, and no cluster; - is standard input");
  add_pools(app, o);
  add_prometheus(app, o);
  add_cluster(app, o);
  add_output(app, o, {"table", "json", "policy", "learned"});
}

}  // namespace

Command recommend_command() {
  return {"recommend", "Say what each pool should reserve, from what its daemons have used; changes nothing",
          "  tare recommend\n  tare recommend --prometheus auto\n"
          "  tare recommend --max-pods auto -o policy | kubectl apply -f -",
          add_recommend, run_recommend};
}

}  // namespace tare::cli
