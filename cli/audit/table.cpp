#include "cli/audit/table.h"

#include <fmt/format.h>

#include "audit/words.h"
#include "cli/columns.h"
#include "cli/terminal.h"

namespace tare::cli {
namespace {

using audit::Audit;
using audit::Totals;

/// A heading, a row for each pool, and one for the total if there are several.
template <typename Cells>
std::vector<Row> pool_rows(const Audit& audit, Row headings, const Cells& cells) {
  std::vector<Row> rows{std::move(headings)};
  const auto add = [&](const std::string& name, const Totals& totals) {
    Row& row = rows.emplace_back(cells(totals));
    row.insert(row.begin(), printable(name));
  };
  for (const audit::PoolAudit& pool : audit.pools) add(pool.pool.name, pool.totals);
  if (audit.pools.size() > 1) add("total", audit.total);
  return rows;
}

void drop_column(std::size_t index, std::vector<Row>& rows, std::string& alignment) {
  for (Row& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(index));
  alignment.erase(index, 1);
}

std::string cost(const Audit& audit, const Resources& amounts) {
  return audit.prices ? printable(describe_cost(*audit.prices, amounts)) : "";
}

std::string held_table(const Audit& audit) {
  auto rows = pool_rows(
      audit, {"POOL", "NODES", "CPU HELD", "", "MEMORY HELD", "", "A MONTH", "FORMULA"}, [&](const Totals& t) {
        const auto share = [&](Resource r) { return reservation::describe_share(t.held_back.of(r), t.capacity.of(r)); };
        return Row{std::to_string(t.nodes), Cell(t.held_back, Resource::Cpu),
                   share(Resource::Cpu),    Cell(t.held_back, Resource::Memory),
                   share(Resource::Memory), cost(audit, t.held_back),
                   describe_formulas(t)};
      });
  std::string alignment = "lrrrrrrl";
  if (!audit.prices) drop_column(6, rows, alignment);
  return columns(rows, alignment) + "Held is kube-reserved, system-reserved and the eviction threshold.\n";
}

std::string use_table(const Audit& audit) {
  const auto cells = [](const Totals& t) {
    return Row{Cell(t.room, Resource::Cpu), Cell(t.used, Resource::Cpu), Cell(t.room, Resource::Memory),
               Cell(t.used, Resource::Memory), describe_sources(t)};
  };
  return columns(pool_rows(audit, {"POOL", "CPU RESERVED", "USED", "MEMORY RESERVED", "USED", "SOURCE"}, cells),
                 "lrrrrl") +
         "Of the measured nodes. Reserved leaves out the eviction threshold where a NodeReport or a formula tells "
         "it.\n";
}

std::string what_if_table(const Audit& audit) {
  std::vector<Row> rows{{"WHAT IF", "CPU", "MEMORY", "A MONTH", "NODES REFUSED", "PODS NOT FITTING"}};
  for (std::size_t i = 0; i < audit.candidates.size(); ++i) {
    const auto add = [&](const std::string& name, const audit::Trial& trial) {
      const auto& [worst, best] = trial.change;
      const std::string least = cost(audit, worst);
      const std::string most = cost(audit, best);
      rows.push_back({printable(name), Cell(worst, best, Resource::Cpu, true),
                      Cell(worst, best, Resource::Memory, true), least == most ? least : least + " to " + most,
                      std::to_string(trial.refused),
                      audit.fleet->has_pods ? std::to_string(trial.rejected_pods) : "-"});
    };
    add(audit.candidates[i].scenario.name(), audit.total.trials[i]);
    if (!audit.candidates[i].is_given || audit.pools.size() == 1) continue;
    for (const audit::PoolAudit& pool : audit.pools) {
      if (pool.totals.trials[i].selected > 0) add("  " + pool.pool.name, pool.totals.trials[i]);
    }
  }
  std::string alignment = "lrrrrr";
  if (!audit.prices) drop_column(3, rows, alignment);
  return columns(rows, alignment) +
         "Changes of allocatable: above zero is more for pods. A policy keeps the values that it does not set, so a "
         "node\n"
         "that shows only their sum gets a range, and the counts are for its worst end. --policy NAME gives detail.\n";
}

std::string findings_text(const Audit& audit) {
  std::string text = paint(Ink::Bold, audit.findings.empty() ? "No findings." : "Findings") + "\n";
  for (const audit::Finding& each : audit.findings) {
    constexpr std::array kInks{Ink::Red, Ink::Yellow, Ink::Blue};
    text += fmt::format(
        "{} {}{}\n         {}: {}\n         next: {}\n",
        paint(kInks.at(static_cast<std::size_t>(each.severity())), fmt::format("{:8}", name_of(each.severity()))),
        each.pool.empty() ? "" : printable(each.pool) + ": ", printable(each.message),
        audit::count_of(each.nodes.size(), "node"), printable(audit::first_few(each.nodes)), printable(each.command));
  }
  return text;
}

}  // namespace

std::string audit_table(const Audit& audit) {
  const audit::Verdict verdict = verdict_of(audit);
  std::vector<std::string> parts{paint(Ink::Bold, verdict.risk) + "\n" + printable(verdict.held_back) + "\n",
                                 held_table(audit)};
  if (audit.total.measured > 0) {
    parts[0] += printable(verdict.use) + "\n";
    parts.push_back(use_table(audit));
  }
  parts.push_back(what_if_table(audit));
  if (!audit.notes.empty()) parts.emplace_back();
  for (const std::string& note : audit.notes) parts.back() += printable(note) + "\n";
  parts.push_back(findings_text(audit));
  return fmt::format("{}", fmt::join(parts, "\n"));
}

}  // namespace tare::cli
