#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "k8s/client/client.h"

namespace tare::k8s {

/// Decides when a Lease may be taken. It trusts only its own clock, never the times that another replica wrote.
class LeaseState {
 public:
  using Clock = std::chrono::steady_clock;

  LeaseState(std::string identity, std::chrono::seconds duration)
      : identity_(std::move(identity)), duration_(duration) {}

  /// The spec to write over `current` (null if there is no Lease), or nothing while another's lease runs.
  [[nodiscard]] std::optional<Json> claim(const Json& current, Clock::time_point now, const std::string& stamp);

 private:
  std::string identity_;
  std::chrono::seconds duration_;
  Json seen_;
  Clock::time_point seen_at_;
};

/// Stands for election on a thread of its own, and gives the Lease up when destroyed.
class Elector {
 public:
  struct Options {
    std::string namespace_;
    std::string name;
    std::string identity;
    std::chrono::seconds duration{15};
    std::function<void()> renewed;
    std::function<void(const std::string&)> failed;
  };

  Elector(const Config& config, Options options);

  /// How long a write may take. Leadership ends twice this long before the Lease does, so none can land after it.
  [[nodiscard]] static std::chrono::milliseconds write_timeout(std::chrono::seconds duration) {
    return std::chrono::milliseconds(duration) / 5;
  }
  [[nodiscard]] bool is_leader() const { return LeaseState::Clock::now() < leads_until_.load(); }

 private:
  void run(const std::stop_token& stop);
  void release();

  Options options_;
  Client client_;
  std::string collection_;
  std::atomic<LeaseState::Clock::time_point> leads_until_{};
  std::jthread thread_;
};

}  // namespace tare::k8s
