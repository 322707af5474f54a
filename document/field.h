#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "document/enum_names.h"
#include "document/json.h"
#include "document/yaml.h"

namespace tare::document {

/// A strict view of one value in a user's document. Every mistake throws std::invalid_argument with the file, line
/// and field. The document must outlive its fields.
class Field {
 public:
  explicit Field(const Document& document);
  /// For a value that came from no file.
  explicit Field(const Json& value, std::string path = "");

  /// False when absent or null.
  explicit operator bool() const { return !value_->is_null(); }
  [[nodiscard]] const Json& json() const { return *value_; }

  [[nodiscard]] Field operator[](std::string_view key) const;
  [[nodiscard]] Field required(std::string_view key) const;
  [[nodiscard]] std::vector<Field> items() const;
  [[nodiscard]] std::vector<std::pair<std::string, Field>> members() const;

  /// Refuses any other key, and suggests the nearest of these.
  void allow_only(const std::vector<std::string_view>& keys) const;

  [[nodiscard]] std::string text() const;
  /// A string, or a number as it was spelled.
  [[nodiscard]] std::string scalar() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] Labels labels() const;
  /// The position of this value among `names`.
  [[nodiscard]] std::size_t choice(const std::vector<std::string_view>& names) const;
  /// The enumerator of that name.
  template <NamedEnum Enum>
  [[nodiscard]] Enum choice() const {
    return static_cast<Enum>(choice(std::vector(kNamesOf<Enum>.begin(), kNamesOf<Enum>.end())));
  }

  /// `parser(scalar())`, with this place added to its complaint.
  template <typename Parser>
  auto parse(const Parser& parser) const {
    const std::string spelled = scalar();
    try {
      return parser(spelled);
    } catch (const std::invalid_argument& error) {
      refuse(error.what());
    }
  }

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  [[nodiscard]] Field child(const Json& value, const Syntax* syntax, std::string path) const;
  void expect_mapping() const;
  void expect_small_mapping() const;

  const Json* value_;
  const Syntax* syntax_ = nullptr;
  std::string_view source_;
  int line_ = 0;
  std::string path_;
};

/// `did you mean "x"?` when one of `names` is close to `wrong`, else the list of them.
[[nodiscard]] std::string suggest(std::string_view wrong, const std::vector<std::string_view>& names);

}  // namespace tare::document
