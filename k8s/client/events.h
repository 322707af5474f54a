#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "k8s/client/client.h"

namespace tare::k8s {

struct Event {
  enum class Type { Normal, Warning };
  struct Subject {
    std::string api_version;
    std::string kind;
    std::string namespace_;  ///< empty for a cluster-scoped object, whose events go to "default"
    std::string name;
    std::string uid;
  };

  Subject subject;
  Type type = Type::Normal;
  std::string reason;
  std::string message;
};

/// Its message begins with the time, because Events of the same text are written once.
[[nodiscard]] Event node_event(const std::string& name, const std::string& uid, Event::Type type,
                               std::string_view reason, std::string_view message);

/// Writes Kubernetes Events. One that repeats within an hour is written once, also across restarts.
class EventRecorder {
 public:
  EventRecorder(Client& client, std::string component) : client_(client), component_(std::move(component)) {}

  /// From any thread. Throws ApiError.
  void record(const Event& event);

 private:
  Client& client_;
  std::string component_;
  std::mutex mutex_;
  std::map<std::size_t, std::chrono::system_clock::time_point> sent_;
};

/// RFC 3339 with the six fractional digits that a MicroTime must have.
[[nodiscard]] std::string format_micro_time(std::chrono::system_clock::time_point time);

}  // namespace tare::k8s
