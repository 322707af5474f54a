#include "agent/status.h"

#include <algorithm>
#include <cmath>

#include "api/accounts.h"
#include "api/history.h"
#include "k8s/objects/pod.h"

namespace tare::agent {
namespace {

// Below these a change is noise, whatever share of the figure it is.
double noise_floor(std::string_view key) {
  if (key == "growthBytesPerSecond") return 1024;
  if (key.ends_with("Bytes")) return 16 * kMi;
  return key == "pods" ? 0 : 50;
}

bool has_moved(const Json& from, const Json& to, std::string_view key) {
  if (from.is_number() && to.is_number()) {
    return std::abs(to.get<double>() - from.get<double>()) > std::max(from.get<double>() / 10, noise_floor(key));
  }
  if (!from.is_structured() || from.type() != to.type() || from.size() != to.size()) return from != to;
  for (auto a = from.begin(), b = to.begin(); a != from.end(); ++a, ++b) {
    if (has_moved(*a, *b, from.is_object() ? a.key() : "")) return true;
  }
  return false;
}

// A forecast's interval and horizon go with the next write.
Json without_intervals(Json workloads) {
  for (Json& each : workloads) {
    for (const char* key : {"slowestBytesPerSecond", "fastestBytesPerSecond", "horizonSeconds"}) each.erase(key);
  }
  return workloads;
}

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

// A message may quote a measured figure, and what it means is in the reason.
Json gist_of(const Json& status) {
  Json kept;
  for (const auto& [key, value] : status.items()) {
    const bool is_usage = key == "daemons" || key == "workloads" || key == "reportedAt";
    if (!is_usage && (key != "message" || document::at(status, {"state"}) == "Applying")) kept[key] = value;
  }
  if (!kept.contains("restart")) return kept;
  for (Json& finding : kept["restart"]["findings"]) finding = Json(document::at(finding, {"reason"}));
  return kept;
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

bool has_same_state(const Json& written, const Json& state) { return gist_of(written) == gist_of(state); }

UsageFigures read_usage(const Json& status) {
  const Json& daemons = document::at(status, {"daemons"});
  return {api::read_resources(document::at(daemons, {"peak"})), api::read_daemon_details(daemons).is_under_pressure(),
          document::items_at(status, {"workloads"})};
}

News compare_usage(const UsageFigures& written, const UsageFigures& now) {
  if (written.workloads.size() != now.workloads.size()) return News::State;
  const bool peak_has_moved =
      written.peak != now.peak && has_moved(api::write_resources(written.peak), api::write_resources(now.peak), "");
  const bool is_news = peak_has_moved || written.is_under_pressure != now.is_under_pressure ||
                       has_moved(without_intervals(written.workloads), without_intervals(now.workloads), "");
  return is_news ? News::Usage : News::None;
}

}  // namespace tare::agent
