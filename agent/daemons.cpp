#include "agent/daemons.h"

#include <algorithm>

#include "host/mappings.h"

namespace tare::agent {

Resources suggest_reservation(const Resources& peak) {
  Resources suggested;
  for (const auto& [resource, unit] :
       {std::pair<Resource, std::int64_t>{Resource::Cpu, 10}, {Resource::Memory, kMi}, {Resource::Pid, 100}}) {
    if (peak[resource]) suggested[resource] = (peak.of(resource) + peak.of(resource) / 4 + unit - 1) / unit * unit;
  }
  return suggested;
}

NodeSample NodeMeter::sample(Moment now) {
  NodeSample sample{.observed_since = since_,
                    .memory_stall = cgroups_.memory_stall(),
                    .mapping_limit = host::read_mapping_limit(root_)};
  if (const auto pods = cgroups_.pods()) {
    const host::Usage pods_usage = cgroups_.usage(*pods);
    sample.daemons = host::outside(cgroups_.usage(""), pods_usage);
    if (pods_usage.memory) {
      sample.pods_held = pods_usage.memory->held();
      pods_history_.add(now, pods_usage.memory->held());
      sample.pods_growth = pods_history_.growth();
    }
  }
  sample_part("kubelet", {"kubelet", "k3s-server", "k3s-agent", "kubelite"}, now, sample);
  sample_part("runtime", {"containerd", "crio", "dockerd"}, now, sample);
  note_use(now, sample);
  return sample;
}

// Finding a process means reading all of /proc, so it is done again only when that process has ended.
void NodeMeter::sample_part(const std::string& name, const std::vector<std::string_view>& programs, Moment now,
                            NodeSample& sample) {
  Part& part = parts_[name];
  auto cpu = part.process ? host::cpu_time_of(root_, *part.process) : std::nullopt;
  if (!cpu && (part.process || now >= part.next_search)) {
    part = {.next_search = now + std::chrono::seconds(30)};
    if (const auto process = host::find_daemon(root_, programs)) {
      part.process = process->id;
      if (!process->service.empty()) part.cgroup = cgroups_.service(process->service);
      cpu = host::cpu_time_of(root_, process->id);
    }
  }
  if (!cpu) return;
  host::Usage& usage = sample.parts[name];
  if (part.cgroup) usage = cgroups_.usage(*part.cgroup);
  if (!usage.cpu) usage.cpu = cpu;  // on cgroup v1, systemd accounts no CPU for a service unless asked
}

void NodeMeter::note_use(Moment now, NodeSample& sample) {
  constexpr std::size_t kCpuSamples = 5;
  if (auto& cpu = sample.daemons.cpu) {
    // It is the difference of two counters that are read one after the other, and a counter must not go back.
    if (!cpu_.empty()) cpu = std::max(*cpu, cpu_.back().second);
    cpu_.emplace_back(now, *cpu);
    if (cpu_.size() > kCpuSamples) cpu_.pop_front();
    if (cpu_.size() == kCpuSamples && now > cpu_.front().first) {
      sample.used[Resource::Cpu] = (*cpu - cpu_.front().second) * 1000 / (now - cpu_.front().first);
    }
  }
  if (sample.daemons.memory) sample.used[Resource::Memory] = sample.daemons.memory->working_set().value;
  if (sample.daemons.tasks) sample.used[Resource::Pid] = sample.daemons.tasks->value;
  for (const Resource resource : kResources) peak_[resource] = std::max(peak_[resource], sample.used[resource]);
  sample.peak = peak_;
}

}  // namespace tare::agent
