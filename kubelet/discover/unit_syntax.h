#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The lines and words of systemd's unit files.
namespace tare::kubelet {

/// A unit file's directives and section headings, without its comments and line breaks.
[[nodiscard]] std::vector<std::string> logical_lines(std::string_view text);

/// A directive knows \n, \x2d and the like. In a variable's value, a backslash only protects the next character.
enum class Escapes { AsInC, Plain };

[[nodiscard]] std::vector<std::string> split_words(std::string_view text, Escapes escapes);

}  // namespace tare::kubelet
