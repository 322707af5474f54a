#pragma once

#include <prometheus/metric_family.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace tare::telemetry {

/// The series of one scrape. Each scrape builds its own, so a series goes when its subject does.
class Scrape {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  /// Every series carries `common`.
  explicit Scrape(Labels common = {}) : common_(std::move(common)) {}

  /// A name that ends in _total is a counter, any other a gauge.
  void add(std::string_view name, std::string_view help, double value, const Labels& labels = {});

  /// Prometheus' text format.
  [[nodiscard]] std::string text() const;

 private:
  Labels common_;
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace tare::telemetry
