#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string_view>

#include "k8s/client/connection.h"
#include "k8s/client/loop.h"

namespace tare::k8s {

/// One GET on a Loop, over a connection of its own. No handler is called once it is destroyed.
class Download {
 public:
  struct Handlers {
    /// For each piece of the body. What it throws ends the download.
    std::function<void(const Connection::Head&, std::string_view)> received;
    /// With null if the whole answer came.
    std::function<void(const Connection::Head&, const std::exception_ptr&)> ended;
  };

  Download(Loop& loop, const Endpoint& endpoint, Access access, std::string path,
           std::chrono::steady_clock::time_point deadline, Handlers handlers);
  ~Download();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tare::k8s
