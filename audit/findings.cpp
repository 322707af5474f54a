#include "audit/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "audit/outliers.h"
#include "audit/words.h"
#include "document/phrases.h"
#include "k8s/objects/condition.h"
#include "reservation/presets.h"

namespace tare::audit {
namespace {

using Words = std::vector<std::string>;

bool reserves_nothing(const fleet::Node& node) {
  // A kubelet with nothing configured holds this back.
  constexpr Bytes kDefaultEvictionThreshold{100 * kMi};
  return node.split ? node.reserved().memory() == Bytes() : node.held_back().memory() <= kDefaultEvictionThreshold;
}

std::int64_t shortfall(const fleet::Node& node, Resource r) {
  if (!node.usage || reserves_nothing(node)) return 0;
  return node.usage->amounts.of(r) - room_for_daemons(node).of(r);
}

// A sentence to follow another, or nothing.
std::string name_largest_services(const fleet::Node& node, Resource r) {
  const std::string services = node.report ? api::describe_largest(node.report->daemons, r) : "";
  return services.empty() ? "" : fmt::format(" The largest there: {}.", services);
}

std::string describe_tie(std::string_view subject, const Words& names) {
  return fmt::format("{} {} tie in priority, so none of them applies; give one a higher spec.priority.", subject,
                     fmt::join(names, " and "));
}

class PoolFindings {
 public:
  PoolFindings(const Audit& audit, const PoolAudit& pool, std::vector<Finding>& findings)
      : audit_(audit), pool_(pool), findings_(findings) {}

  void check_reservations() {
    if (const auto nodes = where(reserves_nothing); !nodes.empty()) {
      add(Reason::ReservesNothing, nodes, "No memory is reserved, so pods can starve the kubelet and the runtime.",
          find_values());
    }
    for (const Resource r : fleet::kShown) {
      auto nodes = where([&](const fleet::Node& node) { return shortfall(node, r) > 0; });
      if (nodes.empty()) continue;
      std::stable_sort(nodes.begin(), nodes.end(),
                       [&](auto* a, auto* b) { return shortfall(*a, r) > shortfall(*b, r); });
      const fleet::Node& worst = *nodes[0];
      add(r == Resource::Cpu ? Reason::ReservesTooLittleCpu : Reason::ReservesTooLittleMemory, nodes,
          fmt::format("Daemons use more {} than is {}: on {}, {} against {} ({}).{}",
                      r == Resource::Cpu ? "CPU" : "memory", worst.split ? "reserved" : "held back", worst.name,
                      in_words(worst.usage->amounts, r), in_words(room_for_daemons(worst), r),
                      describe_source(*worst.usage), name_largest_services(worst, r)),
          find_values());
    }
  }

  void check_pressure() {
    const auto nodes = where([](const fleet::Node& node) {
      return node.report && !node.report->is_stale() && node.report->daemons.is_under_pressure();
    });
    if (nodes.empty()) return;
    add(Reason::DaemonsUnderMemoryPressure, nodes,
        fmt::format("Daemons are waiting for memory: on {}, {}.{}", nodes[0]->name,
                    api::describe_pressure(nodes[0]->report->daemons),
                    name_largest_services(*nodes[0], Resource::Memory)),
        tare("top", {"--sort", "short"}));
  }

  void check_pod_counts() {
    const auto nodes = where(
        [](const fleet::Node& node) { return node.reserved_for_pods > 0 && node.reserved_for_pods < node.max_pods; });
    if (nodes.empty()) return;
    add(Reason::ReservesForFewerPods, nodes,
        fmt::format("Memory is reserved for fewer pods than are allowed: on {}, for {} of {}.", nodes[0]->name,
                    nodes[0]->reserved_for_pods, nodes[0]->max_pods),
        has_recommendation() ? tare("recommend", {}) : tare("top", {"--policy", nodes[0]->formulas.at(0)}));
  }

  void check_ties_in_cluster(const std::map<std::string, rollout::Claim>& claims) {
    const auto nodes = where([&](const fleet::Node& node) { return rollout::choose(claims, node.labels).size() > 1; });
    if (nodes.empty()) return;
    add(Reason::PoliciesTie, nodes, describe_tie("The cluster's policies", rollout::choose(claims, nodes[0]->labels)),
        tare("top", {}));
  }

  void check_restarts() {
    const auto nodes = where(
        [](const fleet::Node& node) { return node.report && node.report->restart && !node.report->restart->safe; });
    if (nodes.empty()) return;
    const auto& causes = nodes[0]->report->restart->findings;
    add(Reason::RestartUnsafe, nodes,
        "A restart of the kubelet is unsafe" +
            (causes.empty() ? "" : fmt::format(": on {}, {}", nodes[0]->name, causes[0].reason)) + ".",
        tare("top", {}));
  }

  void check_deadlock(const std::string& name, const Json& policy) {
    const auto condition = k8s::read_condition(document::at(policy, {"status"}), "BlockedBySizing");
    if (!condition.is_true) return;
    const auto nodes = where([&](const fleet::Node& node) {
      return node.report && node.report->policy == name && node.report->state == rollout::State::Blocked;
    });
    if (nodes.empty()) return;
    add(Reason::BlockedBySizing, nodes, fmt::format("A policy waits for {}.", condition.message), tare("top", {}));
  }

  void check_outliers() {
    // Nodes with no pool have nothing in common.
    const auto outliers = pool_.pool.name == fleet::kNoPool ? std::vector<Outlier>() : find_outliers(pool_.nodes);
    if (outliers.empty()) return;
    std::vector<const fleet::Node*> nodes;
    nodes.reserve(outliers.size());
    for (const Outlier& each : outliers) nodes.push_back(each.node);
    const auto [odd, usual] = outliers[0];
    add(Reason::DiffersFromPool, nodes,
        fmt::format("Reservations differ within the pool: {} holds back {}, and {} {}{}.", odd->name,
                    in_words(odd->held_back()), usual->name, in_words(usual->held_back()),
                    usual->formulas.empty() ? "" : ", by the formula of " + usual->formulas[0]),
        usual->formulas.empty() ? tare("top", {"--sort", "reserved"}) : tare("top", {"--policy", usual->formulas[0]}));
  }

  void check_unused() {
    static constexpr std::chrono::days kSpanThatHasABusyHour{1};
    const auto nodes = where([](const fleet::Node& node) {
      return node.usage && node.usage->span >= kSpanThatHasABusyHour &&
             node.usage->amounts.memory().value * 2 < room_for_daemons(node).memory().value;
    });
    if (nodes.empty()) return;
    Totals totals;
    for (const fleet::Node* node : nodes) totals.add(*node, {});
    add(Reason::MostlyUnused, nodes,
        fmt::format("Daemons never used half of their memory: {} of {} stayed unused ({}).",
                    in_words(totals.unused, Resource::Memory), in_words(totals.room, Resource::Memory),
                    describe_sources(totals)),
        find_values(Goal::Saving));
  }

  void check_against_use(const Candidate& candidate) {
    for (const Resource r : {Resource::Memory, Resource::Cpu}) {
      const auto shortfall_of = [&](const fleet::Node& node) {
        return candidate.scenario.try_on(node).shortfall.of(r);
      };
      const auto nodes = where([&](const fleet::Node& node) { return shortfall_of(node) > 0; });
      if (nodes.empty()) continue;
      const fleet::Node& worst = **std::max_element(
          nodes.begin(), nodes.end(), [&](auto* a, auto* b) { return shortfall_of(*a) < shortfall_of(*b); });
      const Prediction prediction = candidate.scenario.try_on(worst);
      add(Reason::PolicyReservesTooLittle, nodes,
          fmt::format("{} {} reserve less {} than daemons use: on {}, {} against {} ({}).", candidate.scenario.name(),
                      prediction.change.is_exact() ? "would" : "may", r == Resource::Cpu ? "CPU" : "memory", worst.name,
                      in_words(prediction.reserved, r), in_words(worst.usage->amounts, r),
                      describe_source(*worst.usage)),
          find_values());
    }
  }

  void check_ties(const Candidate& candidate) {
    const auto nodes = where([&](const fleet::Node& node) { return candidate.scenario.try_on(node).is_tie(); });
    if (nodes.empty()) return;
    add(Reason::PoliciesTie, nodes, describe_tie("The policies", candidate.scenario.try_on(*nodes[0]).policies),
        tare("top", candidate.flags));
  }

  void check_refusals(const Candidate& candidate) {
    std::vector<const fleet::Node*> unfit;
    std::vector<const fleet::Node*> refused;
    Words pods;
    std::string cause;
    for (const fleet::Node* node : pool_.nodes) {
      const Prediction prediction = candidate.scenario.try_on(*node);
      for (const fleet::Pod* pod : prediction.rejected) pods.push_back(pod->name);
      if (!prediction.fits()) unfit.push_back(node);
      const auto other = std::find_if(prediction.refusals.begin(), prediction.refusals.end(),
                                      [](const Refusal& each) { return each.reason != "PodsWouldNotFit"; });
      if (other == prediction.refusals.end()) continue;
      if (refused.empty())
        cause = fmt::format("on {}, {}{}", node->name, other->is_certain ? "" : "at worst, ", other->message);
      refused.push_back(node);
    }
    const std::string& name = candidate.scenario.name();
    if (!unfit.empty()) {
      add(Reason::PodsWouldNotFit, unfit,
          fmt::format("Under {}, up to {} would no longer fit: {}.", name, count_of(pods.size(), "pod"),
                      first_few(pods)),
          tare("top", candidate.flags));
    }
    if (!refused.empty())
      add(Reason::PolicyRefused, refused, fmt::format("The agent would refuse {}: {}.", name, cause),
          tare("top", candidate.flags));
  }

 private:
  enum class Goal { Safety, Saving };

  template <typename Predicate>
  std::vector<const fleet::Node*> where(const Predicate& holds) const {
    std::vector<const fleet::Node*> nodes;
    std::copy_if(pool_.nodes.begin(), pool_.nodes.end(), std::back_inserter(nodes),
                 [&](auto* node) { return holds(*node); });
    return nodes;
  }

  [[nodiscard]] std::string tare(const char* command, Words flags) const {
    flags.insert(flags.begin(), command);
    if (!pool_.pool.selector.empty()) flags.insert(flags.end(), {"-l", pool_.pool.selector});
    return audit_.command_line(std::move(flags));
  }

  [[nodiscard]] bool has_recommendation() const {
    const auto index = audit_.find_candidate(Role::Recommended);
    return index && pool_.totals.trials[*index].selected > 0;
  }

  /// Of the presets that are short on the fewest nodes, the default or else the one that leaves pods the most memory.
  [[nodiscard]] std::string best_preset(Goal goal) const {
    std::string best(reservation::kDefaultPreset);
    if (pool_.totals.measured == 0) return best;
    std::optional<std::tuple<std::size_t, std::size_t, bool, std::int64_t>> best_rank;
    for (std::size_t i = 0; i < audit_.candidates.size(); ++i) {
      const Candidate& candidate = audit_.candidates[i];
      if (candidate.role != Role::Preset && candidate.role != Role::InForce) continue;
      const Trial& trial = pool_.totals.trials[i];
      const bool is_preferred = goal == Goal::Safety && candidate.flags.at(1) == reservation::kDefaultPreset;
      const std::tuple rank(trial.short_of_memory, trial.short_of_cpu, !is_preferred,
                            -trial.change.worst.memory().value);
      if (best_rank && *best_rank <= rank) continue;
      best_rank = rank;
      best = candidate.flags.at(1);
    }
    return best;
  }

  [[nodiscard]] std::string find_values(Goal goal = Goal::Safety) const {
    if (has_recommendation()) return tare("recommend", {});
    if (audit_.sees_prometheus) return tare("recommend", {"--prometheus", "auto"});
    return tare("top", {"--policy", best_preset(goal)});
  }

  void add(Reason reason, const std::vector<const fleet::Node*>& nodes, std::string message, std::string command) {
    Finding& finding =
        findings_.emplace_back(Finding{reason, pool_.pool.name, std::move(message), {}, std::move(command)});
    for (const fleet::Node* node : nodes) finding.nodes.push_back(node->name);
  }

  const Audit& audit_;
  const PoolAudit& pool_;
  std::vector<Finding>& findings_;
};

Finding find_unmeasured(const Audit& audit) {
  Finding unknown{Reason::UseUnknown, "",
                  "The daemons' peak use is unknown, so a reservation that is too small or too large may not show. "
                  "Prometheus or Tare's observing agent would measure it."};
  unknown.command =
      audit.command_line(audit.sees_prometheus ? Words{"recommend", "--prometheus", "auto"} : Words{"top"});
  for (const PoolAudit& pool : audit.pools) {
    for (const fleet::Node* node : pool.nodes) {
      if (!node->usage || !node->usage->is_peak()) unknown.nodes.push_back(node->name);
    }
  }
  return unknown;
}

}  // namespace

std::vector<Finding> find_all(const Audit& audit) {
  std::vector<Finding> findings;
  const auto claims = claims_of(*audit.fleet);
  for (const PoolAudit& pool : audit.pools) {
    PoolFindings found(audit, pool, findings);
    found.check_reservations();
    found.check_pressure();
    found.check_pod_counts();
    found.check_ties_in_cluster(claims);
    found.check_restarts();
    for (const auto& [name, policy] : audit.fleet->policies) found.check_deadlock(name, policy);
    found.check_outliers();
    found.check_unused();
    for (const Candidate& candidate : audit.candidates) {
      if (candidate.role != Role::Given) continue;
      found.check_against_use(candidate);
      found.check_ties(candidate);
      found.check_refusals(candidate);
    }
  }
  if (Finding unknown = find_unmeasured(audit); !unknown.nodes.empty()) findings.push_back(std::move(unknown));
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return a.reason != b.reason ? a.reason < b.reason : a.nodes.size() > b.nodes.size();
  });
  return findings;
}

}  // namespace tare::audit
