#pragma once

#include <algorithm>
#include <chrono>
#include <random>

namespace tare::k8s {

/// A time between half of `longest` and all of it, so that a fleet does not act in step.
[[nodiscard]] inline std::chrono::milliseconds jittered(std::chrono::milliseconds longest) {
  thread_local std::minstd_rand random(std::random_device{}());
  return std::chrono::milliseconds(std::uniform_int_distribution(longest.count() / 2, longest.count())(random));
}

/// Waits that double with each failure in a row, from a quarter of a second to half a minute.
class Backoff {
 public:
  [[nodiscard]] std::chrono::milliseconds next(std::chrono::milliseconds at_least = {}) {
    step_ = std::clamp(step_ * 2, std::chrono::milliseconds(250), std::chrono::milliseconds(30'000));
    return at_least + jittered(step_);
  }
  void reset() { step_ = {}; }

 private:
  std::chrono::milliseconds step_{};
};

}  // namespace tare::k8s
