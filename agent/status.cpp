#include "agent/status.h"

#include <algorithm>
#include <cmath>

#include "api/accounts.h"
#include "api/history.h"
#include "k8s/objects/pod.h"

namespace tare::agent {
namespace {

// A static pod counts too: like a DaemonSet's, it is there whatever else runs.
Resources daemon_set_requests(const std::map<std::string, kubelet::BoundPod>& pods) {
  Resources sum;
  for (const auto& [key, pod] : pods) {
    const bool counts = (pod.is_static() || pod.owner == kubelet::BoundPod::Owner::DaemonSet) && !pod.has_finished();
    const Resources& requests = pod.resize && !pod.resize->is_infeasible ? pod.resize->requests : pod.requests;
    k8s::add_to(sum, counts ? requests : Resources());
  }
  return sum;
}

Json build_protection(const ProtectionStatus& protection) {
  using State = ProtectionStatus::State;
  Json written{{"state", protection.state == State::Enforcing ? "Enforcing" : "Observing"},
               {"withheldBytes", protection.withheld.value}};
  if (!protection.message.empty()) written["message"] = protection.message.substr(0, 1024);
  return written;
}

}  // namespace

Json build_daemons(const Samples& samples, const DaemonHistory::Figures& daemons) {
  Json written{{"used", api::write_resources(samples.node.used)},
               {"peak", api::write_resources(daemons.peak)},
               {"suggested", api::write_resources(daemons.suggested)},
               {"observedSince", k8s::format_time(daemons.since)},
               {"history", api::write_history(daemons.history)}};
  written.update(api::write_daemon_details(samples.node.details));
  return written;
}

Json build_state(const NodeView& view, const std::map<std::string, kubelet::BoundPod>& pods,
                 const ProtectionStatus& protection) {
  Json status = api::write_standing(view.report);
  if (view.report.observing && !view.loaded_digest.empty()) status["loadedDigest"] = view.loaded_digest;
  if (view.restart) status["restart"] = api::write_restart(*view.restart);
  status["reason"] = view.state.reason;
  status["message"] = view.state.message.substr(0, 2048);
  if (const auto& current = view.current) {
    status["capacity"] = api::write_resources(current->capacity);
    status["allocatable"] = api::write_resources(current->allocatable);
    status["current"] = api::write_accounts(*current, view.applied_policy);
  }
  if (view.planned) status["planned"] = api::write_accounts(*view.planned, view.policy);

  status["daemonSetRequests"] = api::write_resources(daemon_set_requests(pods));
  if (protection.state != ProtectionStatus::State::Idle) status["protection"] = build_protection(protection);
  return status;
}

Json build_workloads(const std::vector<ContainerSample>& containers) {
  struct Sum {
    std::map<std::string, Bytes> pods;
    advice::Forecast forecast;
  };
  std::map<std::string, Sum> sums;
  for (const ContainerSample& sample : containers) {
    for (const std::string& workload : sample.subject.workloads) {
      sums[workload].pods[sample.subject.pod] += sample.memory.held();
      if (sample.forecast) sums[workload].forecast = sums[workload].forecast + *sample.forecast;
    }
  }
  Json list = Json::array();
  for (const auto& [name, sum] : sums) {
    sizing::Use use{.growth_per_second = std::llround(sum.forecast.growth),
                    .slowest_per_second = std::llround(sum.forecast.slowest),
                    .fastest_per_second = std::llround(sum.forecast.fastest),
                    .horizon = std::chrono::ceil<Seconds>(sum.forecast.horizon)};
    for (const auto& [pod, held] : sum.pods) {
      use.total += held;
      use.largest = std::max(use.largest, held);
    }
    list.push_back(api::write_workload(name, static_cast<std::int64_t>(sum.pods.size()), use));
  }
  return list;
}

}  // namespace tare::agent
