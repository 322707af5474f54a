#pragma once

#include <string>

#include "cli/options.h"
#include "k8s/client/client.h"

namespace tare::cli {

/// A Prometheus, or anything with its query API. The questions are in audit/promql.h.
class Prometheus {
 public:
  /// Throws std::invalid_argument on a bad URL, or a file that cannot be read.
  explicit Prometheus(const Options::Prometheus& options);

  /// The result of an instant query. Throws std::runtime_error.
  [[nodiscard]] Json::array_t query(std::string_view expression);

 private:
  std::string url_;
  k8s::Client client_;
};

}  // namespace tare::cli
