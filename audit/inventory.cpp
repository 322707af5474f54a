#include "audit/inventory.h"

#include <fmt/format.h>

#include <algorithm>

#include "audit/formulas.h"
#include "k8s/objects/pod.h"
#include "rollout/member.h"

namespace tare::audit {
namespace {

void attach_pods(std::vector<Pod> pods, Node& node) {
  const auto order = [](const Pod& pod) {
    return std::tuple<bool, Time, const std::string&>(!pod.is_critical, pod.created, pod.name);
  };
  std::sort(pods.begin(), pods.end(), [&](const Pod& a, const Pod& b) { return order(a) < order(b); });
  // Two dumps that were joined may both have a pod.
  pods.erase(std::unique(pods.begin(), pods.end(), [](const Pod& a, const Pod& b) { return a.name == b.name; }),
             pods.end());
  for (const Pod& pod : pods) {
    Resources requests;
    for (const Resource r : kAllocatable) requests[r] = pod.request(r);
    add(node.requested, requests);
  }
  node.pods = std::move(pods);
}

void attach_report(Report report, Time now, Node& node) {
  if (report.node_uid != node.uid || now - report.at > rollout::kReportLifetime) {
    node.report = {report.policy};
    return;
  }
  node.split = report.current;
  if (report.peak[Resource::Memory]) {
    const bool has_start = report.observed_since != Time() && report.observed_since < report.at;
    const Seconds span = has_start ? report.at - report.observed_since : Seconds();
    node.usage = {Source::NodeReport, report.peak,
                  report.history.empty() ? span : std::min<Seconds>(span, advice::kHistoryLength)};
  }
  node.report = std::move(report);
}

}  // namespace

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string first_few(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 3);
  return fmt::format("{}{}", fmt::join(names.data(), names.data() + shown, ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

std::string describe_left_out(const Fleet& fleet) {
  constexpr std::array kWords{"virtual", "Fargate", "Windows", "with no capacity yet"};
  std::vector<std::string> kinds;
  std::size_t total = 0;
  for (const auto& [exclusion, count] : fleet.left_out) {
    kinds.push_back(fmt::format("{} {}", count, kWords.at(static_cast<std::size_t>(exclusion))));
    total += count;
  }
  return total == 0 ? "" : fmt::format("Left out {}: {}.", count_of(total, "node"), fmt::join(kinds, ", "));
}

void Inventory::add_node(const Json& object) {
  Node node{k8s::read_node(object), pool_of(object)};
  if (const auto exclusion = exclusion_of(node)) {
    left_out_[node.name] = *exclusion;
    return;
  }
  for (const Json& each : document::items_at(object, {"status", "addresses"})) {
    if (node.address.empty() && document::at(each, {"type"}) == "InternalIP") {
      node.address = document::text_at(each, {"address"});
    }
  }
  for (const Json& each : document::items_at(object, {"status", "conditions"})) {
    newest_ = std::max(newest_, k8s::parse_time(document::text_at(each, {"lastHeartbeatTime"})));
  }
  const std::string name = node.name;
  nodes_.insert_or_assign(name, std::move(node));
}

void Inventory::add_pod(const Json& object) {
  using document::text_at;
  constexpr std::int64_t kCriticalPriority = 2'000'000'000;
  const std::string node = text_at(object, {"spec", "nodeName"});
  const std::string phase = text_at(object, {"status", "phase"});
  if (node.empty() || phase == "Succeeded" || phase == "Failed") return;
  const Resources requests = k8s::pod_requests(object);
  std::string name = text_at(object, {"metadata", "namespace"}) + "/" + text_at(object, {"metadata", "name"});
  name.shrink_to_fit();
  pods_[node].push_back({std::move(name), k8s::parse_time(text_at(object, {"metadata", "creationTimestamp"})),
                         document::integer_at(object, {"spec", "priority"}) >= kCriticalPriority, requests.cpu(),
                         requests.memory(), Bytes{requests.of(Resource::Storage)}});
}

void Inventory::add_report(const Json& object) {
  reports_.insert_or_assign(document::text_at(object, {"metadata", "name"}), read_report(object));
}

Fleet Inventory::finish(std::optional<Time> now, const std::string& by) && {
  for (const auto& [name, report] : reports_) newest_ = std::max(newest_, report.at);
  Fleet fleet{.has_pods = !pods_.empty(), .at = now.value_or(newest_)};
  for (const auto& [name, exclusion] : left_out_) ++fleet.left_out[exclusion];
  fleet.nodes.reserve(nodes_.size());
  while (!nodes_.empty()) {
    Node& node = fleet.nodes.emplace_back(std::move(nodes_.extract(nodes_.begin()).mapped()));
    for (const Resource r : kAllocatable) node.requested[r] = 0;
    if (auto pods = pods_.extract(node.name)) attach_pods(std::move(pods.mapped()), node);
    if (auto report = reports_.extract(node.name)) attach_report(std::move(report.mapped()), fleet.at, node);
    if (!by.empty()) node.pool = pool_by(node, by);
  }
  match_formulas(fleet.nodes);
  return fleet;
}

}  // namespace tare::audit
