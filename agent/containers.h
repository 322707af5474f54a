#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/history.h"
#include "agent/subjects.h"
#include "host/cgroups.h"
#include "host/mappings.h"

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
  std::optional<double> held_growth;  ///< of all but the cache
  std::optional<host::Mappings> mappings;
};

/// Samples containers, and keeps the history of each for as long as it runs.
class ContainerMeter {
 public:
  ContainerMeter(const posix::Root& root, Span window) : root_(root), cgroups_(root), window_(window) {}

  /// A container that has gone, or has no cgroup yet, is left out.
  [[nodiscard]] std::vector<ContainerSample> sample(std::vector<Subject> subjects, Moment now);

 private:
  struct Tracked {
    host::ContainerCgroup cgroup;
    std::vector<History> histories;  ///< one for each type, then one for what is held
  };

  posix::Root root_;
  host::Cgroups cgroups_;
  Span window_;
  std::map<std::string, Tracked> tracked_;  ///< by container ID, so a restart begins a new history
};

}  // namespace tare::agent
