#include "agent/containers.h"

#include "telemetry/log.h"

namespace tare::agent {

std::vector<Subject> choose_subjects(const std::map<std::string, k8s::Pod>& pods,
                                     const std::vector<api::Measure>& measure) {
  std::vector<std::pair<const api::Measure*, k8s::Selector>> selectors;
  for (const api::Measure& each : measure) {
    try {
      selectors.emplace_back(&each, k8s::read_selector(document::Field(each.selector)));
    } catch (const std::invalid_argument& error) {
      telemetry::log(telemetry::Level::Debug, each.workload + ": " + error.what());
    }
  }
  std::vector<Subject> subjects;
  for (const auto& [key, pod] : pods) {
    std::vector<std::string> workloads;
    for (const auto& [each, selector] : selectors) {
      if (each->namespace_ == pod.namespace_ && selector.matches(pod.labels)) workloads.push_back(each->workload);
    }
    if (workloads.empty() && pod.labels.find("tare.dev/measure") != "true") continue;
    for (const k8s::Container& container : pod.running)
      subjects.push_back({pod.namespace_, pod.name, container, workloads});
  }
  return subjects;
}

std::vector<ContainerSample> ContainerMeter::sample(std::vector<Subject> subjects, Moment now) {
  std::optional<std::map<std::string, std::string>> folders;  // the tree is walked only for a new container
  std::map<std::string, Tracked> still_running;
  std::vector<ContainerSample> samples;
  samples.reserve(subjects.size());
  for (Subject& subject : subjects) {
    const std::string& id = subject.container.id;
    if (!tracked_.contains(id)) {
      if (!folders) folders = cgroups_.containers();
      if (!folders->contains(id)) continue;
      tracked_.emplace(id,
                       Tracked{host::ContainerCgroup(folders->at(id)), {kMemoryTypes.size() + 1, History(window_)}});
    }
    const host::ContainerCgroup& cgroup = tracked_.at(id).cgroup;
    const std::string stat = cgroup.memory_stat();
    const std::vector<std::int64_t> pids = cgroup.processes();
    auto memory = host::parse_memory_stat(stat);
    if (memory && memory->shmem > Bytes{}) memory = host::parse_memory_stat(stat, host::read_mapped_shmem(root_, pids));
    if (!memory) continue;
    Tracked& tracked = still_running.insert(tracked_.extract(id)).position->second;
    ContainerSample sample{.subject = std::move(subject), .memory = *memory};
    for (std::size_t i = 0; i < kMemoryTypes.size(); ++i) {
      tracked.histories[i].add(now, (*memory).*kMemoryTypes[i].second);
      sample.growth[i] = tracked.histories[i].growth();
    }
    tracked.histories.back().add(now, memory->held());
    sample.held_growth = tracked.histories.back().growth();
    sample.mappings = host::read_mappings(root_, pids);
    samples.push_back(std::move(sample));
  }
  tracked_ = std::move(still_running);
  return samples;
}

}  // namespace tare::agent
