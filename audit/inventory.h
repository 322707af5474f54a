#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "audit/node.h"
#include "audit/pools.h"

namespace tare::audit {

struct Fleet {
  std::vector<Node> nodes;  ///< by name
  std::map<Exclusion, std::int64_t> left_out;
  bool has_pods = false;  ///< pods were listed, so a node with none is really empty
  Time at;                ///< now, or for a dump its newest time
};

/// "Left out 3 nodes: 1 virtual, 2 Windows."; empty if none was.
[[nodiscard]] std::string describe_left_out(const Fleet& fleet);

/// "1 node", "2 nodes".
[[nodiscard]] std::string count_of(std::size_t count, std::string_view noun);

/// "a, b, c and 4 more".
[[nodiscard]] std::string first_few(const std::vector<std::string>& names);

/// Takes a cluster's objects one at a time and in any order, and keeps a small record of each.
class Inventory {
 public:
  void add_node(const Json& object);
  void add_pod(const Json& object);
  void add_report(const Json& object);

  /// Joins them. A report counts only if it is fresh at `now`, which for a dump is the time of its newest report or
  /// heartbeat. `by` is as for pool_by, or empty for the platform's own pools.
  [[nodiscard]] Fleet finish(std::optional<Time> now, const std::string& by) &&;

 private:
  std::map<std::string, Node> nodes_;
  std::map<std::string, Exclusion> left_out_;
  std::unordered_map<std::string, std::vector<Pod>> pods_;
  std::map<std::string, Report> reports_;
  Time newest_;
};

}  // namespace tare::audit
