#include "audit/promql.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reservation/quantity.h"

namespace tare::audit {
namespace {

constexpr std::array kNodeLabels{"node", "kubernetes_io_hostname", "instance"};

}  // namespace

// Prometheus holds up to 50 million samples for a query, and 5,000 nodes have two series each.
Seconds Window::step() const { return std::max(length / 2016, Seconds(1)); }

std::string Window::over(std::string_view function, const std::string& query) const {
  return fmt::format("{}(({})[{}s:{}s])", function, query, length.count(), step().count());
}

std::string daemons_query(Resource resource, const Window& window) {
  const auto cgroup = [&](std::string_view id) {
    const Seconds mean_of = std::min(window.length, Seconds(300));
    return fmt::format(
        "max by ({}) ({})", fmt::join(kNodeLabels, ", "),
        resource == Resource::Cpu
            ? fmt::format("1000 * rate(container_cpu_usage_seconds_total{{{}}}[{}s])", id, mean_of.count())
            : fmt::format("container_memory_working_set_bytes{{{}}}", id));
  };
  // The pods' cgroup under each driver, and under kind.
  return cgroup(R"(id="/")") + " - " +
         cgroup(R"(id=~"/kubepods|/kubepods.slice|/kubelet/kubepods|/kubelet.slice/kubelet-kubepods.slice")");
}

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
    const auto& sample = document::items_at(series, {"value"});
    if (node == nullptr || sample.size() != 2) continue;
    const Json number = Json::parse(document::text_at(sample[1], {}), nullptr, false);
    if (!number.is_number() || std::abs(number.get<double>()) > static_cast<double>(reservation::kMaxAmount)) continue;
    const std::int64_t value = std::llround(number.get<double>());
    std::int64_t& largest = by_node.try_emplace(node->name, value).first->second;
    largest = std::max(largest, value);
  }
  return by_node;
}

}  // namespace tare::audit
