#include "document/field.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace tare::document {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char from : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower(from) == lower(b[j]) ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view wrong, const std::vector<std::string_view>& names) {
  wrong = wrong.substr(0, 64);
  const auto nearest = std::min_element(
      names.begin(), names.end(), [&](auto a, auto b) { return edit_distance(wrong, a) < edit_distance(wrong, b); });
  if (nearest != names.end() && edit_distance(wrong, *nearest) <= std::max<std::size_t>(2, wrong.size() / 3)) {
    return fmt::format("did you mean \"{}\"?", *nearest);
  }
  return fmt::format("use one of {}", fmt::join(names, ", "));
}

Field::Field(const Document& document)
    : value_(&document.value), syntax_(&document.syntax), source_(document.source), line_(document.syntax.line) {}

Field::Field(const Json& value, std::string path) : value_(&value), path_(std::move(path)) {}

Field Field::child(const Json& value, const Syntax* syntax, std::string path) const {
  Field field(value, std::move(path));
  field.syntax_ = syntax;
  field.source_ = source_;
  field.line_ = syntax != nullptr ? syntax->line : line_;
  return field;
}

void Field::refuse(std::string_view cause) const {
  const std::string place = source_.empty() ? "" : fmt::format("{}:{}: ", source_, line_);
  throw std::invalid_argument(fmt::format("{}{} {}", place, path_.empty() ? "the document" : path_, cause));
}

void Field::expect_mapping() const {
  if (*this && !value_->is_object()) refuse("must be a mapping of keys to values");
}

Field Field::operator[](std::string_view key) const {
  expect_mapping();
  const Syntax* syntax = syntax_ != nullptr ? syntax_->find(key) : nullptr;
  std::string path;
  path.reserve(path_.size() + 1 + key.size());
  if (!path_.empty()) path.append(path_).push_back('.');
  path += key;
  Field field = child(at(*value_, {key}), syntax, std::move(path));
  // A block starts on the line below its key, and the key is what a reader looks for.
  if (syntax != nullptr) field.line_ = (syntax - 1)->line;
  return field;
}

Field Field::required(std::string_view key) const {
  Field field = (*this)[key];
  if (!field) field.refuse("is missing");
  return field;
}

std::vector<Field> Field::items() const {
  if (*this && !value_->is_array()) refuse("must be a list");
  std::vector<Field> fields;
  for (std::size_t i = 0; i < value_->size(); ++i) {
    const Syntax* syntax = syntax_ != nullptr ? &syntax_->children.at(i) : nullptr;
    fields.push_back(child((*value_)[i], syntax, fmt::format("{}[{}]", path_, i)));
  }
  return fields;
}

void Field::expect_small_mapping() const {
  constexpr std::size_t kMaxMembers = 1024;
  expect_mapping();
  if (value_->size() > kMaxMembers) refuse(fmt::format("has more than {} keys", kMaxMembers));
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  expect_small_mapping();
  std::vector<std::pair<std::string, Field>> fields;
  for (auto member = value_->begin(); member != value_->end(); ++member) {
    fields.emplace_back(member.key(), (*this)[member.key()]);
  }
  return fields;
}

void Field::allow_only(const std::vector<std::string_view>& keys) const {
  expect_small_mapping();
  for (auto member = value_->begin(); member != value_->end(); ++member) {
    const std::string& key = member.key();
    if (std::find(keys.begin(), keys.end(), key) == keys.end())
      (*this)[key].refuse("is not a known field; " + suggest(key, keys));
  }
}

std::string Field::text() const {
  if (value_->is_string()) return value_->get<std::string>();
  refuse(*this && value_->is_primitive() ? "must be text; put it in quotes" : "must be text");
}

std::string Field::scalar() const {
  if (value_->is_string()) return text();
  if (!value_->is_number()) refuse("must be a number or text");
  return syntax_ != nullptr ? syntax_->text : to_text(*value_);
}

bool Field::boolean() const {
  if (!value_->is_boolean()) refuse("must be true or false");
  return value_->get<bool>();
}

std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  const bool fits = value_->is_number_unsigned() ? value_->get<std::uint64_t>() <= static_cast<std::uint64_t>(most)
                                                 : value_->is_number_integer();
  if (!fits || value_->get<std::int64_t>() < least || value_->get<std::int64_t>() > most) {
    refuse(fmt::format("must be a whole number from {} to {}", least, most));
  }
  return value_->get<std::int64_t>();
}

Labels Field::labels() const {
  Labels labels;
  for (const auto& [key, field] : members()) labels.emplace(key, field.text());
  return labels;
}

std::size_t Field::choice(const std::vector<std::string_view>& names) const {
  const std::string name = text();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) refuse(fmt::format("{:?} is not known; {}", name, suggest(name, names)));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace tare::document
