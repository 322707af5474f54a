#include "fleet/prometheus/queries.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tare::fleet::prometheus {
namespace {

// Under each driver, and under kind.
constexpr std::string_view kPodsCgroup =
    R"(id=~"/kubepods|/kubepods\\.slice|/kubelet/kubepods|/kubelet\\.slice/kubelet-kubepods\\.slice")";
constexpr std::string_view kRootCgroup = R"(id="/")";
constexpr std::string_view kServiceCgroups =
    R"(id=~"/[^/]+\\.slice/(kubelet|containerd|crio|k3s|k3s-agent)\\.service")";
constexpr std::string_view kPodCgroups = R"(container="",image="")";
constexpr std::string_view kContainerCgroups = R"(container!="",container!="POD")";
// It costs an index a look at every pod's name, so a query has it once.
constexpr std::string_view kOfAPod = R"(,pod!="")";

constexpr std::string_view kWorkingSet = "container_memory_working_set_bytes";
constexpr std::string_view kAnonymous = "container_memory_rss";
constexpr std::string_view kActiveFiles = "container_memory_total_active_file_bytes";
constexpr std::string_view kMapped = "container_memory_mapped_file";
constexpr std::string_view kCpuTime = "container_cpu_usage_seconds_total";

std::string metric(std::string_view name, std::string_view matchers = "") {
  return fmt::format("{}{{{}{}$nodes}}", name, matchers, matchers.empty() ? "" : ",");
}

std::string meminfo(std::string_view key) { return metric(fmt::format("node_memory_{}_bytes", key)); }

// The largest, because two jobs may scrape one exporter.
std::string for_each_node(const std::string& series) { return fmt::format("max by ($label) ({})", series); }

std::string sum_of_each(std::string_view parts, const std::string& series) {
  return fmt::format("sum by ($label) (max by ($label,{}) ({}))", parts, series);
}

std::string latest(std::string_view name, std::string_view matchers) { return metric(name, matchers); }

// Also after the store has marked the series as ended.
std::string last_seen(std::string_view name, std::string_view matchers) {
  return fmt::format("last_over_time({}[5m])", metric(name, matchers));
}

// A cgroup's memory is anonymous, files or the kernel's. There are two ways to the last, as stores drop different
// series.
std::array<std::string, 2> kernel_memory(std::string_view cgroups, std::string_view also_of_first = "",
                                         decltype(&latest) read = latest) {
  const std::string rest = fmt::format("{} - {}", read(kAnonymous, fmt::format("{}{}", cgroups, also_of_first)),
                                       read("container_memory_cache", cgroups));
  return {fmt::format("{} - {}", read("container_memory_usage_bytes", cgroups), rest),
          fmt::format("{} + {} - {}", read(kWorkingSet, cgroups),
                      read("container_memory_total_inactive_file_bytes", cgroups), rest)};
}

class Planner {
 public:
  Planner(const Grid& grid, const Probe& probe) : grid_(grid), probe_(probe) {}

  void add_agent() {
    const auto peak = [&](std::string_view name) { return peak_within(grid_.steps.step, metric(name)); };
    const auto add_daemons = [&](Term term, std::string_view name, const std::string& series) {
      add(term, Exporter::Agent, for_each_node(series), metric(name));
    };
    const auto add_services = [&](Term term, std::string_view name, const std::string& series) {
      add(term, Exporter::Agent, sum_of_each("daemon", series), metric(name));
    };
    for (const auto& [term, name] : {std::pair{Term::DaemonsMemory, "tare_node_daemons_memory_bytes"},
                                     {Term::DaemonsPids, "tare_node_daemons_pids"}}) {
      add_daemons(term, name, peak(name));
    }
    for (const auto& [term, name] :
         {std::pair{Term::KubeMemory, "tare_node_service_memory_bytes"}, {Term::KubePids, "tare_node_service_pids"}}) {
      add_services(term, name, peak(name));
    }
    constexpr std::string_view kDaemons = "tare_node_daemons_cpu_seconds_total";
    constexpr std::string_view kServices = "tare_node_service_cpu_seconds_total";
    add_daemons(Term::DaemonsCpu, kDaemons, millicores(metric(kDaemons)));
    add_services(Term::KubeCpu, kServices, millicores(metric(kServices)));
  }

  void add_cgroups() {
    const auto add_one = [&](Term term, const std::string& series) {
      add(term, Exporter::Cgroups, for_each_node(series), series);
    };
    add_one(Term::NodeWorkingSet, metric(kWorkingSet, kRootCgroup));
    add_one(Term::PodsWorkingSet, metric(kWorkingSet, kPodsCgroup));
    if (!plan.gives_memory()) return;
    add_one(Term::NodeActiveFiles, metric(kActiveFiles, kRootCgroup));
    if (plan.has(Term::NodeActiveFiles)) add_one(Term::PodsActiveFiles, metric(kActiveFiles, kPodsCgroup));
    add_one(Term::NodeMapped, metric(kMapped, kRootCgroup));
    add_one(Term::PodsMapped, metric(kMapped, kPodsCgroup));
    add_one(Term::MachineMemory, metric("machine_memory_bytes"));
    for (const std::string& series : kernel_memory(kRootCgroup)) add_one(Term::NodeKernel, series);
    for (const std::string& series : kernel_memory(kPodsCgroup)) add_one(Term::PodsKernel, series);
    if (!plan.has(Term::PodsKernel)) {
      add_one(Term::NodeAnonymous, metric(kAnonymous, kRootCgroup));
      add_one(Term::PodsAnonymous, metric(kAnonymous, kPodsCgroup));
    }
    for (const auto& [term, cgroup] : {std::pair{Term::NodeCpu, kRootCgroup}, {Term::PodsCpu, kPodsCgroup}}) {
      const std::string counter = metric(kCpuTime, cgroup);
      add(term, Exporter::Cgroups, for_each_node(millicores(counter)), counter);
    }
    const std::string memory = metric(kWorkingSet, kServiceCgroups);
    const std::string counter = metric(kCpuTime, kServiceCgroups);
    add(Term::KubeMemory, Exporter::Cgroups, sum_of_each("id", peak_within(grid_.steps.step, memory)), memory);
    add(Term::KubeCpu, Exporter::Cgroups, sum_of_each("id", millicores(counter)), counter);
  }

  void add_node_exporter() {
    // A working set as a cgroup's is defined, less the kernel's memory. Cached includes tmpfs.
    add_of_machine(Term::NodeWorkingSet, fmt::format("{} + {} + {} - {}", meminfo("AnonPages"), meminfo("Cached"),
                                                     meminfo("Buffers"), meminfo("Inactive_file")));
    add_of_machine(Term::NodeActiveFiles, meminfo("Active_file"));
    add_of_machine(Term::NodeMapped, meminfo("Mapped"));
    add_pods(kPodCgroups, "namespace,pod");
    if (!plan.has(Term::PodsWorkingSet)) {
      add_pods(kContainerCgroups, "namespace,pod,container");
      plan.adds_up_containers = true;
    }
    const std::string busy = metric("node_cpu_seconds_total", R"(mode=~"user|nice|system|irq|softirq")");
    add(Term::NodeCpu, Exporter::NodeExporter, sum_of_each("cpu,mode", millicores(busy)), busy);
  }

  void add_machines_kernel() {
    const std::string most =
        fmt::format("{} + {} + {}", meminfo("SUnreclaim"), meminfo("KernelStack"), meminfo("PageTables"));
    add_of_machine(Term::Unreclaimable, fmt::format("{} + {}", most, meminfo("Percpu")));
    add_of_machine(Term::Unreclaimable, most);
    if (plan.has(Term::PodsKernel)) add_of_machine(Term::Reclaimable, meminfo("SReclaimable"));
    add_of_machine(Term::MachineMemory, meminfo("MemTotal"));
  }

  void add_pod_counts() {
    const std::string running = metric("kubelet_running_pods");
    add(Term::RunningPods, Exporter::Kubelet, for_each_node(peak_within(grid_.steps.step, running)), running);
    const std::string pods = metric(kWorkingSet, kOfAPod.substr(1));
    add(Term::CountedPods, Exporter::Pods,
        fmt::format("count by ($label) (count by ($label,namespace,pod) ({}))", pods), pods);
  }

  QueryPlan plan;

 private:
  // The first that has a result stays.
  void add(Term term, Exporter exporter, std::string query, const std::string& needed) {
    if (plan.has(term) || !probe_({exporter, fmt::format("count({})", needed)})) return;
    plan.queries[term] = {exporter, std::move(query)};
  }

  void add_of_machine(Term term, const std::string& series) {
    add(term, Exporter::NodeExporter, for_each_node(series), series);
  }

  // cAdvisor looks at a pod every 10 to 20 s, so its series miss the start of each pod's memory, which would count as
  // the daemons'. The last sample makes up for that, by counting as long as any other and a little longer.
  // Absent if the samples are minutes apart, or the store cannot look ahead.
  [[nodiscard]] std::optional<Seconds> time_after_last_sample(const std::string& pods) const {
    using std::chrono::minutes;
    constexpr Seconds kLeastHousekeepingInterval{10};
    const auto window = std::clamp<Seconds>((grid_.steps.to - grid_.steps.from) / 2, minutes(1), minutes(5));
    const auto samples =
        probe_({Exporter::Pods, fmt::format("max(count_over_time({}[{}s] offset -1s))", pods, window.count())});
    if (!samples || *samples < 2) return std::nullopt;
    return std::max<Seconds>(window / std::llround(*samples), kLeastHousekeepingInterval) +
           kLeastHousekeepingInterval / 2;
  }

  void add_pods(std::string_view cgroups, std::string_view parts) {
    const std::string of_pods = fmt::format("{}{}", cgroups, kOfAPod);
    const auto extra_time = time_after_last_sample(metric(kWorkingSet, of_pods));
    const auto read = extra_time ? last_seen : latest;
    // A pod that still runs has a later sample, however seldom it was scraped.
    const std::string still_counts = extra_time ? fmt::format(" and count_over_time({}[5m{}s] offset -5m)",
                                                              metric(kWorkingSet, cgroups), extra_time->count())
                                                : "";
    const auto add_sum = [&](Term term, const std::string& series) {
      add(term, Exporter::Pods, sum_of_each(parts, series + still_counts), series);
    };
    add_sum(Term::PodsWorkingSet, read(kWorkingSet, of_pods));
    if (!plan.has(Term::PodsWorkingSet)) return;
    if (plan.has(Term::NodeWorkingSet) && plan.has(Term::NodeActiveFiles))
      add_sum(Term::PodsActiveFiles, read(kActiveFiles, of_pods));
    const std::string mapped = metric(kMapped, of_pods);
    if (plan.has(Term::NodeMapped)) add(Term::PodsMapped, Exporter::Pods, sum_of_each(parts, mapped), mapped);
    for (const std::string& series : kernel_memory(cgroups, kOfAPod, read)) add_sum(Term::PodsKernel, series);
    if (!plan.has(Term::PodsKernel) || !plan.has(Term::NodeWorkingSet)) {
      add_of_machine(Term::NodeAnonymous, meminfo("AnonPages"));
      add_sum(Term::PodsAnonymous, read(kAnonymous, of_pods));
    }
    const std::string counter = metric(kCpuTime, of_pods);
    add(Term::PodsCpu, Exporter::Pods, sum_of_each(parts, millicores_from_birth(counter)), counter);
  }

  static std::string peak_within(Seconds length, const std::string& series) {
    return fmt::format("max_over_time({0}[{1}s]) or {0}", series, length.count());
  }

  // Not `rate`, by which VictoriaMetrics counts a short-lived pod as if it had run all the time.
  [[nodiscard]] std::string millicores(const std::string& counter) const {
    return fmt::format("increase({0}[{1}s]) * (1000 / {1})", counter, grid_.cpu_window().count());
  }

  // `increase` misses what a pod spends before its first sample, which would count as the daemons'.
  [[nodiscard]] std::string millicores_from_birth(const std::string& counter) const {
    const Seconds before = std::max<Seconds>(grid_.cpu_window(), std::chrono::minutes(5));
    return fmt::format("(last_over_time({0}[{1}s]) unless last_over_time({0}[{2}s] offset {1}s)) * (1000 / {1}) or {3}",
                       counter, grid_.cpu_window().count(), before.count(), millicores(counter));
  }

  const Grid& grid_;
  const Probe& probe_;
};

bool can_serve(Method method, const Survey& survey, const std::string& node, Time at) {
  switch (method) {
    case Method::Agent:
      return survey.saw(Exporter::Agent, node, at);
    case Method::Cgroups:
      return survey.saw(Exporter::Cgroups, node, at);
    case Method::NodeExporter:
      break;
  }
  return survey.saw(Exporter::NodeExporter, node, at) && !survey.targets_of(Exporter::Pods, node).empty();
}

}  // namespace

Grid::Grid(Seconds length, Time to) {
  constexpr std::int64_t kPoints = 2016;
  const Seconds step = kPointsPerStep * std::max((length + Seconds(kPoints - 1)) / kPoints, Seconds(5));
  steps = {to - (length + step - Seconds(1)) / step * step, to, step};
}

Range Grid::points_of(const Range& some_steps) {
  const Seconds apart = some_steps.step / kPointsPerStep;
  return {some_steps.from - some_steps.step + apart, some_steps.to, apart};
}

// It must hold two scrapes, and must fit into a short history.
Seconds Grid::cpu_window() const {
  using std::chrono::minutes;
  return std::max(steps.step, std::clamp<Seconds>((steps.to - steps.from) / 3, minutes(1), minutes(5)));
}

bool QueryPlan::gives_memory() const {
  return has(Term::DaemonsMemory) || (has(Term::NodeWorkingSet) && has(Term::PodsWorkingSet)) ||
         (has(Term::NodeAnonymous) && has(Term::PodsAnonymous));
}

QueryPlan plan_for(Method method, const Grid& grid, const Probe& probe) {
  Planner planner(grid, probe);
  switch (method) {
    case Method::Agent:
      planner.add_agent();
      break;
    case Method::Cgroups:
      planner.add_cgroups();
      break;
    case Method::NodeExporter:
      planner.add_node_exporter();
      break;
  }
  if (!planner.plan.gives_memory()) return std::move(planner.plan);
  if (method != Method::Agent) planner.add_machines_kernel();
  planner.add_pod_counts();
  return std::move(planner.plan);
}

bool is_needed(Method method, const Plans& plans, const Survey& survey, const std::string& node, const Range& stretch) {
  if (!plans.at(method).gives_memory()) return false;
  const Range& surveyed = survey.range;
  for (Time at = surveyed.from; at <= surveyed.to; at += surveyed.step) {
    if (at + surveyed.step <= stretch.from || at - surveyed.step >= stretch.to) continue;
    const auto* best = std::find_if(kMethods.begin(), kMethods.end(), [&](Method each) {
      return can_serve(each, survey, node, at) && plans.at(each).gives_memory();
    });
    if (best != kMethods.end() && *best == method) return true;
  }
  return false;
}

}  // namespace tare::fleet::prometheus
