#include "recommend/pool_selector.h"

#include <algorithm>
#include <array>
#include <set>

#include "k8s/objects/pool.h"

namespace tare::recommend {
namespace {

using Operator = k8s::Requirement::Operator;

k8s::Requirement requirement_of(const fleet::Pool& pool) {
  const auto equals = pool.selector.find('=');
  if (equals == std::string::npos) return {pool.selector, Operator::Exists};
  return {pool.selector.substr(0, equals), Operator::In, {pool.selector.substr(equals + 1)}};
}

// It holds for each of `nodes` that has the label.
k8s::Requirement one_of_theirs(std::string_view key, const std::vector<const fleet::Node*>& nodes) {
  std::set<std::string> values;
  for (const fleet::Node* node : nodes) values.emplace(node->labels.find(key).value_or(""));
  return {std::string(key), Operator::In, {values.begin(), values.end()}};
}

}  // namespace

std::optional<k8s::Selector> selector_of(const fleet::PoolNodes& pool, const fleet::Fleet& fleet,
                                         k8s::Selector chosen) {
  k8s::Selector selector = std::move(chosen);
  if (!pool.pool.selector.empty()) selector.requirements.push_back(requirement_of(pool.pool));
  for (const fleet::Node& other : fleet.nodes) {
    if (other.pool.name == pool.pool.name || !selector.matches(other.labels)) continue;
    if (other.pool.selector.empty()) return std::nullopt;
    selector.requirements.push_back({requirement_of(other.pool).key, Operator::DoesNotExist});
  }
  const auto is_selected = [&](const fleet::Node* node) { return selector.matches(node->labels); };
  const auto compares = [](const k8s::Requirement& each) { return each.op > Operator::DoesNotExist; };
  const bool is_usable = std::all_of(pool.nodes.begin(), pool.nodes.end(), is_selected) &&
                         std::none_of(selector.requirements.begin(), selector.requirements.end(), compares);
  return is_usable ? std::optional(selector) : std::nullopt;
}

std::optional<k8s::Selector> narrowed(const k8s::Selector& of_pool, const fleet::PoolNodes& pool,
                                      const std::vector<const fleet::Node*>& nodes, const advice::NodeGroup& group) {
  const std::set<const fleet::Node*> own(nodes.begin(), nodes.end());
  for (const std::string_view key : {k8s::kInstanceTypeLabel, k8s::kHostnameLabel}) {
    const bool is_by_type = key == k8s::kInstanceTypeLabel;
    if (is_by_type && group.kind != advice::NodeGroup::Kind::MachineTypes) continue;
    k8s::Selector selector = of_pool;
    selector.requirements.push_back(one_of_theirs(key, nodes));
    const auto is_right = [&](const fleet::Node* node) {
      const bool has_the_type =
          group.types.contains(advice::type_of(node->instance_type(), advice::Amounts(node->capacity)));
      return selector.matches(node->labels) == (is_by_type ? has_the_type : own.contains(node));
    };
    if (std::all_of(pool.nodes.begin(), pool.nodes.end(), is_right)) return selector;
  }
  return std::nullopt;
}

}  // namespace tare::recommend
