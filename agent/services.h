#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "advice/trend.h"
#include "api/daemons.h"
#include "host/cgroups.h"

namespace tare::agent {

/// The few that use most memory, most CPU or most PIDs, the largest user of memory first.
[[nodiscard]] std::vector<api::Service> largest_services(std::vector<api::Service> services);

/// Finds which services use most. That means reading every service's cgroup, so it does so only now and then, and when
/// the daemons' use has moved.
class ServiceMeter {
 public:
  /// `root` must not keep its files open, as every service's would be too many.
  explicit ServiceMeter(posix::Root root) : root_(std::move(root)) {}

  /// `daemons` is what all of them use now, and `pods` the pods' cgroup.
  void sample(const std::string& pods, const Resources& daemons, Moment now);
  [[nodiscard]] const std::vector<api::Service>& largest() const { return largest_; }

 private:
  [[nodiscard]] bool is_due(const Resources& daemons) const;

  posix::Root root_;
  std::vector<api::Service> largest_;
  // As of the last read.
  std::map<std::string, std::chrono::microseconds> cpu_times_;
  Resources daemons_;
  Moment read_at_;
  int samples_since_ = 0;
};

}  // namespace tare::agent
