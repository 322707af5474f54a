#pragma once

#include <stdexcept>
#include <string>

namespace tare::kubelet {

/// Why a change is unsafe, and the way out. Nothing has been changed.
class Refusal : public std::runtime_error {
 public:
  Refusal(const char* reason, const std::string& message) : std::runtime_error(message), reason_(reason) {}

  /// One word, as in a Kubernetes condition.
  [[nodiscard]] std::string reason() const { return reason_; }

 private:
  const char* reason_;
};

}  // namespace tare::kubelet
