#include "fleet/prometheus/notes.h"

#include <fmt/format.h>

#include "document/phrases.h"
#include "fleet/inventory.h"

namespace tare::fleet::prometheus {
namespace {

constexpr std::string_view kHowSeriesAreMatched =
    "A series is matched to its node by the label node, kubernetes_io_hostname or instance, which must hold the node's "
    "name, host name or InternalIP.";

std::string_view series_of(Method method) {
  return std::array{"Tare's own series", "cAdvisor's root and pods' cgroups", "node_exporter and cAdvisor's pods"}.at(
      static_cast<std::size_t>(method));
}

void add_limits(Method method, const QueryPlan& plan, std::set<std::string>& notes) {
  if (!plan.has(Term::RunningPods) && !plan.has(Term::CountedPods)) {
    notes.insert("Prometheus has no kubelet_running_pods, so the nodes count as having run no pods.");
  }
  if (method == Method::Agent) return;
  if (!plan.has(Term::PodsKernel)) {
    notes.insert(
        "Memory may read low by the pods' kernel memory, because Prometheus lacks one of container_memory_rss, "
        "container_memory_cache and container_memory_usage_bytes.");
  }
  if (!plan.has(Term::NodeWorkingSet)) {
    notes.insert(
        "Memory leaves out the daemons' files, because Prometheus lacks one of node_memory_Cached_bytes, "
        "node_memory_Buffers_bytes and node_memory_Inactive_file_bytes.");
  } else if (!plan.has(Term::PodsActiveFiles)) {
    notes.insert(
        "Memory counts the files that the daemons have read lately, and not their programs, because Prometheus lacks "
        "container_memory_total_active_file_bytes or node_memory_Active_file_bytes.");
  }
  if (!plan.has(Term::MachineMemory)) {
    notes.insert(
        "Memory leaves out the pages that the kernel keeps free, because Prometheus lacks node_memory_MemTotal_bytes.");
  }
  if (!plan.has(Term::Unreclaimable)) {
    notes.insert(
        "The kernel's memory outside pods is taken as 1Mi a pod, because node_exporter's figures are missing.");
  }
  if (plan.adds_up_containers) {
    notes.insert("Pod sandboxes count as daemons, because Prometheus has series only for containers.");
  }
  if (!plan.has(Term::NodeCpu) || !plan.has(Term::PodsCpu)) {
    const bool lacks_machine = method == Method::NodeExporter && !plan.has(Term::NodeCpu);
    notes.insert(fmt::format("CPU is not measured, because Prometheus lacks {}.",
                             lacks_machine ? "node_cpu_seconds_total" : "container_cpu_usage_seconds_total"));
  }
}

}  // namespace

std::string describe_missing_series(const std::string& store, const Survey& survey, const Plans& plans) {
  const auto has = [&](Exporter exporter) { return survey.targets.contains(exporter); };
  if (survey.targets.empty()) {
    return fmt::format(
        "{} has no series of these nodes: no container_memory_working_set_bytes from the kubelets' /metrics/cadvisor, "
        "no node_memory_AnonPages_bytes from node_exporter, and no tare_node_daemons_memory_bytes from Tare's agent. "
        "{}",
        store, kHowSeriesAreMatched);
  }
  std::vector<std::string_view> lacking;
  if (!has(Exporter::NodeExporter)) {
    lacking.emplace_back("node_exporter's node_memory_AnonPages_bytes");
  } else if (!plans.at(Method::NodeExporter).has(Term::NodeWorkingSet)) {
    lacking.emplace_back("node_exporter's node_memory_{Cached,Buffers,Inactive_file}_bytes");
  }
  if (!plans.at(Method::NodeExporter).has(Term::PodsWorkingSet)) {
    lacking.emplace_back("the pods' container_memory_working_set_bytes, from the kubelets' /metrics/cadvisor");
  }
  if (lacking.empty()) {
    return fmt::format("{} has node_exporter's series and cAdvisor's, but not both for any one node. {}", store,
                       kHowSeriesAreMatched);
  }
  return fmt::format(
      R"({} lacks {} for these nodes. container_memory_working_set_bytes with {}id="/kubepods.slice" or "/kubepods" )"
      "would do as well: kube-prometheus-stack drops such series in kubelet.serviceMonitor.cAdvisorMetricRelabelings, "
      "and victoria-metrics-k8s-stack drops the label in kubelet.vmScrape. So would the series of Tare's agent. {}",
      store, fmt::join(lacking, " and "), has(Exporter::Cgroups) ? "" : R"(id="/" and with )", kHowSeriesAreMatched);
}

std::vector<std::string> describe_methods(const std::string& store, const Plans& plans,
                                          const std::map<Method, std::size_t>& nodes) {
  std::vector<std::string> read;
  std::set<std::string> limits;
  for (const auto& [method, count] : nodes) {
    read.push_back(fmt::format("{} for {}", series_of(method), count_of(count, "node")));
    add_limits(method, plans.at(method), limits);
  }
  std::vector<std::string> notes{fmt::format("Read from {}: {}.", store, fmt::join(read, "; "))};
  notes.insert(notes.end(), limits.begin(), limits.end());
  return notes;
}

std::string describe_unmeasured(const std::vector<std::string>& nodes) {
  return fmt::format("Prometheus has no usable figure for {}: {}. {}", count_of(nodes.size(), "node"), first_few(nodes),
                     kHowSeriesAreMatched);
}

}  // namespace tare::fleet::prometheus
