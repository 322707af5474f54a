#include "agent/containers.h"

namespace tare::agent {

ContainerMeter::Tracked ContainerMeter::track(const std::string& folder) const {
  return {folder, std::vector(kMemoryTypes.size(), advice::Trend(window_)), advice::Forecaster(window_),
          MappingsReader::make_job(
              [folder, root = root_] { return host::read_mappings(root, host::read_processes(folder)); })};
}

std::vector<ContainerSample> ContainerMeter::sample(std::vector<Subject> subjects, Moment now) {
  std::optional<std::map<std::string, std::string>> folders;  // the tree is walked only for a new container
  std::map<std::string, Tracked> still_running;
  std::vector<ContainerSample> samples;
  samples.reserve(subjects.size());
  for (Subject& subject : subjects) {
    const std::string& id = subject.id;
    if (!tracked_.contains(id)) {
      if (!folders) folders = cgroups_.containers();
      if (!folders->contains(id)) continue;
      tracked_.emplace(id, track(folders->at(id)));
    }
    Tracked& tracked = tracked_.at(id);
    const std::string stat = tracked.files.try_read(tracked.folder + "/memory.stat");
    auto memory = host::parse_memory_stat(stat);
    if (memory && memory->shmem > Bytes{})
      memory = host::parse_memory_stat(stat, host::read_mapped_shmem(root_, host::read_processes(tracked.folder)));
    if (!memory) continue;
    still_running.insert(tracked_.extract(id));  // `tracked` stays where it is
    ContainerSample sample{.subject = std::move(subject), .memory = *memory};
    for (std::size_t i = 0; i < kMemoryTypes.size(); ++i) {
      tracked.trends[i].add(now, (*memory).*kMemoryTypes[i].second);
      sample.growth[i] = tracked.trends[i].growth();
    }
    tracked.held.add(now, memory->held());
    sample.forecast = tracked.held.forecast();
    sample.mapped = mappings_.poll(tracked.mappings, now);
    samples.push_back(std::move(sample));
  }
  tracked_ = std::move(still_running);
  mappings_.start(now);
  return samples;
}

}  // namespace tare::agent
