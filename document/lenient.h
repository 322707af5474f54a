#pragma once

#include <string_view>

#include "document/json.h"
#include "document/syntax.h"

/// Other programs' files, read as the kubelet and k3s read them: only the first document, whatever follows it, and a
/// key may come twice. Parsing throws as parse_syntax does.
namespace tare::document {

/// An empty scalar if there is no document.
[[nodiscard]] Syntax parse_syntax_leniently(std::string_view text, std::string_view source);

/// Of two equal keys the later one counts. In JSON, though, two mappings add up, as they do in Go.
[[nodiscard]] Json parse_leniently(std::string_view text, std::string_view source);
/// The same from the syntax of `text`.
[[nodiscard]] Json lenient_value(const Syntax& top, std::string_view text);

/// A key, at any depth, that repeats an earlier one of its mapping; null if there is none.
[[nodiscard]] const Syntax* find_duplicate_key(const Syntax& node);

}  // namespace tare::document
