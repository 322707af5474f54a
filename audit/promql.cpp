#include "audit/promql.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reservation/quantity.h"

namespace tare::audit {
namespace {

constexpr std::array kNodeLabels{"node", "kubernetes_io_hostname", "instance"};

std::string cgroups_query(Resource resource, const Window& window, std::string_view id, std::string_view aggregate) {
  const Seconds mean_of = std::min(window.length, Seconds(300));
  // Two jobs may scrape one kubelet, so each cgroup is first taken once.
  return fmt::format(
      "{0} by ({1}) (max by ({1}, id) ({2}))", aggregate, fmt::join(kNodeLabels, ", "),
      resource == Resource::Cpu
          ? fmt::format("1000 * rate(container_cpu_usage_seconds_total{{{}}}[{}s])", id, mean_of.count())
          : fmt::format("container_{}{{{}}}", resource == Resource::Pid ? "threads" : "memory_working_set_bytes", id));
}

// A time, and a number as text.
std::optional<std::int64_t> number_of(const Json& point) {
  if (!point.is_array() || point.size() != 2 || !point[0].is_number()) return std::nullopt;
  const Json number = Json::parse(document::text_at(point[1], {}), nullptr, false);
  if (!number.is_number() || std::abs(number.get<double>()) > static_cast<double>(reservation::kMaxAmount))
    return std::nullopt;
  return std::llround(number.get<double>());
}

}  // namespace

// Prometheus holds up to 50 million samples for a query, and 5,000 nodes have two series each.
Seconds Window::step() const { return std::max(length / 2016, Seconds(1)); }

std::string Window::over(std::string_view function, const std::string& query) const {
  return fmt::format("{}(({})[{}s:{}s])", function, query, length.count(), step().count());
}

std::string daemons_query(Resource resource, const Window& window) {
  const auto cgroup = [&](std::string_view id) { return cgroups_query(resource, window, id, "max"); };
  // The pods' cgroup under each driver, and under kind.
  return cgroup(R"(id="/")") + " - " +
         cgroup(R"(id=~"/kubepods|/kubepods.slice|/kubelet/kubepods|/kubelet.slice/kubelet-kubepods.slice")");
}

std::string services_query(Resource resource, const Window& window) {
  return cgroups_query(resource, window, R"(id=~"/[^/]+[.]slice/(kubelet|containerd|crio|k3s|k3s-agent)[.]service")",
                       "sum");
}

std::string pods_query() {
  return fmt::format(
      R"(count by ({0}) (count by ({0}, namespace, pod) (container_memory_working_set_bytes{{pod!=""}})))",
      fmt::join(kNodeLabels, ", "));
}

std::optional<std::int64_t> value_of(const Json& series) { return number_of(document::at(series, {"value"})); }

SeriesMatcher::SeriesMatcher(const std::vector<Node>& nodes) {
  for (const Node& node : nodes) known_as_[node.name] = &node;
  for (const Node& node : nodes) {
    known_as_.emplace(node.labels.find("kubernetes.io/hostname").value_or(""), &node);
    known_as_.emplace(node.address, &node);
  }
  known_as_.erase("");
}

const Node* SeriesMatcher::node_of(const Json& series) const {
  for (const char* label : kNodeLabels) {
    std::string name = document::text_at(series, {"metric", label});
    if (name.empty()) continue;
    if (!known_as_.contains(name))
      name = name.starts_with('[') ? name.substr(1, name.find(']') - 1) : name.substr(0, name.rfind(':'));
    // The first label decides: a node that is gone may have had the address of one that is here.
    return known_as_.contains(name) ? known_as_.at(name) : nullptr;
  }
  return nullptr;
}

std::map<std::string, std::int64_t> SeriesMatcher::values(const Json::array_t& result) const {
  std::map<std::string, std::int64_t> by_node;
  for (const Json& series : result) {
    const Node* node = node_of(series);
    const auto value = value_of(series);
    if (node == nullptr || !value) continue;
    std::int64_t& largest = by_node.try_emplace(node->name, *value).first->second;
    largest = std::max(largest, *value);
  }
  return by_node;
}

std::map<std::string, std::map<Time, std::int64_t>> SeriesMatcher::ranges(const Json::array_t& result) const {
  std::map<std::string, std::map<Time, std::int64_t>> by_node;
  for (const Json& series : result) {
    const Node* node = node_of(series);
    if (node == nullptr) continue;
    for (const Json& point : document::items_at(series, {"values"})) {
      const auto value = number_of(point);
      if (!value) continue;
      const Time at(Seconds(std::llround(std::clamp(point[0].get<double>(), 0.0, 1e11))));
      std::int64_t& largest = by_node[node->name].try_emplace(at, *value).first->second;
      largest = std::max(largest, *value);
    }
  }
  return by_node;
}

}  // namespace tare::audit
