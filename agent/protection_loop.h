#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>

#include "agent/protector.h"

namespace tare::agent {

/// Hands samples to a Protector on another thread, so that a slow API server holds up no sample.
class ProtectionLoop {
 public:
  ProtectionLoop(const posix::Root& root, Seconds patience, bool observe_only)
      : protector_(root, patience, observe_only) {}

  /// Takes a step for each input until `stop`, and then gives back what the Protector took.
  void run(const std::stop_token& stop, k8s::Client& client,
           const std::function<void(const ProtectionStatus&)>& on_step);

  /// Whether a sample within the reservation needs no step.
  [[nodiscard]] bool is_at_rest();
  /// Asks for a step, and replaces an input that is still waiting.
  void offer(Protector::Input input);

 private:
  [[nodiscard]] std::optional<Protector::Input> next_input(const std::stop_token& stop);

  Protector protector_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::optional<Protector::Input> input_;
  bool is_at_rest_ = false;
};

}  // namespace tare::agent
