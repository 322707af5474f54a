#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/inventory.h"
#include "audit/totals.h"

namespace tare::audit {

/// For an hour, in the user's own currency.
struct Prices {
  double cpu = 0;
  double gibibyte = 0;
  std::string currency;

  /// For 730 hours.
  [[nodiscard]] double monthly(const Resources& amounts) const;
};

/// From the most important.
enum class Severity { Critical, Warning, Info };
inline constexpr std::array<std::string_view, 3> kSeverityNames{"critical", "warning", "info"};

[[nodiscard]] constexpr std::string_view name_of(Severity severity) {
  return kSeverityNames[static_cast<std::size_t>(severity)];
}

/// From the most important, within a severity.
enum class Reason {
  ReservesNothing,
  ReservesTooLittleMemory,
  RestartUnsafe,
  PodsWouldNotFit,
  PolicyRefused,
  ReservesTooLittleCpu,
  DiffersFromPool,
  MostlyUnused,
  UseUnknown,
};

[[nodiscard]] constexpr std::string_view name_of(Reason reason) {
  return std::array{"ReservesNothing", "ReservesTooLittleMemory", "RestartUnsafe",   "PodsWouldNotFit",
                    "PolicyRefused",   "ReservesTooLittleCpu",    "DiffersFromPool", "MostlyUnused",
                    "UseUnknown"}[static_cast<std::size_t>(reason)];
}

struct Finding {
  Reason reason = Reason::ReservesNothing;
  std::string pool;  ///< empty for the whole cluster
  std::string message;
  std::vector<std::string> nodes;
  std::vector<std::string> next;  ///< the words of the command to run
  std::string command;            ///< and those as a shell takes them, which is left to the caller

  [[nodiscard]] Severity severity() const {
    return reason <= Reason::ReservesTooLittleMemory ? Severity::Critical
           : reason <= Reason::DiffersFromPool       ? Severity::Warning
                                                     : Severity::Info;
  }
};

struct PoolAudit : PoolNodes {
  Totals totals;
};

/// A scenario, and how the command line would name it again.
struct Candidate {
  Scenario scenario;
  std::vector<std::string> flags;
  bool is_given = false;  ///< by the user, and not one of the presets that are always tried
};

struct Question {
  std::vector<Candidate> candidates;
  std::optional<Prices> prices;
  std::string origin;  ///< the cluster or the file
  Time at;
  std::vector<std::string> notes;  ///< what could not be read, and what it would add
};

/// It points into its fleet, which must outlive it.
struct Audit : Question {
  const Fleet* fleet = nullptr;
  std::vector<PoolAudit> pools;  ///< those that hold back the most memory first
  Totals total;
  std::vector<Finding> findings;  ///< the most important first

  /// By candidate. These are not kept, as they would be most of a large audit's memory.
  [[nodiscard]] std::vector<Outcome> outcomes(const Node& node) const;
  /// The reasons of the findings that name each node.
  [[nodiscard]] std::map<std::string, std::vector<std::string_view>> reasons_by_node() const;
};

[[nodiscard]] Audit make_audit(const Fleet& fleet, Question question);

}  // namespace tare::audit
