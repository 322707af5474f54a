#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "audit/node.h"

/// Questions to a Prometheus that scrapes the kubelets' cAdvisor, and its answers.
namespace tare::audit {

/// A stretch of history that ends now, and the time between the points that are taken from it.
struct Window {
  Seconds length;

  [[nodiscard]] Seconds step() const;
  /// A function such as max_over_time, of `query` at each step.
  [[nodiscard]] std::string over(std::string_view function, const std::string& query) const;
};

/// A series for each node: what is used outside pods, in millicores, bytes or threads.
[[nodiscard]] std::string daemons_query(Resource resource, const Window& window);

/// The same, of the kubelet's and the runtime's services.
[[nodiscard]] std::string services_query(Resource resource, const Window& window);
[[nodiscard]] std::string pods_query();

/// Of one series in an instant query's result; absent if it is no usable number.
[[nodiscard]] std::optional<std::int64_t> value_of(const Json& series);

/// Has a result if pods' series are there, whether or not the node's own are.
inline constexpr std::string_view kAnyPodQuery = R"(count(container_memory_working_set_bytes{pod!=""}))";

/// Finds a series' node by whichever label the scrape configuration gave it. The nodes must outlive it.
class SeriesMatcher {
 public:
  explicit SeriesMatcher(const std::vector<Node>& nodes);

  /// The values of an instant query's result, by node name. Of several series for one node it takes the largest.
  [[nodiscard]] std::map<std::string, std::int64_t> values(const Json::array_t& result) const;
  /// The same for a range query.
  [[nodiscard]] std::map<std::string, std::map<Time, std::int64_t>> ranges(const Json::array_t& result) const;

 private:
  [[nodiscard]] const Node* node_of(const Json& series) const;

  std::map<std::string, const Node*> known_as_;
};

}  // namespace tare::audit
