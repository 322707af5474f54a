#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace tare::cli {

/// For a person: control characters other than line ends, tabs and `paint`'s colours are escaped.
void print(std::string_view text);
/// For a format that has its own escapes.
void print_verbatim(std::string_view text);
void print_json(const nlohmann::json& value);

/// Someone else's text, with every control character escaped, so that it can neither move the cursor nor start a line.
[[nodiscard]] std::string printable(std::string_view text);

/// One line on standard error: "warning: ...". Control characters are escaped.
void tell(std::string_view label, std::string_view message);

/// A line on standard error that is written over, and erased at the end. Only a terminal gets it.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::string_view text);

 private:
  bool is_shown_ = false;
};

enum class Ink { Plain, Bold, Red, Green, Yellow, Blue };

/// Colours `text` if standard output is a terminal and NO_COLOR is not set.
[[nodiscard]] std::string paint(Ink ink, std::string_view text);

struct Segment {
  std::int64_t amount = 0;
  char mark = ' ';
  Ink ink = Ink::Plain;
};

/// `width` cells shared out in proportion. Any amount above zero gets at least one.
[[nodiscard]] std::string bar(const std::vector<Segment>& segments, int width);

/// Rows with a heading, in columns. `alignment` has an 'l' or an 'r' for each column.
[[nodiscard]] std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

}  // namespace tare::cli
