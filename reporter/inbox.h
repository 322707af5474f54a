#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>

#include "reporter/work_queue.h"

namespace tare::reporter {

/// Carries news from the watches' threads to the one thread that owns all state.
class Inbox {
 public:
  using Message = std::function<void()>;

  void post(Message message) {
    const std::lock_guard lock(mutex_);
    messages_.push_back(std::move(message));
    arrived_.notify_one();
  }

  /// Waits for messages, at most until `deadline`, and runs all that there are.
  void deliver(Clock::time_point deadline, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    arrived_.wait_until(lock, stop, deadline, [this] { return !messages_.empty(); });
    std::deque<Message> taken = std::exchange(messages_, {});
    lock.unlock();
    for (; !taken.empty(); taken.pop_front()) taken.front()();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Message> messages_;
};

}  // namespace tare::reporter
