#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>

namespace boost::asio {
class io_context;
}

namespace tare::k8s {

/// An io_context for one thread, which owns all the state that its handlers touch. Asio stays out of this header,
/// because it is slow to compile.
class Loop {
 public:
  Loop();
  ~Loop();

  /// From any thread.
  void post(std::function<void()> handler);
  void run(const std::stop_token& stop);

  [[nodiscard]] boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
};

/// Calls a handler on a Loop at a time, unless it is set again or destroyed first.
class Timer {
 public:
  explicit Timer(Loop& loop);
  ~Timer();

  void set(std::chrono::steady_clock::time_point due, std::function<void()> handler);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Threads for calls that block, which a Loop must never make.
class Workers {
 public:
  explicit Workers(std::size_t threads);
  /// Waits for the jobs that have begun.
  ~Workers();

  void submit(std::function<void()> job);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tare::k8s
