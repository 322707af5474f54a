#include "agent/exposition.h"

#include <fmt/format.h>

#include "telemetry/metrics.h"

namespace tare::agent {
namespace {

using telemetry::Scrape;

double real(std::int64_t value) { return static_cast<double>(value); }
double real(std::chrono::microseconds time) { return std::chrono::duration<double>(time).count(); }

void add_each(Scrape& scrape, std::string_view family, std::string_view help, const Resources& amounts,
              const Scrape::Labels& labels = {}) {
  for (const Resource r : kResources) {
    if (!amounts[r]) continue;
    scrape.add(fmt::format("tare_node_{}_{}", family, names_of(r).metric), help,
               real(amounts.of(r)) / (r == Resource::Cpu ? 1000 : 1), labels);
  }
}

void add_reserved(Scrape& scrape, std::string_view family, std::string_view help,
                  const reservation::Accounts& accounts) {
  Resources huge_pages;
  huge_pages[Resource::Memory] = accounts.huge_pages.value;
  add_each(scrape, family, help, accounts.kube, {{"by", "kube"}});
  add_each(scrape, family, help, accounts.system, {{"by", "system"}});
  add_each(scrape, family, help, accounts.eviction, {{"by", "eviction"}});
  add_each(scrape, family, help, huge_pages, {{"by", "hugepages"}});
}

void add_state(Scrape& scrape, const NodeView& view) {
  scrape.add("tare_node_info", "The node's policy, and the reason for its state.", 1,
             {{"policy", view.policy}, {"revision", view.report.observed}, {"reason", view.state.reason}});
  for (std::size_t i = 0; i + 1 < kNamesOf<rollout::State>.size(); ++i) {
    scrape.add("tare_node_state", "1 for the node's state against its policy.",
               static_cast<std::size_t>(view.state.state) == i ? 1 : 0,
               {{"state", std::string(kNamesOf<rollout::State>[i])}});
  }
  scrape.add("tare_node_observing", "1 if the agent only observes, and so shows Blocked with nothing wrong.",
             view.report.observing ? 1 : 0);
  scrape.add("tare_node_whole_checks_total", "Checks that read the kubelet's files.", real(view.whole_checks));
  if (view.restart) {
    scrape.add("tare_node_restart_safe", "1 if the node and its pods would survive a restart of the kubelet.",
               view.restart->safe ? 1 : 0);
  }
  if (const auto& current = view.current) {
    add_each(scrape, "capacity", "The node's total.", current->capacity);
    add_each(scrape, "allocatable", "What the kubelet offers to pods.", current->allocatable);
    add_reserved(scrape, "reserved", "What is held back from pods.", *current);
  }
  if (view.planned) add_reserved(scrape, "planned_reserved", "What the policy would hold back.", *view.planned);
}

void add_usage(Scrape& scrape, const std::string& family, const std::string& whose, const host::Usage& usage,
               Bytes kernel, const Scrape::Labels& labels) {
  if (usage.memory)
    scrape.add(family + "_memory_bytes", "Memory of " + whose, real((usage.memory->needed() + kernel).value), labels);
  if (usage.cpu) scrape.add(family + "_cpu_seconds_total", "CPU time of " + whose, real(*usage.cpu), labels);
  if (usage.tasks) scrape.add(family + "_pids", "Tasks of " + whose, real(usage.tasks->value), labels);
}

// `family` is the time until the limit is reached.
void add_forecast(Scrape& scrape, const std::string& family, std::string_view help, const advice::Arrival& arrival,
                  Scrape::Labels labels) {
  scrape.add(family, help, arrival.expected, labels);
  labels.emplace_back("bound", "earliest");
  scrape.add(family + "_interval", "The same, at the fastest and the slowest growth seen.", arrival.earliest, labels);
  labels.back().second = "latest";
  scrape.add(family + "_interval", "", arrival.latest, labels);
}

void add_history(Scrape& scrape, const DaemonHistory::Figures& daemons) {
  if (daemons.since == Time()) return;
  add_each(scrape, "suggested_reserved", "What this node's daemons would use at maxPods, plus a quarter; advice only.",
           daemons.suggested);
  scrape.add("tare_node_daemons_observed_seconds", "How long the daemons' use has been observed.",
             real((k8s::now() - daemons.since).count()));
}

void add_pressure(Scrape& scrape, const NodeSample& node) {
  if (node.daemons_stall) {
    scrape.add("tare_node_daemons_memory_stalled_seconds_total",
               "Time for which all the daemons that had work waited for memory.", real(*node.daemons_stall));
  }
  if (node.daemons.major_faults) {
    scrape.add("tare_node_daemons_major_faults_total", "Page faults outside pods that had to read the disk.",
               real(*node.daemons.major_faults));
  }
}

void add_node(Scrape& scrape, const NodeSample& node, const NodeView& view) {
  add_usage(scrape, "tare_node_daemons", "everything outside pods.", node.daemons, node.kernel, {});
  if (node.daemons.memory)
    scrape.add("tare_node_kernel_memory_bytes", "The kernel's share of the daemons' memory.", real(node.kernel.value));
  for (const auto& [name, usage] : node.parts) {
    add_usage(scrape, "tare_node_service", "the kubelet or the container runtime.", usage, {}, {{"daemon", name}});
  }
  add_pressure(scrape, node);
  if (node.memory_stall) {
    scrape.add("tare_node_memory_stalled_seconds_total", "Time for which some task waited for memory.",
               real(*node.memory_stall));
  }
  if (node.mapping_limit) scrape.add("tare_node_max_mappings", "vm.max_map_count.", real(*node.mapping_limit));
  if (!view.current || !node.pods_held) return;
  if (const auto full = advice::arrival(node.pods_forecast, *node.pods_held, view.current->allocatable.memory())) {
    add_forecast(scrape, "tare_node_seconds_until_full", "When pods' memory, less the cache, will reach allocatable.",
                 *full, {});
  }
}

void add_protection(Scrape& scrape, const ProtectionStatus& protection) {
  scrape.add("tare_node_protection_enforcing", "1 while the agent protects daemons that are over their reservation.",
             protection.state == ProtectionStatus::State::Enforcing ? 1 : 0);
  scrape.add("tare_node_protection_withheld_bytes", "How far the pods' memory limit is below the kubelet's.",
             real(protection.withheld.value));
  for (std::size_t i = 0; i < kNamesOf<ProtectionAction>.size(); ++i) {
    if (protection.actions.at(i) == 0) continue;
    scrape.add("tare_node_protection_actions_total", "What protection has done, by the reason of its Event.",
               real(protection.actions.at(i)), {{"reason", std::string(kNamesOf<ProtectionAction>.at(i))}});
  }
}

void add_container(Scrape& scrape, const ContainerSample& sample) {
  const Subject& subject = sample.subject;
  Scrape::Labels labels{{"namespace", subject.namespace_}, {"pod", subject.pod}, {"container", subject.container}};
  const auto full = advice::arrival(sample.forecast, sample.memory.held(), subject.memory_request);
  if (full && subject.memory_request > Bytes()) {
    add_forecast(scrape, "tare_container_seconds_until_request",
                 "When its memory, less the cache, will pass its request.", *full, labels);
  }
  const auto& mappings = sample.mapped.mappings;
  if (mappings)
    scrape.add("tare_container_mappings", "Mappings of the process that has most.", real(mappings->count), labels);
  if (sample.mapped.is_stale)
    scrape.add("tare_container_mappings_stale", "1 if its mappings could not all be read lately; else absent.", 1,
               labels);
  labels.emplace_back();
  for (std::size_t i = 0; i < kMemoryTypes.size(); ++i) {
    labels.back() = {"type", kMemoryTypes[i].first};
    scrape.add("tare_container_memory_bytes", "Memory, in types that do not overlap.",
               real((sample.memory.*kMemoryTypes[i].second).value), labels);
    if (const auto& growth = sample.growth[i]) {
      scrape.add("tare_container_memory_growth_bytes_per_second", "A robust trend over the window.", *growth, labels);
    }
  }
  if (!mappings) return;
  for (const auto& [size, bytes] : {std::pair{"virtual", mappings->virtual_size}, {"on_disk", mappings->on_disk}}) {
    labels.back() = {"size", size};
    scrape.add("tare_container_mapped_files_bytes", "Mapped data files, each counted once.", real(bytes.value), labels);
  }
}

}  // namespace

std::string render_lasting(const std::string& node, const NodeView& view, const std::vector<api::Service>& services) {
  Scrape scrape(Scrape::Labels{{"node", node}});
  add_state(scrape, view);
  for (const api::Service& service : services)
    add_each(scrape, "top_service", "One of the largest users outside pods.", service.used, {{"unit", service.name}});
  return scrape.text();
}

std::string render_latest(const std::string& node, const NodeView& view, const Samples& samples,
                          const DaemonHistory::Figures& daemons, const Progress& progress,
                          const ProtectionStatus& protection) {
  Scrape scrape(Scrape::Labels{{"node", node}});
  scrape.add("tare_node_checks_total", "Times that the node was compared with its policy.", real(progress.checks));
  scrape.add("tare_node_report_timestamp_seconds", "When the NodeReport was last written; 0 if never.",
             real(progress.reported.time_since_epoch().count()));
  scrape.add("tare_node_sample_timestamp_seconds", "When the figures of use were sampled; 0 if never.",
             real(samples.at.time_since_epoch().count()));
  add_node(scrape, samples.node, view);
  add_history(scrape, daemons);
  add_protection(scrape, protection);
  for (const ContainerSample& sample : samples.containers) add_container(scrape, sample);
  return scrape.text();
}

}  // namespace tare::agent
