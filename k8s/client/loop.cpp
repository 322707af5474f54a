#include "k8s/client/loop.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

namespace tare::k8s {

Loop::Loop() : context_(std::make_unique<boost::asio::io_context>(1)) {}
Loop::~Loop() = default;

void Loop::post(std::function<void()> handler) { boost::asio::post(*context_, std::move(handler)); }

void Loop::run(const std::stop_token& stop) {
  const auto guard = boost::asio::make_work_guard(*context_);
  const std::stop_callback on_stop(stop, [this] { context_->stop(); });
  context_->run();
}

struct Timer::State {
  explicit State(Loop& loop) : timer(loop.context()) {}

  boost::asio::steady_timer timer;
  std::uint64_t round = 0;  // a wait that has expired can no longer be cancelled
};

Timer::Timer(Loop& loop) : state_(std::make_shared<State>(loop)) {}
Timer::~Timer() = default;

void Timer::set(std::chrono::steady_clock::time_point due, std::function<void()> handler) {
  state_->timer.expires_at(due);
  state_->timer.async_wait([weak = std::weak_ptr(state_), round = ++state_->round,
                            handler = std::move(handler)](const boost::system::error_code&) {
    if (const auto state = weak.lock(); state && state->round == round) handler();
  });
}

struct Workers::State {
  explicit State(std::size_t threads) : pool(threads) {}

  boost::asio::thread_pool pool;
};

Workers::Workers(std::size_t threads) : state_(std::make_unique<State>(threads)) {}
Workers::~Workers() = default;

void Workers::submit(std::function<void()> job) { boost::asio::post(state_->pool, std::move(job)); }

}  // namespace tare::k8s
