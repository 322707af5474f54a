#include "k8s/client/download.h"

#include <array>

#include "k8s/client/socket.h"

namespace tare::k8s {

struct Download::State : std::enable_shared_from_this<State> {
  using Next = void (State::*)();

  State(Loop& loop, const Endpoint& endpoint, Access access, std::string target, Handlers given)
      : socket(loop.context(), endpoint, std::move(access.tls)),
        timer(loop),
        identity(std::move(access.identity)),
        path(std::move(target)),
        handlers(std::move(given)) {}

  // The handler keeps the socket alive for as long as its operation lasts.
  Socket::Done then(Next next) {
    return [self = shared_from_this(), next](const ErrorCode& error, std::size_t) {
      if (self->is_over) return;
      std::exception_ptr failure;
      try {
        if (error) throw self->socket.failure(error);
        (*self.*next)();
      } catch (const std::exception&) {
        failure = std::current_exception();
      }
      if (failure || self->socket.has_ended()) self->end(failure);
    };
  }

  void time_out_at(std::chrono::steady_clock::time_point due) {
    timer.set(due, [this] { shared_from_this()->end(std::make_exception_ptr(socket.failure("timed out"))); });
  }

  void ask() {
    time_out_at(deadline);
    socket.send({"GET", path}, std::exchange(identity, {}), then(&State::take));
  }

  void take() {
    if (!head) head = socket.take_head();
    std::array<char, 16384> piece;
    while (head && !is_over) {
      const std::size_t size = socket.take_body(piece);
      if (size == 0) break;
      handlers.received(*head, {piece.data(), size});
    }
    if (!socket.has_ended() && !is_over) socket.receive(then(&State::take));
  }

  void close() {
    is_over = true;
    socket.close();
  }

  void end(const std::exception_ptr& failure) {
    if (is_over) return;
    close();
    handlers.ended(head.value_or(Connection::Head()), failure);
  }

  Socket socket;
  Timer timer;
  Headers identity;
  std::string path;
  Handlers handlers;
  std::chrono::steady_clock::time_point deadline;
  std::optional<Connection::Head> head;
  bool is_over = false;
};

Download::Download(Loop& loop, const Endpoint& endpoint, Access access, std::string path,
                   std::chrono::steady_clock::time_point deadline, Handlers handlers)
    : state_(std::make_shared<State>(loop, endpoint, std::move(access), std::move(path), std::move(handlers))) {
  state_->deadline = deadline;
  state_->time_out_at(std::min(deadline, std::chrono::steady_clock::now() + kConnectTime));
  state_->socket.connect(state_->then(&State::ask));
}

Download::~Download() { state_->close(); }

}  // namespace tare::k8s
