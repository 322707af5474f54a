#include "audit/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace tare::audit {
namespace {

std::string describe_span(Source source, Seconds shortest, Seconds longest) {
  if (longest == Seconds()) return fmt::format("{}, one instant", name_of(source));
  const std::string from = k8s::describe_duration(shortest);
  const std::string to = k8s::describe_duration(longest);
  return fmt::format("{}, peak over {}", name_of(source), from == to ? from : from + " to " + to);
}

std::string with_count(const std::string& text, std::size_t count, const Totals& totals) {
  return count == totals.nodes ? text : fmt::format("{} ({})", text, count);
}

std::string describe_risk(const Audit& audit) {
  std::set<std::string_view> at_risk;
  for (const Finding& finding : audit.findings) {
    if (finding.severity() == Severity::Critical) at_risk.insert(finding.nodes.begin(), finding.nodes.end());
  }
  if (!at_risk.empty()) {
    return fmt::format("{} of {} {} too little memory for daemons.", at_risk.size(),
                       count_of(audit.total.nodes, "node"), at_risk.size() == 1 ? "reserves" : "reserve");
  }
  if (audit.total.measured == 0) return "Every node reserves memory. Whether that is enough has not been measured.";
  const bool all = audit.total.measured == audit.total.nodes;
  return fmt::format("No {}node was seen to need more memory than it reserves.", all ? "" : "measured ");
}

}  // namespace

std::string in_words(const Resources& amounts, Resource resource) {
  if (resource != Resource::Cpu) return reservation::describe_amount(resource, amounts.of(resource));
  const double cores = static_cast<double>(amounts.cpu().value) / 1000;
  return std::abs(cores) < 100 ? fmt::format("{:.3g} CPU", cores) : fmt::format("{:.0f} CPU", cores);
}

std::string in_words(const Resources& amounts) {
  const std::string memory = in_words(amounts, Resource::Memory) + " of memory";
  return amounts[Resource::Cpu] ? in_words(amounts, Resource::Cpu) + " and " + memory : memory;
}

std::string describe_cost(const Prices& prices, const Resources& amounts) {
  const double cost = prices.monthly(amounts);
  std::string digits = fmt::format("{:.0f}", std::abs(cost));
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return fmt::format("{}{}{}{}", cost < 0 && digits != "0" ? "-" : "", digits, prices.currency.empty() ? "" : " ",
                     prices.currency);
}

std::string describe_source(const Usage& usage) { return describe_span(usage.source, usage.span, usage.span); }

std::string describe_sources(const Totals& totals) {
  std::vector<std::string> kinds;
  for (const auto& [kind, each] : totals.evidence) {
    kinds.push_back(with_count(describe_span(kind.first, each.shortest, each.longest), each.nodes, totals));
  }
  return kinds.empty() ? "not measured" : fmt::format("{}", fmt::join(kinds, "; "));
}

std::string describe_formulas(const Totals& totals) {
  std::vector<std::string> kinds;
  for (const auto& [names, count] : totals.formulas) {
    if (!names.empty()) kinds.push_back(with_count(names, count, totals));
  }
  return kinds.empty() ? "none" : fmt::format("{}", fmt::join(kinds, ", "));
}

Verdict verdict_of(const Audit& audit) {
  const Totals& total = audit.total;
  const auto share = [&](Resource r) {
    return reservation::describe_share(total.held_back.of(r), total.capacity.of(r));
  };
  const auto cost = [&](const Resources& amounts) {
    return audit.prices ? fmt::format(", which costs {} a month", describe_cost(*audit.prices, amounts)) : "";
  };
  Verdict verdict{
      describe_risk(audit),
      fmt::format("Held back from pods on {}: {} ({}) and {} of memory ({}){}.", count_of(total.nodes, "node"),
                  in_words(total.held_back, Resource::Cpu), share(Resource::Cpu),
                  in_words(total.held_back, Resource::Memory), share(Resource::Memory), cost(total.held_back))};
  if (total.measured > 0) {
    const bool all_peaks =
        std::all_of(total.evidence.begin(), total.evidence.end(), [](const auto& each) { return each.first.second; });
    verdict.use =
        fmt::format("{}, daemons on {} left {} unused{}.", all_peaks ? "At their peak" : "At the moment of measuring",
                    count_of(total.measured, "node"), in_words(total.unused), cost(total.unused));
  }
  return verdict;
}

}  // namespace tare::audit
