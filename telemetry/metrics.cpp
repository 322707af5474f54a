#include "telemetry/metrics.h"

#include <prometheus/text_serializer.h>

#include <algorithm>

namespace tare::telemetry {

void Scrape::add(std::string_view name, std::string_view help, double value, const Labels& labels) {
  auto family = std::find_if(families_.rbegin(), families_.rend(), [&](const auto& each) { return each.name == name; });
  if (family == families_.rend()) {
    const auto type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    families_.push_back({std::string(name), std::string(help), type});
    family = families_.rbegin();
  }
  prometheus::ClientMetric& series = family->metric.emplace_back();
  series.label.reserve(common_.size() + labels.size());
  series.label.insert(series.label.end(), common_.begin(), common_.end());
  series.label.insert(series.label.end(), labels.begin(), labels.end());
  series.gauge.value = series.counter.value = value;
}

std::string Scrape::text() const { return prometheus::TextSerializer().Serialize(families_); }

}  // namespace tare::telemetry
