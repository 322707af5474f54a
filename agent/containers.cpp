#include "agent/containers.h"

namespace tare::agent {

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
