#pragma once

#include <functional>
#include <memory>
#include <string>

namespace tare::telemetry {

/// Serves /metrics, /healthz and /readyz on a thread of its own, until it is destroyed. A client has a few seconds
/// and a few kilobytes; when there are too many, the oldest is dropped, so none can keep a scrape out.
class Server {
 public:
  struct Handlers {
    std::function<std::string()> metrics;
    std::function<bool()> is_alive;
    std::function<bool()> is_ready;
  };

  /// `address` is HOST:PORT; with no host, every address. Throws std::invalid_argument if it is not, and
  /// std::runtime_error if it is taken.
  Server(const std::string& address, Handlers handlers);
  ~Server();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tare::telemetry
