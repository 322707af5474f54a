#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace tare {

using Json = nlohmann::json;
using Labels = std::map<std::string, std::string>;

}  // namespace tare

/// Lenient look-ups in documents that something else has validated: what is absent or of another type reads as empty.
namespace tare::document {

using Path = std::initializer_list<std::string_view>;

[[nodiscard]] const Json& at(const Json& value, Path path);
[[nodiscard]] std::string text_at(const Json& value, Path path);
[[nodiscard]] std::int64_t integer_at(const Json& value, Path path, std::int64_t otherwise = 0);
[[nodiscard]] bool is_true_at(const Json& value, Path path);
[[nodiscard]] Labels labels_at(const Json& value, Path path);

/// The elements of a list; none if it is no list.
[[nodiscard]] const Json::array_t& items_at(const Json& value, Path path);

/// Throws std::invalid_argument, naming `source`.
[[nodiscard]] Json parse_json(std::string_view text, std::string_view source);

/// Never throws: bytes that are not UTF-8 are replaced. A negative indent gives one line.
[[nodiscard]] std::string to_text(const Json& value, int indent = -1);

/// The JSON merge patch that turns `from` into `to`.
[[nodiscard]] Json merge_patch_between(const Json& from, const Json& to);

}  // namespace tare::document
