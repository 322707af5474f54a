#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "audit/recommend.h"

namespace tare::audit {

/// The policy whose nodes are these and no others; null if there is none.
[[nodiscard]] const Json* policy_of_just(const std::vector<const Node*>& nodes,
                                         const std::map<std::string, Json>& policies);

/// Writes pools' recommendations as ReservationPolicies that fit in with those that the cluster has.
class PolicyWriter {
 public:
  PolicyWriter(const Fleet& fleet, const RecommendQuestion& question) : fleet_(fleet), question_(question) {}

  /// Sets the pool's `policy` and `has_selector`, and adds to its notes.
  void write(PoolAdvice& pool);

 private:
  [[nodiscard]] std::string unused_name(const std::string& pool);
  void claim_nodes(PoolAdvice& pool, Json& spec) const;

  const Fleet& fleet_;
  const RecommendQuestion& question_;
  std::set<std::string> names_;
};

}  // namespace tare::audit
