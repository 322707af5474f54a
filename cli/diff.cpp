#include "cli/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace tare::cli {
namespace {

using Lines = std::vector<std::string_view>;

struct Line {
  char mark;
  std::string_view text;
};

Lines lines_of(const kubelet::Content& content) {
  Lines lines;
  for (std::string_view text = content ? std::string_view(*content) : ""; !text.empty();) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// Tare's edits are a few short runs, so looking a little way ahead for the nearest match finds them.
std::vector<Line> align(const Lines& from, const Lines& to) {
  constexpr std::size_t kReach = 64;
  std::vector<Line> aligned;
  std::size_t i = 0;
  std::size_t j = 0;
  const auto next_match = [&] {
    for (std::size_t distance = 0; distance < kReach; ++distance) {
      for (std::size_t a = i; a <= i + distance && a < from.size(); ++a) {
        const std::size_t b = j + distance - (a - i);
        if (b < to.size() && from[a] == to[b]) return std::pair(a, b);
      }
    }
    return std::pair(from.size(), to.size());
  };
  while (i < from.size() || j < to.size()) {
    const auto [a, b] = next_match();
    while (i < a) aligned.push_back({'-', from[i++]});
    while (j < b) aligned.push_back({'+', to[j++]});
    if (i == from.size()) continue;
    aligned.push_back({' ', from[i++]});
    ++j;
  }
  return aligned;
}

std::string range(const std::vector<Line>& lines, std::size_t begin, std::size_t end, char other_side) {
  const auto count = [&](std::size_t first, std::size_t last) {
    return std::count_if(lines.data() + first, lines.data() + last,
                         [&](const Line& line) { return line.mark != other_side; });
  };
  return fmt::format("{},{}", count(0, begin) + (count(begin, end) > 0 ? 1 : 0), count(begin, end));
}

}  // namespace

std::string unified_diff(const kubelet::FileChange& change) {
  constexpr std::size_t kContext = 3;
  const std::vector<Line> lines = align(lines_of(change.before), lines_of(change.after));
  std::string text = fmt::format("--- {}\n+++ {}\n", change.before ? change.path : "/dev/null",
                                 change.after ? change.path : "/dev/null");
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].mark == ' ') continue;
    const std::size_t begin = at - std::min(at, kContext);
    for (std::size_t next = at; next < lines.size() && next <= at + 2 * kContext + 1; ++next) {
      if (lines[next].mark != ' ') at = next;
    }
    const std::size_t end = std::min(at + kContext + 1, lines.size());
    text += fmt::format("@@ -{} +{} @@\n", range(lines, begin, end, '+'), range(lines, begin, end, '-'));
    for (std::size_t i = begin; i < end; ++i) {
      text += fmt::format("{}{}{}", lines[i].mark, lines[i].text,
                          lines[i].text.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
  }
  return text;
}

}  // namespace tare::cli
