#pragma once

#include <string>

#include "audit/audit.h"

/// An audit's figures in words, the same in every output.
namespace tare::audit {

[[nodiscard]] constexpr std::string_view name_of(Source source) {
  return std::array{"NodeReport", "Prometheus", "kubelet", "metrics.k8s.io"}[static_cast<std::size_t>(source)];
}

/// "0.11 CPU", "1.5Gi".
[[nodiscard]] std::string in_words(const Resources& amounts, Resource resource);
/// "0.11 CPU and 1.5Gi of memory".
[[nodiscard]] std::string in_words(const Resources& amounts);
/// "1,234 USD".
[[nodiscard]] std::string describe_cost(const Prices& prices, const Resources& amounts);

/// "Prometheus, peak over 6d23h", or "kubelet, one instant".
[[nodiscard]] std::string describe_source(const Usage& usage);
[[nodiscard]] std::string describe_sources(const Totals& totals);
[[nodiscard]] std::string describe_formulas(const Totals& totals);

struct Verdict {
  std::string risk;
  std::string held_back;
  std::string use;  ///< empty if no node is measured
};

[[nodiscard]] Verdict verdict_of(const Audit& audit);

}  // namespace tare::audit
