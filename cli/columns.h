#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reservation/units.h"

namespace tare::cli {

/// Text, or an amount whose unit its column will choose.
struct Cell {
  Cell(std::string words) : text(std::move(words)) {}
  Cell(const char* words) : text(words) {}
  /// "-" if unknown.
  Cell(const Resources& amounts, Resource of) : Cell(amounts, amounts, of) {}
  /// "1Gi to 2Gi", or one amount if they are equal.
  Cell(const Resources& from, const Resources& to, Resource of, bool with_sign = false)
      : text("-"), resource(of), least(from[of]), most(to.of(of)), is_signed(with_sign) {}

  std::string text;
  Resource resource = Resource::Cpu;
  std::optional<std::int64_t> least;
  std::int64_t most = 0;
  bool is_signed = false;
};

using Row = std::vector<Cell>;

/// As `table`, with one unit for all the amounts of a column.
[[nodiscard]] std::string columns(const std::vector<Row>& rows, std::string_view alignment);

}  // namespace tare::cli
