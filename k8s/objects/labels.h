#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "document/enum_names.h"
#include "document/field.h"

namespace tare::k8s {

/// An object's labels in one allocation: a map of them would be most of the reporter's memory.
class LabelSet {
 public:
  LabelSet() = default;
  explicit LabelSet(const Labels& labels);
  /// From an object's metadata.labels.
  [[nodiscard]] static LabelSet of(const Json& object);

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  bool operator==(const LabelSet& other) const { return values_ == other.values_ && keys() == other.keys(); }

 private:
  [[nodiscard]] std::string_view keys() const { return keys_ ? *keys_ : std::string_view(); }

  // In both, a NUL ends each. The keys are most of the text, and a pool's nodes share them.
  std::shared_ptr<const std::string> keys_;
  std::string values_;
};

struct Requirement {
  enum class Operator { In, NotIn, Exists, DoesNotExist, Gt, Lt };
  BOOST_DESCRIBE_NESTED_ENUM(Operator, In, NotIn, Exists, DoesNotExist, Gt, Lt)

  std::string key;
  Operator op = Operator::In;
  std::vector<std::string> values;

  [[nodiscard]] bool holds_for(std::optional<std::string_view> value) const;
  bool operator==(const Requirement&) const = default;
};

/// All of its requirements; with none it matches everything.
struct Selector {
  std::vector<Requirement> requirements;

  [[nodiscard]] bool matches(const LabelSet& labels) const;
  bool operator==(const Selector&) const = default;
};

[[nodiscard]] Selector selector_of(const Labels& labels);

/// matchLabels and matchExpressions. These throw std::invalid_argument.
[[nodiscard]] Selector read_selector(const document::Field& field);
[[nodiscard]] Json write_selector(const Selector& selector);
/// `numeric` also allows Gt and Lt, as node affinity does.
[[nodiscard]] Requirement read_requirement(const document::Field& field, bool numeric);
/// Labels that the API server would accept.
[[nodiscard]] Labels read_labels(const document::Field& field);

/// Whether `name` may name an object, and so is safe in a URL's path.
[[nodiscard]] bool is_object_name(std::string_view name);
[[nodiscard]] std::string read_name(const document::Field& field);

}  // namespace tare::k8s
