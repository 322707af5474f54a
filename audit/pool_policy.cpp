#include "audit/pool_policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "api/policy.h"
#include "api/recommendation.h"
#include "api/resource.h"

namespace tare::audit {
namespace {

using Operator = k8s::Requirement::Operator;

// Null unless all have the same one, and it sets values.
const Json* common_policy(const std::vector<const Node*>& nodes, const std::map<std::string, Json>& policies) {
  const auto policy_of = [](const Node* node) { return node->report ? node->report->policy : ""; };
  const auto found = policies.find(policy_of(nodes.at(0)));
  if (found == policies.end() || document::at(found->second, {"spec", "rollout", "mode"}) == "Restore") return nullptr;
  const auto has_it = [&](const Node* node) { return policy_of(node) == found->first; };
  return std::all_of(nodes.begin(), nodes.end(), has_it) ? &found->second : nullptr;
}

k8s::Requirement requirement_of(const Pool& pool) {
  const auto equals = pool.selector.find('=');
  if (equals == std::string::npos) return {pool.selector, Operator::Exists};
  return {pool.selector.substr(0, equals), Operator::In, {pool.selector.substr(equals + 1)}};
}

// Absent if labels cannot tell the pool's nodes from the others.
std::optional<k8s::Selector> selector_of(const PoolAdvice& pool, const Fleet& fleet, k8s::Selector selector) {
  if (!pool.pool.selector.empty()) selector.requirements.push_back(requirement_of(pool.pool));
  for (const Node& other : fleet.nodes) {
    if (other.pool.name == pool.pool.name || !selector.matches(other.labels)) continue;
    if (other.pool.selector.empty()) return std::nullopt;
    selector.requirements.push_back({requirement_of(other.pool).key, Operator::DoesNotExist});
  }
  const auto is_selected = [&](const Node* node) { return selector.matches(node->labels); };
  const auto compares = [](const k8s::Requirement& each) { return each.op > Operator::DoesNotExist; };
  const bool is_usable = std::all_of(pool.nodes.begin(), pool.nodes.end(), is_selected) &&
                         std::none_of(selector.requirements.begin(), selector.requirements.end(), compares);
  return is_usable ? std::optional(selector) : std::nullopt;
}

Json write_selector(const k8s::Selector& selector) {
  constexpr std::array kOperators{"In", "NotIn", "Exists", "DoesNotExist"};
  Json written;
  for (const k8s::Requirement& each : selector.requirements) {
    if (each.op == Operator::In && each.values.size() == 1) {
      written["matchLabels"][each.key] = each.values[0];
      continue;
    }
    Json expression{{"key", each.key}, {"operator", kOperators.at(static_cast<std::size_t>(each.op))}};
    if (!each.values.empty()) expression["values"] = each.values;
    written["matchExpressions"].push_back(std::move(expression));
  }
  return written;
}

void set_rules(const advice::Recommendation& recommendation, Json& spec) {
  for (const auto& [r, rule] : recommendation.rules) {
    spec[names_of(r).policy] = api::write_recommended_rule(rule, r);
    for (const char* fixed : {"kubeReserved", "systemReserved"}) {
      if (!spec.contains(fixed)) continue;
      spec[fixed].erase(std::string(names_of(r).kubelet));
      if (spec[fixed].empty()) spec.erase(fixed);
    }
  }
}

}  // namespace

const Json* policy_of_just(const std::vector<const Node*>& nodes, const std::map<std::string, Json>& policies) {
  const Json* policy = common_policy(nodes, policies);
  return policy != nullptr && document::at(*policy, {"status", "nodes", "total"}) == nodes.size() ? policy : nullptr;
}

std::string PolicyWriter::unused_name(const std::string& pool) {
  std::string stem = "measured";
  bool is_apart = true;
  for (const unsigned char c : pool == kNoPool ? "" : pool.substr(0, 200)) {
    const bool is_kept = std::isalnum(c) != 0;
    if (is_kept) stem.append(is_apart ? "-" : "").push_back(static_cast<char>(std::tolower(c)));
    is_apart = !is_kept;
  }
  std::string name = stem;
  for (int number = 2; question_.policies.contains(name) || !names_.insert(name).second; ++number)
    name = fmt::format("{}-{}", stem, number);
  return name;
}

void PolicyWriter::claim_nodes(PoolAdvice& pool, Json& spec) const {
  const auto selector = selector_of(pool, fleet_, question_.selector);
  pool.has_selector = selector.has_value();
  spec.erase("nodeSelector");
  spec.erase("priority");
  if (!selector) {
    pool.notes.emplace_back("no label selects just this pool, so it gets no policy; make pools with --by LABEL");
    return;
  }
  if (!selector->requirements.empty()) spec["nodeSelector"] = write_selector(*selector);
  // A tie would change nothing.
  std::vector<std::string> rivals;
  for (const auto& [name, policy] : question_.policies) {
    try {
      const rollout::Claim claim = api::read_claim(document::Field(policy)["spec"]);
      const auto is_claimed = [&](const Node* node) { return claim.selector.matches(node->labels); };
      if (std::none_of(pool.nodes.begin(), pool.nodes.end(), is_claimed)) continue;
      spec["priority"] = std::max(document::integer_at(spec, {"priority"}), claim.priority + 1);
      rivals.push_back(name);
    } catch (const std::invalid_argument&) {
      continue;  // it selects nothing
    }
  }
  if (!rivals.empty()) pool.notes.push_back("its policy takes these nodes over from " + first_few(rivals));
}

// A policy that the nodes have already keeps all its other settings, such as thresholds and rollout.
void PolicyWriter::write(PoolAdvice& pool) {
  const Json* common = common_policy(pool.nodes, question_.policies);
  const Json* own = policy_of_just(pool.nodes, question_.policies);
  Json spec = common != nullptr ? document::at(*common, {"spec"}) : Json::object();
  set_rules(pool.recommendation, spec);
  if (!spec.contains("adaptive")) {
    spec["adaptive"] = {{"mode", "Recommend"}};
    if (question_.headroom_percent != advice::kDefaultHeadroomPercent)
      spec["adaptive"]["headroomPercent"] = question_.headroom_percent;
  }
  pool.has_selector = true;
  if (own == nullptr) claim_nodes(pool, spec);
  const std::string name = own != nullptr ? document::text_at(*own, {"metadata", "name"}) : unused_name(pool.pool.name);
  if (own != nullptr) pool.notes.push_back(fmt::format("its policy is {}, with new rules", name));
  pool.policy = {
      {"apiVersion", api::kApiVersion}, {"kind", "ReservationPolicy"}, {"metadata", {{"name", name}}}, {"spec", spec}};
}

}  // namespace tare::audit
