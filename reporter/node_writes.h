#pragma once

#include "k8s/client/client.h"
#include "reporter/inventory.h"

namespace tare::reporter {

/// Creates the node's NodeReport, or replaces its spec, unless it is right already.
void write_report(k8s::Client& client, const k8s::Node& node, std::optional<api::ReportSummary>& summary,
                  const api::ReportSpec& spec);

/// Removes the startup taint, and touches nothing else of the Node.
void lift_startup_taint(k8s::Client& client, const k8s::Node& node);

}  // namespace tare::reporter
