#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "audit/prices.h"
#include "audit/totals.h"
#include "document/enum_names.h"
#include "fleet/inventory.h"
#include "fleet/scope.h"

namespace tare::audit {

using tare::name_of;  // which the overloads in this namespace would hide

/// From the most important.
enum class Severity { Critical, Warning, Info };
inline constexpr std::array<std::string_view, 3> kSeverityNames{"critical", "warning", "info"};

[[nodiscard]] constexpr std::string_view name_of(Severity severity) {
  return kSeverityNames[static_cast<std::size_t>(severity)];
}

/// From the most important.
BOOST_DEFINE_ENUM_CLASS(Reason, ReservesNothing, ReservesTooLittleMemory, DaemonsUnderMemoryPressure, RestartUnsafe,
                        BlockedBySizing, PolicyReservesTooLittle, PodsWouldNotFit, PolicyRefused, PoliciesTie,
                        ReservesTooLittleCpu, ReservesForFewerPods, DiffersFromPool, MostlyUnused, UseUnknown)

[[nodiscard]] constexpr Severity severity_of(Reason reason) {
  if (reason <= Reason::ReservesTooLittleMemory) return Severity::Critical;
  return reason <= Reason::DiffersFromPool ? Severity::Warning : Severity::Info;
}

struct Finding {
  Reason reason = Reason::ReservesNothing;
  std::string pool;  ///< empty for the whole cluster
  std::string message;
  std::vector<std::string> nodes;
  std::string command;  ///< to run next, as a shell takes it

  [[nodiscard]] Severity severity() const { return severity_of(reason); }
};

struct PoolAudit : fleet::PoolNodes {
  Totals totals;
  std::optional<Fill> fill;  ///< absent if the pods are unknown
};

/// Why a scenario is tried.
enum class Role { Given, Recommended, InForce, Preset };

[[nodiscard]] constexpr std::string_view name_of(Role role) {
  return std::array{"given", "recommended", "inForce", "preset"}[static_cast<std::size_t>(role)];
}

/// A scenario, and how the command line would name it again.
struct Candidate {
  Scenario scenario;
  std::vector<std::string> flags;
  Role role = Role::Preset;
  std::size_t in_force_on = 0;  ///< nodes that follow it as their formula
};

struct Question {
  std::vector<Candidate> candidates;
  Prices prices;
  fleet::Scope scope;
  std::vector<std::string> notes;  ///< what could not be read, and what it would add
  bool sees_prometheus = false;    ///< which was not asked, and --prometheus auto would find
  /// A command line for a subcommand and its flags, which reads what this audit read.
  std::function<std::string(std::vector<std::string>)> command_line;
};

/// It points into its fleet, which must outlive it.
struct Audit : Question {
  const fleet::Fleet* fleet = nullptr;
  std::vector<PoolAudit> pools;  ///< by their worst finding, and then by the memory that they hold back
  Totals total;
  std::vector<Finding> findings;  ///< the most important first

  /// By candidate. These are not kept, as they would be most of a large audit's memory.
  [[nodiscard]] std::vector<Prediction> predictions(const fleet::Node& node) const;
  /// The reasons of the findings that name each node, the most important first.
  [[nodiscard]] std::map<std::string, std::vector<Reason>> reasons_by_node() const;
  /// The index of the first candidate with this role.
  [[nodiscard]] std::optional<std::size_t> find_candidate(Role role) const;
};

[[nodiscard]] Audit make_audit(const fleet::Fleet& fleet, Question question);

}  // namespace tare::audit
