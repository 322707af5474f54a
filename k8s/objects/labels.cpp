#include "k8s/objects/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <deque>

namespace tare::k8s {
namespace {

bool is_word(std::string_view text, std::size_t longest, std::string_view punctuation) {
  const auto alphanumeric = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  return !text.empty() && text.size() <= longest && alphanumeric(text.front()) && alphanumeric(text.back()) &&
         std::all_of(text.begin(), text.end(),
                     [&](char c) { return alphanumeric(c) || punctuation.find(c) != std::string_view::npos; });
}

void check_key(std::string_view key, const document::Field& field) {
  const auto slash = key.find('/');
  const bool good_prefix = slash == std::string_view::npos || is_object_name(key.substr(0, slash));
  if (!good_prefix || !is_word(key.substr(slash + 1), 63, "-_.")) field.refuse("is not a valid label key");
}

std::string label_value(const document::Field& field) {
  std::string value = field.text();
  if (!value.empty() && !is_word(value, 63, "-_.")) field.refuse(fmt::format("{:?} is not a valid label value", value));
  return value;
}

std::optional<std::int64_t> as_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::shared_ptr<const std::string> share_keys(const std::string& keys) {
  constexpr std::size_t kRemembered = 64;
  thread_local std::deque<std::shared_ptr<const std::string>> recent;
  const auto same = std::find_if(recent.begin(), recent.end(), [&](const auto& each) { return *each == keys; });
  if (same != recent.end()) return *same;
  if (recent.size() == kRemembered) recent.pop_back();
  return recent.emplace_front(std::make_shared<const std::string>(keys));
}

std::string_view take_until_nul(std::string_view& text) {
  const std::string_view first = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

}  // namespace

LabelSet::LabelSet(const Labels& labels) {
  std::string keys;
  for (const auto& [key, value] : labels) {
    keys.append(key.substr(0, key.find('\0'))).append(1, '\0');
    values_.append(value.substr(0, value.find('\0'))).append(1, '\0');
  }
  keys_ = share_keys(keys);
  values_.shrink_to_fit();
}

LabelSet LabelSet::of(const Json& object) { return LabelSet(document::labels_at(object, {"metadata", "labels"})); }

std::optional<std::string_view> LabelSet::find(std::string_view key) const {
  std::string_view values = values_;
  for (std::string_view rest = keys(); !rest.empty();) {
    const std::string_view value = take_until_nul(values);
    if (take_until_nul(rest) == key) return value;
  }
  return std::nullopt;
}

bool Requirement::holds_for(std::optional<std::string_view> value) const {
  const bool listed = value && std::find(values.begin(), values.end(), *value) != values.end();
  switch (op) {
    case Operator::In:
      return listed;
    case Operator::NotIn:
      return !listed;
    case Operator::Exists:
      return value.has_value();
    case Operator::DoesNotExist:
      return !value;
    default:
      const auto have = value ? as_number(*value) : std::nullopt;
      const auto bound = values.size() == 1 ? as_number(values[0]) : std::nullopt;
      return have && bound && (op == Operator::Gt ? *have > *bound : *have < *bound);
  }
}

bool Selector::matches(const LabelSet& labels) const {
  return std::all_of(requirements.begin(), requirements.end(),
                     [&](const Requirement& each) { return each.holds_for(labels.find(each.key)); });
}

Selector selector_of(const Labels& labels) {
  Selector selector;
  for (const auto& [key, value] : labels) selector.requirements.push_back({key, Requirement::Operator::In, {value}});
  return selector;
}

Labels read_labels(const document::Field& field) {
  Labels labels;
  for (const auto& [key, value] : field.members()) {
    check_key(key, value);
    labels[key] = label_value(value);
  }
  return labels;
}

Requirement read_requirement(const document::Field& field, bool numeric) {
  using Operator = Requirement::Operator;
  field.allow_only({"key", "operator", "values"});
  std::vector operators(kNamesOf<Operator>.begin(), kNamesOf<Operator>.end());
  if (!numeric) operators.resize(static_cast<std::size_t>(Operator::Gt));
  Requirement read{field.required("key").text(), static_cast<Operator>(field.required("operator").choice(operators))};
  check_key(read.key, field["key"]);
  for (const auto& value : field["values"].items()) read.values.push_back(value.text());
  const bool takes_values = read.op != Operator::Exists && read.op != Operator::DoesNotExist;
  if (takes_values == read.values.empty()) {
    field["values"].refuse(takes_values ? "must list at least one value" : "must be empty with this operator");
  }
  return read;
}

Selector read_selector(const document::Field& field) {
  field.allow_only({"matchLabels", "matchExpressions"});
  Selector selector = selector_of(read_labels(field["matchLabels"]));
  for (const auto& item : field["matchExpressions"].items()) {
    selector.requirements.push_back(read_requirement(item, false));
  }
  return selector;
}

Json write_selector(const Selector& selector) {
  Json written;
  for (const Requirement& each : selector.requirements) {
    if (each.op == Requirement::Operator::In && each.values.size() == 1 &&
        document::at(written, {"matchLabels", each.key}).is_null()) {
      written["matchLabels"][each.key] = each.values[0];
      continue;
    }
    Json expression{{"key", each.key}, {"operator", name_of(each.op)}};
    if (!each.values.empty()) expression["values"] = each.values;
    written["matchExpressions"].push_back(std::move(expression));
  }
  return written;
}

bool is_object_name(std::string_view name) {
  return is_word(name, 253, "-.") &&
         std::none_of(name.begin(), name.end(), [](char c) { return c >= 'A' && c <= 'Z'; });
}

std::string read_name(const document::Field& field) {
  std::string name = field.text();
  if (!is_object_name(name)) {
    field.refuse(fmt::format("{:?} is not a name; use lower-case letters, digits, '-' and '.'", name));
  }
  return name;
}

}  // namespace tare::k8s
