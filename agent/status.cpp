#include "agent/status.h"

#include <algorithm>
#include <cmath>

#include "api/accounts.h"
#include "api/history.h"
#include "k8s/objects/pod.h"

namespace tare::agent {
namespace {

Json summarise_workloads(const std::vector<ContainerSample>& containers) {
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

Json build_status(const NodeView& view, const Samples& samples, const Resources& peak,
                  const std::map<std::string, kubelet::BoundPod>& pods) {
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
  status["daemons"]["peak"] = api::write_resources(peak);
  status["daemons"].update(api::write_daemon_details(samples.node.details));
  status["workloads"] = summarise_workloads(samples.containers);
  return status;
}

Json build_protection(const ProtectionStatus& protection) {
  using State = ProtectionStatus::State;
  if (protection.state == State::Idle) return {};
  Json written{{"state", protection.state == State::Enforcing ? "Enforcing" : "Observing"},
               {"withheldBytes", protection.withheld.value}};
  if (!protection.message.empty()) written["message"] = protection.message.substr(0, 1024);
  return written;
}

News compare_status(const Json& written, const Json& now) {
  using document::at;
  // A message may quote a measured figure, and what it means is in the reason.
  const auto gist = [](const Json& status) {
    Json kept;
    for (const auto& [key, value] : status.items()) {
      const bool is_usage = key == "daemons" || key == "workloads" || key == "reportedAt";
      if (!is_usage && (key != "message" || at(status, {"state"}) == "Applying")) kept[key] = value;
    }
    if (!kept.contains("restart")) return kept;
    for (Json& finding : kept["restart"]["findings"]) finding = Json(at(finding, {"reason"}));
    return kept;
  };
  if (gist(written) != gist(now)) return News::State;
  if (at(written, {"workloads"}).size() != at(now, {"workloads"}).size()) return News::State;
  // A forecast's interval and horizon go with the next write.
  const auto workloads = [](const Json& status) {
    Json list = document::items_at(status, {"workloads"});
    for (Json& each : list) {
      for (const char* key : {"slowestBytesPerSecond", "fastestBytesPerSecond", "horizonSeconds"}) each.erase(key);
    }
    return list;
  };
  const auto is_under_pressure = [](const Json& status) {
    return api::read_daemon_details(at(status, {"daemons"})).is_under_pressure();
  };
  if (is_under_pressure(written) != is_under_pressure(now)) return News::Usage;
  // What the daemons use from one moment to the next is for Prometheus; their peak is news.
  const bool moved = has_moved(at(written, {"daemons", "peak"}), at(now, {"daemons", "peak"}), "") ||
                     has_moved(workloads(written), workloads(now), "");
  return moved ? News::Usage : News::None;
}

}  // namespace tare::agent
