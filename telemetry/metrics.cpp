#include "telemetry/metrics.h"

#include <prometheus/text_serializer.h>

#include <algorithm>

namespace tare::telemetry {

Scrape::Scrape(const Labels& common) {
  for (const auto& [name, value] : common) common_.push_back({std::string(name), value});
}

void Scrape::add(std::string_view name, std::string_view help, double value, const Labels& labels) {
  using prometheus::MetricType;
  auto family = std::find_if(families_.rbegin(), families_.rend(), [&](const auto& each) { return each.name == name; });
  if (family == families_.rend()) {
    const MetricType type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
    families_.push_back({std::string(name), std::string(help), type});
    family = families_.rbegin();
  }
  prometheus::ClientMetric& series = family->metric.emplace_back();
  (family->type == MetricType::Counter ? series.counter.value : series.gauge.value) = value;
  series.label.reserve(common_.size() + labels.size());
  series.label.assign(common_.begin(), common_.end());
  for (const auto& [label, text] : labels) series.label.push_back({std::string(label), text});
}

std::string Scrape::text() const { return prometheus::TextSerializer().Serialize(families_); }

}  // namespace tare::telemetry
