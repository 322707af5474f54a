#include "recommend/pool_policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "api/recommendation.h"
#include "api/resource.h"
#include "document/phrases.h"
#include "recommend/pool_selector.h"

namespace tare::recommend {
namespace {

// A rule is not rewritten, and no kubelet restarted, for less than this share.
constexpr double kWorthRewriting = 0.05;

std::optional<api::ReservationPolicy> read_if_usable(const Json& object) {
  try {
    api::ReservationPolicy policy = api::read_policy(document::Field(object));
    if (policy.strategy.mode != rollout::Mode::Restore) return policy;
  } catch (const std::invalid_argument&) {
    // Its own conditions say what is wrong with it.
  }
  return std::nullopt;
}

// Null unless all have the same one, and it sets values.
const Json* common_policy(const std::vector<const fleet::Node*>& nodes, const std::map<std::string, Json>& policies) {
  const auto found = nodes.empty() ? policies.end() : policies.find(nodes[0]->policy);
  if (found == policies.end() || !read_if_usable(found->second)) return nullptr;
  const auto has_it = [&](const fleet::Node* node) { return node->policy == found->first; };
  return std::all_of(nodes.begin(), nodes.end(), has_it) ? &found->second : nullptr;
}

bool has_fixed_value(const reservation::Policy& policy, Resource r) {
  const std::string key(names_of(r).kubelet);
  return policy.fixed[reservation::Group::Kube].contains(key) || policy.fixed[reservation::Group::System].contains(key);
}

bool is_close_enough(const reservation::Policy& present, Resource r, const PoolAdvice& pool, const GroupAdvice& group) {
  if (!present.rules.contains(r) || has_fixed_value(present, r)) return false;
  return std::all_of(group.nodes.begin(), group.nodes.end(), [&](const fleet::Node* node) {
    const auto has = static_cast<double>(advice::reserved_by(present.rules.at(r), r, pool.shape_of(*node)));
    const auto due = static_cast<double>(advice::reserved_by(group.rules.at(r), r, pool.shape_of(*node)));
    return std::abs(has - due) <= kWorthRewriting * due;
  });
}

void set_rule(Resource r, const reservation::Rule& rule, Json& spec) {
  spec[names_of(r).policy] = api::write_recommended_rule(rule, r);
  for (const char* fixed : {"kubeReserved", "systemReserved"}) {
    if (!spec.contains(fixed)) continue;
    spec[fixed].erase(std::string(names_of(r).kubelet));
    if (spec[fixed].empty()) spec.erase(fixed);
  }
}

std::string as_name(const std::string& text) {
  std::string name;
  bool is_apart = true;
  for (const unsigned char c : text.substr(0, 100)) {
    const bool is_kept = std::isalnum(c) != 0;
    if (is_kept) name.append(is_apart ? "-" : "").push_back(static_cast<char>(std::tolower(c)));
    is_apart = !is_kept;
  }
  return name;
}

}  // namespace

std::optional<api::ReservationPolicy> usual_policy(const std::vector<const fleet::Node*>& nodes,
                                                   const std::map<std::string, Json>& policies) {
  std::map<std::string, std::size_t> counts;
  for (const fleet::Node* node : nodes) ++counts[node->policy];
  for (const auto& [name, count] : counts) {
    if (2 * count > nodes.size() && policies.contains(name)) return read_if_usable(policies.at(name));
  }
  return std::nullopt;
}

const Json* policy_of_just(const std::vector<const fleet::Node*>& nodes, const std::map<std::string, Json>& policies) {
  const Json* policy = common_policy(nodes, policies);
  return policy != nullptr && document::at(*policy, {"status", "nodes", "total"}) == nodes.size() ? policy : nullptr;
}

std::string PolicyWriter::unused_name(const PoolAdvice& pool, const GroupAdvice& group) {
  std::string stem = "measured" + (pool.pool.name == fleet::kNoPool ? "" : as_name(pool.pool.name));
  const advice::NodeGroup& found = pool.recommendation.groups.at(group.group);
  if (found.kind != advice::NodeGroup::Kind::Main) {
    const std::string type = found.types.size() == 1 ? as_name(found.types.begin()->instance_type) : "";
    stem += type.empty() ? "-heavier" : type;
  }
  std::string name = stem;
  for (int number = 2; fleet_.policies.contains(name) || !names_.insert(name).second; ++number)
    name = fmt::format("{}-{}", stem, number);
  return name;
}

void PolicyWriter::claim_nodes(PoolAdvice& pool, const GroupAdvice& group, Json& spec) const {
  spec.erase("nodeSelector");
  spec.erase("priority");
  if (!group.selector) {
    pool.notes.emplace_back("no label selects just this pool, so it gets no policy; make pools with --by LABEL");
    return;
  }
  if (!group.selector->requirements.empty()) spec["nodeSelector"] = write_selector(*group.selector);
  // A tie would change nothing.
  std::vector<std::string> rivals;
  for (const auto& [name, claim] : claims_of(fleet_)) {
    const auto is_claimed = [&, &selector = claim.selector](const fleet::Node* node) {
      return selector.matches(node->labels);
    };
    if (std::none_of(group.nodes.begin(), group.nodes.end(), is_claimed)) continue;
    spec["priority"] = std::max(document::integer_at(spec, {"priority"}), claim.priority + 1);
    rivals.push_back(name);
  }
  if (!rivals.empty() && group.group == 0)
    pool.notes.push_back("its policy takes these nodes over from " + first_few(rivals));
}

// So that the reporter comes to the same answer.
void PolicyWriter::set_adaptive(const PoolAdvice& pool, Json& spec) const {
  if (!spec.contains("adaptive")) spec["adaptive"] = {{"mode", "Recommend"}};
  Json& adaptive = spec["adaptive"];
  if (adaptive.contains("headroomPercent") || pool.headroom.percent != advice::kDefaultHeadroomPercent)
    adaptive["headroomPercent"] = pool.headroom.percent;
  for (const advice::Days& days : question_.excluded) {
    Json& excluded = adaptive["exclude"];
    if (std::count(excluded.begin(), excluded.end(), Json(format_days(days))) == 0)
      excluded.push_back(format_days(days));
  }
}

// A policy that the nodes have already keeps all its other settings, such as thresholds and rollout.
void PolicyWriter::write_group(PoolAdvice& pool, GroupAdvice& group, std::optional<std::int64_t> above) {
  const Json* own = policy_of_just(group.nodes, fleet_.policies);
  if (own == nullptr && group.group == 0) own = policy_of_just(pool.nodes, fleet_.policies);
  const Json* common = common_policy(group.nodes, fleet_.policies);
  Json spec = common != nullptr ? document::at(*common, {"spec"}) : Json::object();
  const auto present = own != nullptr ? read_if_usable(*own) : std::nullopt;
  bool has_new_rules = false;
  for (const auto& [r, rule] : group.rules) {
    if (present && is_close_enough(present->values, r, pool, group)) continue;
    set_rule(r, rule, spec);
    has_new_rules = true;
  }
  if (pool.max_pods) spec["maxPods"] = *pool.max_pods;
  set_adaptive(pool, spec);

  std::string name;
  if (present) {
    name = present->values.name;
    group.selector = present->claim.selector;
    pool.notes.push_back(
        fmt::format("its policy is {}, {}", name, has_new_rules ? "with new rules" : "whose rules stand"));
  } else {
    name = unused_name(pool, group);
    claim_nodes(pool, group, spec);
  }
  if (above) spec["priority"] = std::max(document::integer_at(spec, {"priority"}), *above + 1);
  group.policy = {
      {"apiVersion", api::kApiVersion}, {"kind", "ReservationPolicy"}, {"metadata", {{"name", name}}}, {"spec", spec}};

  // What the policy has learned from a rule that stands goes on.
  Json applied = group.policy;
  if (present) applied["status"] = document::at(*own, {"status"});
  group.values = api::read_policy(document::Field(applied)).values;
}

// A later group's nodes may also match an earlier group's selector.
void PolicyWriter::write(PoolAdvice& pool) {
  std::optional<std::int64_t> above;
  for (GroupAdvice& group : pool.groups) {
    write_group(pool, group, above);
    above = document::integer_at(group.policy, {"spec", "priority"});
  }
}

}  // namespace tare::recommend
