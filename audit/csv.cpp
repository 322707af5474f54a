#include <fmt/format.h>

#include <cctype>

#include "audit/output.h"
#include "audit/words.h"

namespace tare::audit {
namespace {

// A spreadsheet runs what starts like a formula, and rewrites what looks like a number or a date, quoted or not.
std::string csv_text(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\r\n");
  const bool is_formula =
      first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  const bool is_number = !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0 &&
                         text.find_first_not_of("0123456789.eE-") == std::string_view::npos &&
                         text.find('.') == text.rfind('.');
  std::string quoted = is_formula || is_number ? "\"'" : "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// One node's line, and the headings that go with it.
struct CsvLine {
  std::vector<std::string> headings;
  std::vector<std::string> cells;
  bool needs_headings = false;

  void add(std::string_view heading, std::string cell) {
    if (needs_headings) headings.push_back(csv_text(heading));
    cells.push_back(std::move(cell));
  }
  void add(const std::string& heading, const Resources& amounts) {
    for (const Resource r : fleet::kShown) {
      add(fmt::format("{}.{}", heading, names_of(r).json), amounts[r] ? std::to_string(amounts.of(r)) : "");
    }
  }
};

void fill(const Audit& audit, const fleet::Node& node, const std::vector<Reason>& reasons, CsvLine& line) {
  line.add("node", csv_text(node.name));
  line.add("pool", csv_text(node.pool.name));
  line.add("formulas", csv_text(fmt::format("{}", fmt::join(node.formulas, " "))));
  line.add("findings", csv_text(fmt::format("{}", fmt::join(reason_names(reasons), " "))));
  line.add("capacity", node.capacity);
  line.add("allocatable", node.allocatable);
  line.add("heldBack", node.held_back());
  line.add("reserved", node.reserved());
  line.add("requested", audit.fleet->has_pods ? node.requested : Resources());
  if (const auto& units = audit.prices.units) {
    line.add("monthlyCost", fmt::format("{:.2f}", units->monthly(node.held_back())));
  }
  const auto& usage = node.usage;
  line.add("daemons", usage ? usage->amounts : Resources());
  line.add("daemons.source", usage ? csv_text(name_of(usage->source)) : "");
  line.add("daemons.statistic", usage ? csv_text(usage->is_peak() ? "peak" : "instant") : "");
  line.add("daemons.spanSeconds", usage ? std::to_string(usage->span.count()) : "");
  const std::vector<Prediction> predictions = audit.predictions(node);
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    const std::string& name = audit.candidates[i].scenario.name();
    line.add(name + ".change", predictions[i].change.worst);
    line.add(name + ".changeAtBest", predictions[i].change.best);
    line.add(name + ".rejectedPods", audit.fleet->has_pods ? std::to_string(predictions[i].rejected.size()) : "");
  }
  line.add("daemons.ageSeconds", usage ? std::to_string(usage->age.count()) : "");
  line.add("instanceType", csv_text(node.instance_type()));
  const auto price = audit.prices.monthly(node);
  line.add("monthlyNodeCost", price ? fmt::format("{:.2f}", *price) : "");
}

}  // namespace

void write_csv(const Audit& audit, const Sink& sink) {
  auto reasons = audit.reasons_by_node();
  for (const fleet::Node& node : audit.fleet->nodes) {
    CsvLine line{.needs_headings = &node == audit.fleet->nodes.data()};
    fill(audit, node, reasons[node.name], line);
    if (line.needs_headings) sink(fmt::format("{}\r\n", fmt::join(line.headings, ",")));
    sink(fmt::format("{}\r\n", fmt::join(line.cells, ",")));
  }
}

}  // namespace tare::audit
