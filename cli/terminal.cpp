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

constexpr std::array<std::string_view, 6> kColours{"\x1b[0m",  "\x1b[1m",  "\x1b[31m",
                                                   "\x1b[32m", "\x1b[33m", "\x1b[34m"};

bool is_terminal(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return (terminal == nullptr || std::string_view(terminal) != "dumb") && ::isatty(descriptor) == 1;
}

bool wants_colour() {
  static const char* const kNoColour = std::getenv("NO_COLOR");
  static const bool kWanted = (kNoColour == nullptr || *kNoColour == '\0') && is_terminal(STDOUT_FILENO);
  return kWanted;
}

// Some terminals also obey U+0080 to U+009F, which are two bytes in UTF-8.
std::string escape_controls(std::string_view text, bool (*is_allowed)(std::string_view rest)) {
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80) {
      escaped += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    } else if ((byte < 0x20 || byte == 0x7F) && !is_allowed(text.substr(i))) {
      escaped += fmt::format("\\x{:02x}", byte);
    } else {
      escaped += text[i];
    }
  }
  return escaped;
}

bool is_layout(std::string_view rest) {
  return rest.starts_with('\n') || rest.starts_with('\t') || rest.starts_with("\r\n") ||
         (wants_colour() &&
          std::any_of(kColours.begin(), kColours.end(), [&](std::string_view code) { return rest.starts_with(code); }));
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

void print(std::string_view text) { print_verbatim(escape_controls(text, is_layout)); }

void print_verbatim(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout)); }

void print_json(const Json& value) { print_verbatim(value.dump(2, ' ', true, Json::error_handler_t::replace) + "\n"); }

std::string printable(std::string_view text) {
  return escape_controls(text, [](std::string_view) { return false; });
}

void tell(std::string_view label, std::string_view message) {
  static_cast<void>(std::fflush(stdout));
  static_cast<void>(std::fputs(fmt::format("{}: {}\n", label, printable(message)).c_str(), stderr));
}

Progress::~Progress() {
  if (is_shown_) show("");
}

void Progress::show(std::string_view text) {
  static const bool kIsTerminal = is_terminal(STDERR_FILENO);
  is_shown_ = kIsTerminal;
  if (kIsTerminal) static_cast<void>(std::fputs(fmt::format("\r\x1b[K{}", printable(text)).c_str(), stderr));
}

std::string paint(Ink ink, std::string_view text) {
  if (!wants_colour() || ink == Ink::Plain || text.empty()) return std::string(text);
  return fmt::format("{}{}{}", kColours.at(static_cast<std::size_t>(ink)), text, kColours[0]);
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
