#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "audit/promql.h"
#include "audit/usage.h"
#include "cli/audit/sources.h"
#include "cli/fleet.h"
#include "cli/terminal.h"

namespace tare::cli {
namespace {

std::size_t unmeasured(const std::vector<audit::Node>& nodes) {
  return std::count_if(nodes.begin(), nodes.end(), [](const audit::Node& node) { return !node.usage; });
}

}  // namespace

void measure_by_prometheus(Prometheus& prometheus, Seconds window, std::vector<audit::Node>& nodes, Notes& notes) {
  if (unmeasured(nodes) == 0) return;
  Progress progress;
  progress.show("asking Prometheus");
  const audit::Window history{window};
  const audit::SeriesMatcher matcher(nodes);
  std::map<std::string, Resources> peaks;
  bool has_series = false;
  for (const Resource r : audit::kShown) {
    const std::string use = audit::daemons_query(r, history);
    // The last step of the history may be minutes old, and a new node has none.
    for (const std::string& query : {history.over("max_over_time", use), use}) {
      const auto result = prometheus.query(query);
      has_series = has_series || !result.empty();
      for (const auto& [node, value] : matcher.values(result))
        peaks[node][r] = std::max(peaks[node][r], std::optional(value));
    }
  }
  auto points = matcher.values(
      prometheus.query(history.over("count_over_time", audit::daemons_query(Resource::Memory, history))));
  for (audit::Node& node : nodes) {
    const Seconds span = history.step() * std::clamp<std::int64_t>(points[node.name] - 1, 0, window / history.step());
    if (!node.usage) node.usage = audit::usage_from(audit::Source::Prometheus, peaks[node.name], span);
  }
  if (!has_series) {
    notes.push_back(explain_missing_series(prometheus));
  } else if (const std::size_t missing = unmeasured(nodes)) {
    notes.push_back(
        fmt::format("Prometheus has no usable figure for {}; a series is matched to its node by the label "
                    "node, kubernetes_io_hostname or instance.",
                    audit::count_of(missing, "node")));
  }
}

void measure_by_kubelets(k8s::Client& client, std::vector<audit::Node>& nodes, Notes& notes) {
  constexpr int kAtOnce = 8;
  Progress progress;
  std::mutex mutex;
  std::string complaint;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < nodes.size(); i = next++) {
      if (nodes[i].usage) continue;
      try {
        const auto summary = client.get(
            fmt::format("/api/v1/nodes/{}/proxy/stats/summary?only_cpu_and_memory=true", k8s::escape(nodes[i].name)));
        if (summary) nodes[i].usage = audit::read_stats_summary(*summary);
        const std::lock_guard lock(mutex);
        progress.show(fmt::format("asked {} of {} kubelets", i + 1, nodes.size()));
      } catch (const k8s::ApiError& error) {
        if (error.status() == k8s::ApiError::kForbidden) next = nodes.size();
        const std::lock_guard lock(mutex);
        complaint = fmt::format(" ({})", error.what());
      }
    }
  };
  {
    std::array<std::jthread, kAtOnce> workers;
    for (std::jthread& worker : workers) worker = std::jthread(work);
  }
  if (const std::size_t missing = unmeasured(nodes)) {
    notes.push_back(
        fmt::format("The kubelet gave no usable statistics on {}{}.", audit::count_of(missing, "node"), complaint));
  }
}

void measure_by_metrics_api(k8s::Client& client, std::vector<audit::Node>& nodes, Notes& notes) {
  const std::size_t before = unmeasured(nodes);
  if (before == 0) return;
  Progress progress;
  progress.show("asking metrics.k8s.io");
  audit::MetricsApiUsage usage(nodes);
  try {
    Listing listing =
        try_list(client, "/apis/metrics.k8s.io/v1beta1/nodes", [&](const Json& each) { usage.add_node(each); });
    if (listing == Listing::Done) {
      listing = try_list(client, "/apis/metrics.k8s.io/v1beta1/pods", [&](const Json& each) { usage.add_pod(each); });
    }
    if (listing != Listing::Done) {
      notes.push_back(fmt::format(
          "{} would add the daemons' use at one instant.",
          listing == Listing::Absent ? "metrics-server" : "The right to list nodes and pods of metrics.k8s.io"));
      return;
    }
  } catch (const k8s::ApiError& error) {
    notes.push_back(fmt::format("metrics.k8s.io did not answer ({}).", error.what()));
    return;
  }
  usage.finish();
  if (unmeasured(nodes) == before) return;
  notes.emplace_back(
      "A figure from metrics.k8s.io is the node's use less its containers', so it counts pod sandboxes, and "
      "any pod that has no metrics, as daemons.");
}

}  // namespace tare::cli
