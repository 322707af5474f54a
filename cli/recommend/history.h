#pragma once

#include <map>
#include <string>

#include "advice/history.h"
#include "audit/inventory.h"
#include "cli/audit/prometheus.h"

namespace tare::cli {

/// By node. Throws std::runtime_error, also if Prometheus lacks the series.
[[nodiscard]] std::map<std::string, advice::NodeHistory> history_from_prometheus(Prometheus& prometheus, Seconds window,
                                                                                 const audit::Fleet& fleet);

}  // namespace tare::cli
