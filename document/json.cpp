#include "document/json.h"

#include <fmt/format.h>

namespace tare::document {

const Json& at(const Json& value, Path path) {
  static const Json kAbsent;
  const Json* here = &value;
  for (const auto key : path) {
    const auto found = here->find(key);
    if (found == here->end()) return kAbsent;
    here = &*found;
  }
  return *here;
}

std::string text_at(const Json& value, Path path) {
  const Json& found = at(value, path);
  return found.is_string() ? found.get<std::string>() : std::string();
}

std::int64_t integer_at(const Json& value, Path path, std::int64_t otherwise) {
  const Json& found = at(value, path);
  return found.is_number_integer() ? found.get<std::int64_t>() : otherwise;
}

bool is_true_at(const Json& value, Path path) { return at(value, path) == true; }

Labels labels_at(const Json& value, Path path) {
  Labels labels;
  const Json& found = at(value, path);
  if (!found.is_object()) return labels;
  for (const auto& [key, entry] : found.get_ref<const Json::object_t&>()) {
    if (entry.is_string()) labels.emplace(key, entry.get<std::string>());
  }
  return labels;
}

const Json::array_t& items_at(const Json& value, Path path) {
  static const Json::array_t kNone;
  const Json& found = at(value, path);
  return found.is_array() ? found.get_ref<const Json::array_t&>() : kNone;
}

Json parse_json(std::string_view text, std::string_view source) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw std::invalid_argument(fmt::format("{}: not valid JSON:{}", source, cause.substr(cause.find(']') + 1)));
  }
}

std::string to_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json merge_patch_between(const Json& from, const Json& to) {
  if (!from.is_object() || !to.is_object()) return to;
  Json patch = Json::object();
  for (const auto& [key, value] : from.get_ref<const Json::object_t&>()) {
    if (!to.contains(key)) patch[key] = nullptr;
  }
  for (const auto& [key, value] : to.get_ref<const Json::object_t&>()) {
    if (at(from, {key}) != value) patch[key] = merge_patch_between(at(from, {key}), value);
  }
  return patch;
}

}  // namespace tare::document
