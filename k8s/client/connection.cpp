#include "k8s/client/connection.h"

#include <boost/asio/steady_timer.hpp>

#include "k8s/client/socket.h"

namespace tare::k8s {

struct Connection::State {
  State(const Endpoint& endpoint, std::shared_ptr<TlsContext> tls) : socket(io, endpoint, std::move(tls)) {}

  // Starts one operation and runs it to its end.
  void await(const Limit& limit, const std::function<void(Socket::Done)>& start) {
    std::optional<ErrorCode> outcome;
    io.restart();
    start([&](const ErrorCode& error, std::size_t) {
      outcome = error;
      timer.cancel();
    });
    // Not run_until, which wakes every second for as long as a watch is quiet.
    timer.expires_at(limit.deadline);
    timer.async_wait([this](const ErrorCode& cancelled) {
      if (!cancelled) io.stop();
    });
    {
      const std::stop_callback on_stop(limit.stop, [this] { io.stop(); });
      io.run();
    }
    if (!outcome) {
      socket.close();
      timer.cancel();
      // The timer may have fired already, and then it stops one run.
      while (!outcome) {
        io.restart();
        io.run();
      }
      throw socket.failure(limit.stop.stop_requested() ? "stopped" : "timed out");
    }
    if (*outcome) throw socket.failure(*outcome);
  }

  void receive(const Limit& limit) {
    await(limit, [this](Socket::Done done) { socket.receive(std::move(done)); });
  }

  asio::io_context io{1};
  asio::steady_timer timer{io};
  Socket socket;
};

Connection::Connection(const Endpoint& endpoint, std::shared_ptr<TlsContext> tls, const Limit& limit)
    : state_(std::make_unique<State>(endpoint, std::move(tls))) {
  state_->await(limit, [&](Socket::Done done) { state_->socket.connect(std::move(done)); });
}

Connection::~Connection() = default;

Connection::Head Connection::send(const Request& request, const Headers& identity, const Limit& limit) {
  state_->await(limit, [&](Socket::Done done) { state_->socket.send(request, identity, std::move(done)); });
  for (;; state_->receive(limit)) {
    if (const auto head = state_->socket.take_head()) return *head;
  }
}

std::size_t Connection::read(std::span<char> into, const Limit& limit) {
  for (;; state_->receive(limit)) {
    const std::size_t size = state_->socket.take_body(into);
    if (size > 0 || state_->socket.has_ended()) return size;
  }
}

bool Connection::can_be_reused() const { return state_->socket.can_be_reused(); }

}  // namespace tare::k8s
