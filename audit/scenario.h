#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fleet/node.h"
#include "rollout/choice.h"

namespace tare::audit {

/// A change of allocatable. The ends differ where the split of what a node holds back is unknown.
struct Change {
  Resources worst;
  Resources best;

  [[nodiscard]] bool is_exact() const;  ///< for CPU and memory
  void operator+=(const Change& other);
};

/// Why the agent would leave a node as it is, under the agent's own reason.
struct Refusal {
  std::string reason;
  std::string message;
  bool is_certain = true;  ///< false if it holds at the worst end only
};

struct Prediction {
  std::vector<std::string> policies;  ///< of the highest priority that select the node; it takes one only if alone
  Change change;
  std::vector<Refusal> refusals;
  std::vector<const fleet::Pod*> rejected;  ///< those that would not fit at the worst end
  bool restores_unknown = false;            ///< a key would return to its value before Tare, which no NodeReport shows
  std::optional<std::int64_t> max_pods;     ///< where the policy lowers it
  Resources reserved;                       ///< for daemons, at the least; of CPU and memory, if the policy sets them
  Resources shortfall;                      ///< what the daemons have used beyond that, if any

  [[nodiscard]] bool is_tie() const { return policies.size() > 1; }
  [[nodiscard]] bool fits() const { return rejected.empty(); }
};

/// Policies that are tried together, and share out the nodes by selector and priority.
class Scenario {
 public:
  /// A `max_pods` above zero stands in for each node's own.
  explicit Scenario(std::string name, std::int64_t max_pods = 0) : name_(std::move(name)), max_pods_(max_pods) {}

  /// Throws std::invalid_argument if it has a policy of that name.
  void add(const reservation::Policy& policy, const rollout::Claim& claim);

  /// For the nodes of a pool, whatever their labels. It is not to be mixed with `add`.
  void add_for_pool(const std::string& pool, reservation::Policy policy);

  /// Likewise for some nodes of a pool, in place of the pool's. `key` is no pool's name.
  void add_for_nodes(const std::string& key, const std::vector<const fleet::Node*>& nodes, reservation::Policy policy);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::map<std::string, rollout::Claim>& claims() const { return claims_; }
  [[nodiscard]] Prediction try_on(const fleet::Node& node) const;

 private:
  struct Planned {
    reservation::Accounts accounts;  ///< of the policy's keys alone
    fleet::Keys keys;
    std::optional<std::int64_t> max_pods;
  };

  const Planned& plan(const reservation::Policy& policy, const fleet::Node& node) const;

  std::string name_;
  std::int64_t max_pods_;
  std::map<std::string, reservation::Policy> policies_;
  std::map<std::string, rollout::Claim> claims_;
  std::map<std::string, std::string> keys_by_node_;
  mutable std::map<std::pair<std::string, std::array<std::int64_t, 5>>, Planned> plans_;  ///< nodes come in few shapes
};

}  // namespace tare::audit
