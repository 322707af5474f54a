#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "k8s/client/backoff.h"

namespace tare::reporter {

using Clock = std::chrono::steady_clock;

/// Names that need work, each once, and when. One that fails comes back later each time.
class WorkQueue {
 public:
  /// Never puts off a name that is due sooner, and never hurries one that is backing off.
  void add(const std::string& name, Clock::duration delay = {});

  [[nodiscard]] Clock::time_point next() const;

  /// Puts every name off, for longer each time in a row.
  void back_off(std::chrono::seconds at_least);

  /// Works on the name that has been due longest, if any is.
  void run_one(const std::function<void(const std::string&)>& work);

 private:
  void schedule(const std::string& name, Clock::time_point due);

  std::set<std::pair<Clock::time_point, std::string>> queue_;
  std::map<std::string, Clock::time_point> due_;
  std::map<std::string, k8s::Backoff> failing_;
  k8s::Backoff backoff_;
  Clock::time_point resume_at_;
};

}  // namespace tare::reporter
