#include "audit/formulas.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "api/policy.h"
#include "reservation/presets.h"

namespace tare::audit {
namespace {

using reservation::Accounts;

struct Formula {
  reservation::Policy policy;
  bool takes_nominal_memory = false;
};

std::vector<Formula> vendors_formulas() {
  std::vector<Formula> formulas;
  for (const reservation::Preset& preset : reservation::presets()) {
    const Json object = document::parse_first(preset.text, preset.name);
    formulas.push_back({api::parse_policy(preset.text, preset.name).values,
                        document::at(object, {"metadata", "annotations", "tare.dev/vendor-memory"}) == "nominal"});
  }
  return formulas;
}

// A Node does not tell its nominal memory, so this tries MemTotal and then each round size a little above it.
std::optional<Accounts> matching_accounts(const Formula& formula, const Node& node) {
  constexpr std::int64_t kRounding = 2 * kMi;
  constexpr std::int64_t kLargestMachine = 65536 * kGi;
  const Resources held = node.held_back();
  const std::int64_t total = node.capacity.memory().value;
  const std::int64_t step = total < 16 * kGi ? 256 * kMi : total < 1024 * kGi ? kGi : 16 * kGi;
  const bool tries_more = formula.takes_nominal_memory && total < kLargestMachine;
  reservation::KubeletValues kubelet = reservation::default_kubelet();
  if (node.max_pods > 0) kubelet.max_pods = node.max_pods;
  reservation::Machine machine{node.capacity};
  for (std::int64_t size = total; size <= (tries_more ? total + total / 10 + step : total);
       size += step - size % step) {
    machine.capacity[Resource::Memory] = size;
    const Accounts accounts = reservation::make_plan(formula.policy, machine, kubelet).accounts;
    const std::int64_t excess = accounts.reserved(Resource::Memory) - held.memory().value;
    if (std::abs(accounts.reserved(Resource::Cpu) - held.cpu().value) > 1 || excess > kRounding) break;
    if (excess >= -kRounding) return accounts;
  }
  return std::nullopt;
}

// The formula's shares, made to add up to what the node really holds back.
Accounts fitted(Accounts accounts, const Resources& held) {
  for (const Resource r : kAllocatable) {
    accounts.eviction[r] = std::min(accounts.eviction.of(r), held.of(r));
    const std::int64_t reserved = held.of(r) - accounts.eviction.of(r);
    const bool is_system_only = accounts.kube.of(r) == 0 && accounts.system.of(r) > 0;
    accounts.system[r] = is_system_only ? reserved : std::min(accounts.system.of(r), reserved);
    accounts.kube[r] = reserved - accounts.system.of(r);
  }
  return accounts;
}

struct Match {
  std::vector<std::string> names;
  std::optional<Accounts> split;
};

Match match(const std::vector<Formula>& formulas, const Node& node) {
  Match found;
  for (const Formula& formula : formulas) {
    const auto accounts = matching_accounts(formula, node);
    if (!accounts) continue;
    const Accounts split = fitted(*accounts, node.held_back());
    const auto agrees = [&](Resource r) {
      const std::int64_t rounding = r == Resource::Cpu ? 1 : 2 * kMi;
      return std::abs(split.system.of(r) - found.split->system.of(r)) <= rounding &&
             split.eviction.of(r) == found.split->eviction.of(r);
    };
    if (found.names.empty()) found.split = split;
    if (found.split && !std::all_of(kShown.begin(), kShown.end(), agrees)) found.split.reset();
    found.names.push_back(formula.policy.name);
  }
  return found;
}

}  // namespace

void match_formulas(std::vector<Node>& nodes) {
  const std::vector<Formula> formulas = vendors_formulas();
  std::map<std::vector<std::int64_t>, Match> by_shape;
  for (Node& node : nodes) {
    std::vector<std::int64_t> shape{node.max_pods, node.huge_pages.value};
    for (const Resource r : kAllocatable) shape.insert(shape.end(), {node.capacity.of(r), node.allocatable.of(r)});
    const auto [entry, is_new] = by_shape.try_emplace(std::move(shape));
    if (is_new) entry->second = match(formulas, node);
    node.formulas = entry->second.names;
    if (!node.split) node.split = entry->second.split;
  }
}

}  // namespace tare::audit
