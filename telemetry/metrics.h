#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tare::telemetry {

/// The series of one scrape, in Prometheus' text format. It is built afresh each time, so what has gone leaves none.
class Scrape {
 public:
  using Labels = std::vector<std::pair<std::string_view, std::string>>;

  /// `common` labels go on every series.
  explicit Scrape(const Labels& common = {});

  /// A name that ends in _total is a counter, and any other a gauge.
  void add(std::string_view name, std::string_view help, double value, const Labels& labels = {});

  [[nodiscard]] std::string text() const;

 private:
  std::vector<prometheus::ClientMetric::Label> common_;
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace tare::telemetry
