#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "advice/trend.h"
#include "host/mappings.h"

namespace tare::agent {

/// Reads containers' mappings away from the sampler, because a pod can make that slow, or make it hang for ever.
class MappingsReader {
 public:
  using Read = std::function<std::optional<host::Mappings>()>;

  struct Result {
    std::optional<host::Mappings> mappings;
    bool is_stale = false;  ///< the last read is overdue, or stopped at a limit
  };

  /// One container's reads.
  struct Job;

  MappingsReader();
  MappingsReader(const MappingsReader&) = delete;
  MappingsReader& operator=(const MappingsReader&) = delete;
  ~MappingsReader();

  /// `read` must own all that it uses, as it may never return.
  [[nodiscard]] static std::shared_ptr<Job> make_job(Read read);

  /// The latest result, without waiting. Call it for each job once a sample, and then `start`.
  [[nodiscard]] Result poll(const std::shared_ptr<Job>& job, Moment now);
  /// Begins the reads that are due, on a new thread if the last one hangs.
  void start(Moment now);

 private:
  struct Shared;

  static void work(const std::shared_ptr<Shared>& shared, int number);

  std::shared_ptr<Shared> shared_;
};

}  // namespace tare::agent
