#include "agent/protection_loop.h"

#include <utility>

namespace tare::agent {

bool ProtectionLoop::is_at_rest() {
  const std::lock_guard lock(mutex_);
  return is_at_rest_;
}

void ProtectionLoop::offer(Protector::Input input) {
  const std::lock_guard lock(mutex_);
  input_ = std::move(input);
  wake_.notify_one();
}

void ProtectionLoop::run(const std::stop_token& stop, k8s::Client& client,
                         const std::function<void(const ProtectionStatus&)>& on_step) {
  while (const auto input = next_input(stop)) {
    protector_.step(*input, client);
    on_step(protector_.status());
  }
  k8s::Client unstopped(client.config(), {.timeout = std::chrono::seconds(2)});
  protector_.release(unstopped);
}

// Absent once the loop is to stop.
std::optional<Protector::Input> ProtectionLoop::next_input(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  is_at_rest_ = protector_.is_at_rest();
  wake_.wait(lock, stop, [this] { return input_.has_value(); });
  is_at_rest_ = false;
  if (stop.stop_requested()) return std::nullopt;
  return std::exchange(input_, std::nullopt);
}

}  // namespace tare::agent
