#include <fmt/format.h>

#include "api/report.h"
#include "api/resource.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "k8s/client/client.h"
#include "k8s/client/events.h"

namespace tare::cli {

Exit run_approve(const Options& options) {
  if (options.names.empty() == options.selector.empty())
    throw std::invalid_argument("give either node names or -l SELECTOR");
  k8s::Client client(k8s::find_config(options.kubeconfig, options.context), {});
  std::vector<std::string> names = options.names;
  if (names.empty()) {
    client.list(k8s::with_query("/api/v1/nodes", "labelSelector", options.selector), [&](const Json& node) {
      names.push_back(document::text_at(node, {"metadata", "name"}));
    });
    if (names.empty()) throw std::invalid_argument(fmt::format("no node matches {:?}", options.selector));
  }

  // All are looked up first, so that a misspelt name approves nothing.
  std::vector<std::pair<std::string, api::ReportSpec>> approvals;
  for (const std::string& name : names) {
    const auto report =
        k8s::is_object_name(name) ? client.get(fmt::format("{}/{}", api::kReportsPath, name)) : std::nullopt;
    const api::ReportSpec spec = report ? api::read_spec(*report) : api::ReportSpec();
    const std::string problem =
        fmt::format("{} {:?}", report ? "no policy selects the node" : "there is no NodeReport for", name);
    if (spec.policy) {
      approvals.emplace_back(name, spec);
    } else if (options.selector.empty()) {
      throw std::invalid_argument(problem + "; see `kubectl get nodereports`");
    } else {
      tell("warning", problem);
    }
  }
  if (approvals.empty()) throw std::invalid_argument("no policy selects any of those nodes");

  const std::string nonce = k8s::format_micro_time(std::chrono::system_clock::now());
  for (const auto& [name, spec] : approvals) {
    const Json annotations{{api::kApprovalAnnotation, api::write_approval(spec, nonce)}};
    client.patch(fmt::format("{}/{}", api::kReportsPath, name), k8s::Client::Patch::Merge,
                 {{"metadata", {{"annotations", annotations}}}});
    print(fmt::format("{} approved for {}, revision {}\n", name, spec.policy->name, spec.policy->revision));
  }
  return Exit::Done;
}

}  // namespace tare::cli
