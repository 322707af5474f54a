#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "advice/forecast.h"
#include "agent/mappings.h"
#include "agent/subjects.h"
#include "host/cgroups.h"

namespace tare::agent {

inline constexpr std::array<std::pair<const char*, Bytes host::MemoryUse::*>, 4> kMemoryTypes{
    {{"anon", &host::MemoryUse::anon},
     {"mapped", &host::MemoryUse::mapped},
     {"shmem", &host::MemoryUse::shmem},
     {"cache", &host::MemoryUse::cache}}};

struct ContainerSample {
  Subject subject;
  host::MemoryUse memory;
  std::array<std::optional<double>, kMemoryTypes.size()> growth;
  std::optional<advice::Forecast> forecast;  ///< of all but the cache
  MappingsReader::Result mapped;
};

/// Samples containers, and keeps the history of each for as long as it runs.
class ContainerMeter {
 public:
  ContainerMeter(const posix::Root& root, Span window) : root_(root), cgroups_(root), window_(window) {}

  /// A container that has gone, or has no cgroup yet, is left out.
  [[nodiscard]] std::vector<ContainerSample> sample(std::vector<Subject> subjects, Moment now);

 private:
  struct Tracked {
    std::string folder;                 ///< of its memory cgroup
    std::vector<advice::Trend> trends;  ///< one for each type
    advice::Forecaster held;
    std::shared_ptr<MappingsReader::Job> mappings;
    posix::KernelFiles files;
  };

  [[nodiscard]] Tracked track(const std::string& folder) const;

  posix::Root root_;
  host::Cgroups cgroups_;
  Span window_;
  MappingsReader mappings_;
  std::map<std::string, Tracked> tracked_;  ///< by container ID, so a restart begins a new history
};

}  // namespace tare::agent
