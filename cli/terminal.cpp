#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "document/json.h"
#include "reservation/units.h"

namespace tare::cli {
namespace {

bool wants_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb") && ::isatty(STDOUT_FILENO) == 1;
}

std::size_t visible_width(std::string_view text) {
  std::size_t width = 0;
  bool in_escape = false;
  for (const char c : text) {
    if (!in_escape && c != '\x1b' && (c & 0xC0) != 0x80) ++width;
    in_escape = c == '\x1b' || (in_escape && c != 'm');
  }
  return width;
}

}  // namespace

void print(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout)); }

void print_json(const Json& value) { print(document::to_text(value, 2) + "\n"); }

void tell(std::string_view label, std::string_view message) {
  std::string line = fmt::format("{}: ", label);
  for (const char c : message) {
    const auto byte = static_cast<unsigned char>(c);
    line += byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  static_cast<void>(std::fflush(stdout));
  static_cast<void>(std::fputs((line + "\n").c_str(), stderr));
}

std::string paint(Ink ink, std::string_view text) {
  constexpr std::array kCodes{0, 1, 31, 32, 33, 34};
  static const bool kColour = wants_colour();
  if (!kColour || ink == Ink::Plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(ink)), text);
}

std::string bar(const std::vector<Segment>& segments, int width) {
  Wide total = 0;
  for (const Segment& segment : segments) total += std::max<std::int64_t>(segment.amount, 0);
  if (total == 0) return "";
  std::vector<int> cells;
  int spare = width;
  for (const Segment& segment : segments) {
    cells.push_back(
        segment.amount <= 0 ? 0 : std::max(static_cast<int>((Wide{segment.amount} * width + total / 2) / total), 1));
    spare -= cells.back();
  }
  *std::max_element(cells.begin(), cells.end()) += spare;
  std::string drawn;
  for (std::size_t i = 0; i < segments.size(); ++i)
    drawn += paint(segments[i].ink, std::string(cells[i], segments[i].mark));
  return drawn;
}

std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), visible_width(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - visible_width(row[i]), ' ');
      line += (alignment[i] == 'r' ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += paint(&row == rows.data() ? Ink::Bold : Ink::Plain, line) + "\n";
  }
  return text;
}

}  // namespace tare::cli
