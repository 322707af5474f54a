#include "audit/html/markup.h"

#include <fmt/format.h>

#include <algorithm>

#include "audit/words.h"

namespace tare::audit {
namespace {

struct Slice {
  const char* style;
  const char* label;
  std::int64_t amount = 0;
};

std::string stacked_bar(Resource resource, const std::vector<Slice>& slices, std::int64_t whole) {
  std::string shapes;
  std::vector<std::string> labels;
  double x = 0;
  for (const Slice& slice : slices) {
    if (slice.amount <= 0 || whole <= 0) continue;
    Resources amount;
    amount[resource] = slice.amount;
    const double width = 100 * static_cast<double>(slice.amount) / static_cast<double>(whole);
    labels.push_back(fmt::format("{} {}", slice.label, in_words(amount, resource)));
    shapes += fmt::format(R"(<rect class="{}" x="{:.2f}%" width="{:.2f}%" height="100%"><title>{}</title></rect>)",
                          slice.style, x, width, labels.back());
    x += width;
  }
  return fmt::format(R"(<svg class="bar" role="img" aria-label="{}">{}</svg>)", fmt::join(labels, ", "), shapes);
}

std::string tile(const std::string& figure, const std::string& caption) {
  return fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", html_text(caption), html_text(figure));
}

std::string pool_heading(const PoolAudit& pool, const std::string& detail) {
  return fmt::format(R"(<th scope="row">{}<small>{}</small></th>)", html_text(pool.pool.name), html_text(detail));
}

std::string held_share(const Totals& totals, Resource r) {
  return reservation::describe_share(totals.held_back.of(r), totals.capacity.of(r));
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    const bool is_control = static_cast<unsigned char>(c) < 0x20 || c == 0x7F;
    escaped += is_special   ? fmt::format("&#{};", int{c})
               : is_control ? fmt::format("\\x{:02x}", int{c})
                            : std::string(1, c);
  }
  return escaped;
}

std::string verdict_html(const Audit& audit) {
  const Verdict verdict = verdict_of(audit);
  const Totals& total = audit.total;
  std::string tiles =
      tile(in_words(total.held_back, Resource::Memory), "memory held back, " + held_share(total, Resource::Memory)) +
      tile(in_words(total.held_back, Resource::Cpu), "CPU held back, " + held_share(total, Resource::Cpu));
  if (audit.prices) tiles += tile(describe_cost(*audit.prices, total.held_back), "a month for both");
  if (total.measured > 0) tiles += tile(in_words(total.unused, Resource::Memory), "reserved memory left unused");
  const bool is_critical = !audit.findings.empty() && audit.findings[0].severity() == Severity::Critical;
  return fmt::format(R"(<h1 class="{}">{}</h1><p class="lead">{} {}</p><dl class="tiles">{}</dl>)",
                     is_critical ? "critical" : "calm", html_text(verdict.risk), html_text(verdict.held_back),
                     html_text(verdict.use), tiles);
}

std::string findings_html(const Audit& audit) {
  std::string items;
  for (const Finding& each : audit.findings) {
    items += fmt::format(
        R"(<li><span class="badge {0}">{0}</span><div><p><b>{1}</b> {2}</p><p class="soft">{3}: {4}</p><code>{5}</code></div></li>)",
        name_of(each.severity()), html_text(each.pool.empty() ? "" : each.pool + ":"), html_text(each.message),
        count_of(each.nodes.size(), "node"), html_text(first_few(each.nodes)), html_text(each.command));
  }
  return items.empty() ? "<p>Nothing to act on.</p>" : R"(<ol class="findings">)" + items + "</ol>";
}

std::string capacity_html(const Audit& audit) {
  std::string rows;
  for (const PoolAudit& pool : audit.pools) {
    const Totals& t = pool.totals;
    const std::string cost = audit.prices ? " · " + describe_cost(*audit.prices, t.held_back) + " a month" : "";
    rows += "<tr>" + pool_heading(pool, fmt::format("{} · formula: {}{}", count_of(t.nodes, "node"),
                                                    describe_formulas(t), cost));
    for (const Resource r : {Resource::Memory, Resource::Cpu}) {
      const std::int64_t requested = std::min(t.requested.of(r), t.allocatable.of(r));
      const std::vector<Slice> slices{
          {"held", "held back", t.held_back.of(r)},
          {"requested", "requested by pods", requested},
          {"free", "free", t.allocatable.of(r) - requested},
          {"huge", "huge pages", t.capacity.of(r) - t.allocatable.of(r) - t.held_back.of(r)}};
      rows += fmt::format("<td>{}<small><b>{}</b> held back: {} of {}</small></td>",
                          stacked_bar(r, slices, t.capacity.of(r)), held_share(t, r), in_words(t.held_back, r),
                          in_words(t.capacity, r));
    }
    rows += "</tr>\n";
  }
  return rows;
}

std::string use_html(const Audit& audit) {
  std::string rows;
  for (const PoolAudit& pool : audit.pools) {
    const Totals& t = pool.totals;
    rows += "<tr>" + pool_heading(pool, describe_sources(t));
    for (const Resource r : {Resource::Memory, Resource::Cpu}) {
      const std::vector<Slice> slices{{"used", "used within the reservation", t.used.of(r) - t.shortfall.of(r)},
                                      {"unused", "reserved and unused", t.unused.of(r)},
                                      {"short", "used beyond the reservation", t.shortfall.of(r)}};
      rows += !t.used[r] ? R"(<td class="soft">unknown</td>)"
                         : fmt::format("<td>{}<small><b>{}</b> used, {} reserved</small></td>",
                                       stacked_bar(r, slices, t.room.of(r) + t.shortfall.of(r)), in_words(t.used, r),
                                       in_words(t.room, r));
    }
    rows += "</tr>\n";
  }
  return rows;
}

}  // namespace tare::audit
