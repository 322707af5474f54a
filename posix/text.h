#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tare::posix {

[[nodiscard]] std::string_view trim(std::string_view text);

/// The non-empty pieces between any of `separators`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The whole of `text`, blanks aside, as an integer.
[[nodiscard]] std::optional<std::int64_t> to_integer(std::string_view text, int base = 10);

/// `text` as one word for a POSIX shell.
[[nodiscard]] std::string shell_quote(std::string_view text);

}  // namespace tare::posix
