#include <fmt/format.h>

#include <map>

#include "audit/html/markup.h"
#include "audit/output.h"
#include "audit/words.h"

namespace tare::audit {
namespace {

// With no "<" in it, no text can end the script element that it is in.
std::string script_data(const Json& value) {
  std::string text;
  for (const char c : value.dump(-1, ' ', true, Json::error_handler_t::replace)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

/// As script.js unpacks it: lists, because the keys would be most of the file.
Json node_row(const Audit& audit, const Node& node, const std::vector<std::string_view>& reasons) {
  Json trials = Json::array();
  for (const Outcome& outcome : audit.outcomes(node)) {
    std::vector<std::string> pods;
    for (const Pod* pod : outcome.rejected) pods.push_back(pod->name);
    trials.push_back(Json::array(
        {outcome.change.worst.memory().value, outcome.change.best.memory().value, pods.size(), first_few(pods)}));
  }
  return Json::array(
      {node.name, node.pool.name, fmt::format("{}", fmt::join(node.formulas, ", ")), node.held_back().cpu().value,
       node.held_back().memory().value, node.usage ? Json(node.usage->amounts.memory().value) : Json(),
       node.usage ? describe_source(*node.usage) : "", fmt::format("{}", fmt::join(reasons, ", ")), trials});
}

void write_data(const Audit& audit, const Sink& sink) {
  Json summary = summary_json(audit);
  summary.erase("findings");
  sink(R"({"summary":)" + script_data(summary) + R"(,"nodes":[)");
  auto reasons = audit.reasons_by_node();
  for (const Node& node : audit.fleet->nodes) {
    sink((&node == audit.fleet->nodes.data() ? "\n" : ",\n") + script_data(node_row(audit, node, reasons[node.name])));
  }
  sink("]}");
}

}  // namespace

void write_html(const Audit& audit, const Sink& sink) {
  std::map<std::string_view, std::string> parts{
#include "html.inc"
      {"origin", html_text(audit.origin)},
      {"time", k8s::format_time(audit.at)},
      {"version", TARE_VERSION},
      {"verdict", verdict_html(audit)},
      {"findings", findings_html(audit)},
      {"capacity", capacity_html(audit)},
      {"use", use_html(audit)},
      {"notes", ""}};
  for (const std::string& note : audit.notes) parts["notes"] += "<li>" + html_text(note) + "</li>";

  // Only the page itself is searched for {{names}}, never what is put into it.
  std::string_view page = parts.at("page");
  for (auto at = page.find("{{"); at != std::string_view::npos; at = page.find("{{")) {
    const std::string_view name = page.substr(at + 2, page.find("}}", at) - at - 2);
    sink(page.substr(0, at));
    name == "data" ? write_data(audit, sink) : sink(parts.at(name));
    page.remove_prefix(at + name.size() + 4);
  }
  sink(page);
}

}  // namespace tare::audit
