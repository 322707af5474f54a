#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "document/json.h"

namespace tare::document {

/// The parts of an object that are wanted. A path passes through lists, and keeps all that is below its end.
class Projection {
 public:
  Projection(std::initializer_list<Path> paths);

  /// What is wanted of a member; null if nothing is.
  [[nodiscard]] const Projection* find(std::string_view key) const;

 private:
  std::string key_;
  std::vector<Projection> members_;  ///< none: everything
};

/// Reads JSON of any length as it arrives: objects, and lists of them as kubectl prints, one after another.
/// Only the wanted parts of one object are ever in memory. Throws std::invalid_argument, naming `source` and the line.
class ObjectStream {
 public:
  ObjectStream(const Projection& wanted, std::string source, std::function<void(const Json&)> visit);
  ~ObjectStream();

  void feed(std::string_view text);
  void finish() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tare::document
