#pragma once

#include <map>
#include <optional>
#include <string>

#include "api/report.h"
#include "k8s/objects/node.h"

namespace tare::reporter {

/// All that the reporter keeps for one node. Either half can be there without the other.
struct NodeEntry {
  std::optional<k8s::Node> node;
  std::optional<api::ReportSummary> summary;
  std::uint32_t report_updates = 0;  ///< how often the watch has brought the summary

  /// The summary, if its status is of this very Node.
  [[nodiscard]] const api::ReportSummary& reported() const {
    static const api::ReportSummary kNothing;
    return node && summary && summary->report.node_uid == node->uid ? *summary : kNothing;
  }
};

using Inventory = std::map<std::string, NodeEntry>;

}  // namespace tare::reporter
