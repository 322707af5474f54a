#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/bus.h"
#include "agent/standing.h"
#include "api/report.h"
#include "k8s/client/events.h"
#include "kubelet/change/transaction.h"

namespace tare::agent {

/// What the cluster has told the agent.
struct Orders {
  api::ReportSpec spec;
  std::string approval;
  rollout::Report reported;  ///< the status as the API server has it
  std::optional<std::vector<k8s::Pod>> pods;
};

/// Keeps the node to its policy. It changes the node only under a leave, and uses each leave once.
class Keeper {
 public:
  struct Settings {
    std::string node;
    posix::Root root;
    kubelet::Hints hints;
    kubelet::Verifier::Limits limits;
    bool observe_only = false;
    std::stop_token stop;
  };

  /// `announce` is called before a change, which takes a while.
  Keeper(Settings settings, k8s::Client& client, std::function<void(const Condition&)> announce);

  /// Looks at the node, does what the orders allow, and says how things then stand.
  [[nodiscard]] Condition tend(const Orders& orders);

 private:
  struct Look {
    reservation::Accounts current;
    Option assigned;
    std::optional<Option> own;
  };

  [[nodiscard]] Look look(const Orders& orders, const kubelet::Journal& journal, bool afresh);
  [[nodiscard]] Condition condition(const Orders& orders, const kubelet::Journal& journal, const Look* seen) const;
  [[nodiscard]] std::int64_t last_attempt(const Orders& orders, const kubelet::Journal& journal) const;
  [[nodiscard]] bool has_new_leave(const Orders& orders, const kubelet::Journal& journal) const;
  void act(const Orders& orders);
  void use_leave(const Orders& orders, kubelet::Transaction& transaction);
  void record(const Orders& orders, const std::string& summary, const kubelet::Outcome& outcome);

  Settings settings_;
  k8s::Client& client_;
  std::function<void(const Condition&)> announce_;
  Bus bus_;
  k8s::EventRecorder events_;
  std::string grant_;  ///< the last leave used, for when the journal cannot be written
  std::optional<host::Process> kubelet_;
  std::optional<k8s::Node> node_;
  std::optional<host::ProcessId> node_read_under_;
};

}  // namespace tare::agent
