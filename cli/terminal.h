#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace tare::cli {

void print(std::string_view text);
void print_json(const nlohmann::json& value);

/// One line on standard error: "warning: ...". Control characters are escaped.
void tell(std::string_view label, std::string_view message);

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
