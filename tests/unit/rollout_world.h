#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rollout/cache.h"

/// What the rollout's tests put in place of an API server and its watches.
namespace tare::test {

struct StoredReport {
  std::string node_uid;  ///< of the spec, as are the next two
  std::optional<std::string> revision;
  std::optional<rollout::Grant> grant;
  rollout::Report status;  ///< with the approval
};

/// One replica of the reporter: what its watches have brought, the production cache, and which steps are due.
class Replica {
 public:
  static constexpr Seconds kStartLength{300};

  Replica() = default;
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;

  void take(const std::string& name, const std::optional<k8s::Node>& node, Time now) {
    node ? void(nodes[name] = *node) : void(nodes.erase(name));
    changed(name, now);
  }

  void take(const std::string& name, const StoredReport& report, Time now) {
    reports[name] = report;
    changed(name, now);
  }

  [[nodiscard]] rollout::NodeRecord find(const std::string& name) const {
    static const rollout::Report kNone;
    const auto node = nodes.find(name);
    const auto report = reports.find(name);
    if (node == nodes.end()) return {nullptr, kNone};
    const bool is_its = report != reports.end() && report->second.status.node_uid == node->second.uid;
    return {&node->second, is_its ? report->second.status : kNone};
  }

  std::map<std::string, k8s::Node> nodes;
  std::map<std::string, StoredReport> reports;
  std::set<std::string> due_policies;
  std::set<std::string> due_nodes;
  rollout::Cache cache{{[this](const std::string& name) { return find(name); },
                        [](const k8s::Node&, const std::string&, Time) { return false; },
                        [this](const std::function<void(const std::string&)>& visit) {
                          for (const auto& [name, node] : nodes) visit(name);
                        },
                        [this](const std::string& name, rollout::Cache::Urgency) { due_policies.insert(name); },
                        [this](const std::string& name, rollout::Cache::Urgency) { due_nodes.insert(name); }},
                       kStartLength};

 private:
  void changed(const std::string& name, Time now) {
    cache.node_changed(name, now);
    due_nodes.insert(name);
  }
};

inline Seconds no_offset(Time /*time*/) { return {}; }

}  // namespace tare::test
