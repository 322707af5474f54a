#include "telemetry/metrics.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare::telemetry {
namespace {

// Each as name="value", with a comma after it.
void append_labels(std::string& text, const Scrape::Labels& labels) {
  for (const auto& [name, value] : labels) {
    text.append(name).append("=\"");
    for (const char c : value) {
      if (c == '\\' || c == '"' || c == '\n') text += '\\';
      text += c == '\n' ? 'n' : c;
    }
    text += "\",";
  }
}

}  // namespace

Scrape::Scrape(const Labels& common) { append_labels(common_, common); }

void Scrape::add(std::string_view name, std::string_view help, double value, const Labels& labels) {
  auto family = std::find_if(families_.rbegin(), families_.rend(), [&](const auto& each) { return each.name == name; });
  if (family == families_.rend()) {
    const char* type = name.ends_with("_total") ? "counter" : "gauge";
    families_.push_back({std::string(name), fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type)});
    family = families_.rbegin();
  }
  std::string& text = family->text.append(name);
  if (!common_.empty() || !labels.empty()) {
    append_labels(text.append("{").append(common_), labels);
    text.back() = '}';
  }
  fmt::format_to(std::back_inserter(text), " {}\n", value);
}

std::string Scrape::text() const {
  std::string text;
  for (const Family& family : families_) text += family.text;
  return text;
}

}  // namespace tare::telemetry
