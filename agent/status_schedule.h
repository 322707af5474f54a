#pragma once

#include <chrono>

#include "document/json.h"
#include "reservation/units.h"

namespace tare::agent {

/// The figures that can be news. What the daemons use from one moment to the next is for Prometheus.
struct UsageFigures {
  Resources peak;  ///< of the daemons
  bool is_under_pressure = false;
  Json workloads = Json::array();
};

enum class News {
  None,
  Usage,  ///< a measured figure has moved by more than a tenth
  State,  ///< anything else, which the reporter may be waiting for
};

/// As much of a NodeReport's status as it takes to tell whether another one has news.
class WrittenStatus {
 public:
  explicit WrittenStatus(const Json& status = {});

  /// Whether it says what `state` does.
  [[nodiscard]] bool has_state(const Json& state) const;
  [[nodiscard]] News compare(const UsageFigures& now) const;

  [[nodiscard]] const UsageFigures& usage() const { return usage_; }
  [[nodiscard]] bool has_daemons() const { return has_daemons_; }

 private:
  Json state_;
  UsageFigures usage_;
  bool has_daemons_;
};

/// How old a status gets before it is written again.
struct StatusSchedule {
  std::chrono::milliseconds with_new_usage;
  std::chrono::milliseconds with_no_news;

  [[nodiscard]] bool is_due(News news, std::chrono::milliseconds age) const;
};

}  // namespace tare::agent
