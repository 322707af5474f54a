#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tare::document {

inline constexpr int kMaxDepth = 64;

/// A YAML or JSON value, and where it stands in its text.
struct Syntax {
  enum class Kind { Scalar, Sequence, Mapping };
  /// Flow is `{...}` or `[...]`. Block is any other collection, or a `|` or `>` scalar.
  enum class Style { Plain, SingleQuoted, DoubleQuoted, Flow, Block };

  Kind kind = Kind::Scalar;
  Style style = Style::Plain;
  bool decorated = false;  ///< has an anchor or a tag, or is an alias
  bool is_text = false;    ///< a scalar that is a string whatever it spells
  int line = 0;
  std::size_t begin = 0;  ///< byte offsets
  std::size_t end = 0;
  std::string text;
  std::vector<Syntax> children;  ///< of a mapping: key, value, key, value...

  /// The value under `key` in a mapping, or null.
  [[nodiscard]] const Syntax* find(std::string_view key) const;
};

/// Every document in `text`. Throws std::invalid_argument, naming `source` and the line, on bad syntax, a duplicate
/// key, nesting past kMaxDepth or aliases that blow the text up.
[[nodiscard]] std::vector<Syntax> parse_syntax(std::string_view text, std::string_view source);

}  // namespace tare::document
