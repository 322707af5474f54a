#include "agent/daemons.h"

#include <algorithm>
#include <set>

#include "host/kernel_memory.h"
#include "host/mappings.h"

namespace tare::agent {

bool NodeMeter::is_slow_sample() const {
  constexpr unsigned kSamplesBetweenSlowOnes = 4;
  return samples_ % kSamplesBetweenSlowOnes == 1;
}

void NodeMeter::read_slow_figures() {
  pods_ = cgroups_.pods();
  mapping_limit_ = host::read_mapping_limit(root_);
  if (pods_) kernel_ = host::read_kernel_memory_outside(*pods_, root_, cgroups_);
}

// A rise may be a pod's, which grew after the pods were read. Then they are read again.
host::Usage NodeMeter::read_daemons(const std::string& pods, const host::Usage& pods_usage) {
  constexpr Bytes kLeastRise{kMi};
  const host::Usage machine = cgroups_.usage("");
  host::Usage daemons = host::outside(machine, pods_usage);
  if (daemons.memory_needed() >= daemons_needed_ + kLeastRise)
    daemons = host::outside(pods_usage, machine, cgroups_.usage(pods));
  daemons_needed_ = daemons.memory_needed();
  return daemons;
}

NodeSample NodeMeter::sample(Moment now) {
  ++samples_;
  if (is_slow_sample() || !pods_) read_slow_figures();
  NodeSample sample{.kernel = kernel_, .memory_stall = cgroups_.memory_stall(), .mapping_limit = mapping_limit_};
  if (pods_) {
    const host::Usage pods_usage = cgroups_.usage(*pods_);
    sample.daemons = read_daemons(*pods_, pods_usage);
    if (pods_usage.memory) {
      sample.pods_held = pods_usage.memory->held();
      pods_held_.add(now, pods_usage.memory->held());
      sample.pods_forecast = pods_held_.forecast();
    }
  }
  sample_part("kubelet", {"kubelet", "k3s-server", "k3s-agent", "kubelite"}, now, sample);
  sample_part("runtime", {"containerd", "crio", "dockerd"}, now, sample);
  sample.daemons_stall = cgroups_.full_memory_stall(kubelets_slice());
  note_use(now, sample);
  note_pressure(sample.details);
  if (pods_) services_.sample(*pods_, sample.used, now);
  sample.details.services = services_.largest();
  return sample;
}

std::string NodeMeter::kubelets_slice() const {
  const std::string service = parts_.at("kubelet").cgroup.value_or("system.slice/");
  return service.substr(0, service.find('/'));
}

void NodeMeter::note_pressure(api::DaemonDetails& details) const {
  const Counters& from = counters_.front();
  const Counters& to = counters_.back();
  if (to.at <= from.at) return;
  if (from.stall && to.stall && *from.stall <= *to.stall)
    details.memory_pressure_percent = (*to.stall - *from.stall) * 100 / (to.at - from.at);
  if (from.major_faults && to.major_faults)
    details.major_faults_per_second = std::chrono::seconds(*to.major_faults - *from.major_faults) / (to.at - from.at);
}

// Absent once it has ended. While its cgroup gives the CPU, the process is looked for only with the slow figures.
std::optional<host::Usage> NodeMeter::usage_of(const Part& part) const {
  host::Usage usage = part.cgroup ? cgroups_.usage(*part.cgroup) : host::Usage();
  if (usage.cpu && !is_slow_sample()) return usage;
  const auto cpu = part.process ? host::cpu_time_of(root_, *part.process) : std::nullopt;
  if (!cpu) return std::nullopt;
  if (!usage.cpu) usage.cpu = cpu;  // on cgroup v1, systemd accounts no CPU for a service unless asked
  return usage;
}

// Finding a process means reading all of /proc, so it is done again only when that one has ended.
void NodeMeter::sample_part(const std::string& name, const std::vector<std::string_view>& programs, Moment now,
                            NodeSample& sample) {
  Part& part = parts_[name];
  auto usage = usage_of(part);
  if (!usage && (part.process || now >= part.next_search)) {
    part = {.next_search = now + std::chrono::seconds(30)};
    if (const auto process = host::find_daemon(root_, programs)) {
      part.process = process->id;
      if (!process->service.empty()) part.cgroup = cgroups_.service(process->service);
      usage = usage_of(part);
    }
  }
  if (usage) sample.parts[name] = *usage;
}

NodeMeter::KubeUse NodeMeter::kube_use(const NodeSample& sample) const {
  KubeUse sum;
  std::set<std::string> counted;  // k3s runs both in one service
  for (const auto& [name, usage] : sample.parts) {
    if (!counted.insert(parts_.at(name).cgroup.value_or(name)).second) continue;
    if (usage.cpu) sum.cpu = sum.cpu.value_or(std::chrono::microseconds()) + *usage.cpu;
    sum.memory += usage.memory_needed();
    if (usage.tasks) sum.tasks = sum.tasks + *usage.tasks;
  }
  return sum;
}

void NodeMeter::note_use(Moment now, NodeSample& sample) {
  constexpr std::size_t kCpuSamples = 5;
  const auto millicores = [&](auto which) -> std::optional<std::int64_t> {
    const Counters& from = counters_.front();
    const auto& then = from.*which;
    const auto& latest = counters_.back().*which;
    if (!then || !latest || now <= from.at) return std::nullopt;
    return std::max<std::int64_t>((*latest - *then) * 1000 / (now - from.at), 0);
  };
  // Each is the difference of two counters that are read one after the other, and a counter must not go back.
  if (sample.daemons.cpu && !counters_.empty())
    sample.daemons.cpu = std::max(sample.daemons.cpu, counters_.back().daemons);
  if (sample.daemons.major_faults && !counters_.empty())
    sample.daemons.major_faults = std::max(sample.daemons.major_faults, counters_.back().major_faults);
  const KubeUse kube = kube_use(sample);
  counters_.push_back({now, sample.daemons.cpu, kube.cpu, sample.daemons_stall, sample.daemons.major_faults});
  if (counters_.size() > kCpuSamples) counters_.pop_front();
  const auto cpu = millicores(&Counters::daemons);
  if (counters_.size() == kCpuSamples) sample.used[Resource::Cpu] = cpu;
  if (sample.daemons.memory) sample.used[Resource::Memory] = (sample.daemons.memory->needed() + sample.kernel).value;
  if (sample.daemons.tasks) sample.used[Resource::Pid] = sample.daemons.tasks->value;
  if (counters_.size() < 2) return;

  advice::Sample& record = sample.for_history.emplace();
  record.length = std::chrono::duration_cast<Span>(now - counters_[counters_.size() - 2].at);
  record.used = advice::Amounts(sample.used);
  record.peak_cpu = sample.used.cpu();
  // Zero would read as not measured.
  if (cpu) record.used[Resource::Cpu] = std::max<std::int64_t>(*cpu, 1);
  record.kube[Resource::Cpu] = millicores(&Counters::kube).value_or(0);
  record.kube[Resource::Memory] = kube.memory.value;
  record.kube[Resource::Pid] = kube.tasks.value;
}

}  // namespace tare::agent
