#include "telemetry/server.h"

#include <netinet/tcp.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <charconv>
#include <list>
#include <thread>

namespace tare::telemetry {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;
using Response = http::response<http::string_body>;

constexpr std::size_t kMaxClients = 64;
constexpr std::size_t kMaxUnsentBytes = std::size_t{4} << 20;
constexpr std::uint32_t kMaxHeaderBytes = 8192;
constexpr std::chrono::seconds kPatience{10};

tcp::endpoint parse_address(const std::string& address) {
  const auto colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) host = "::";
  if (host == "localhost") host = "127.0.0.1";
  ErrorCode bad_host;
  const auto ip = asio::ip::make_address(host, bad_host);
  std::uint16_t port = 0;
  const char* last = address.data() + address.size();
  const auto [end, bad_port] = std::from_chars(address.data() + colon + 1, last, port);
  if (colon == std::string::npos || bad_host || bad_port != std::errc{} || end != last) {
    throw std::invalid_argument("--listen \"" + address + "\" is not HOST:PORT; write 127.0.0.1:9471 or :9471");
  }
  return {ip, port};
}

Response response(http::status status, std::string body, bool with_body) {
  Response message(status, 11);
  message.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
  message.keep_alive(false);
  message.content_length(body.size());
  if (with_body) message.body() = std::move(body);
  return message;
}

struct Client {
  explicit Client(tcp::socket accepted) : socket(std::move(accepted)) { parser.header_limit(kMaxHeaderBytes); }

  tcp::socket socket;
  Clock::time_point deadline = Clock::now() + kPatience;
  boost::beast::flat_buffer buffer{kMaxHeaderBytes};
  http::request_parser<http::empty_body> parser;
  Response answer;
};

}  // namespace

class Server::State {
 public:
  State(const std::string& address, Handlers handlers) : handlers_(std::move(handlers)) {
    tcp::endpoint endpoint = parse_address(address);
    ErrorCode error;
    acceptor_.open(endpoint.protocol(), error);
    if (error && address.starts_with(':')) {  // a kernel without IPv6
      endpoint.address(asio::ip::address_v4::any());
      acceptor_.open(endpoint.protocol(), error);
    }
    ErrorCode ignored;
    acceptor_.set_option(tcp::acceptor::reuse_address(true), ignored);
    acceptor_.set_option(asio::ip::v6_only(false), ignored);
    // A connection is accepted with its request, within a second, and its answer leaves with its end.
    const int one = 1;
    for (const int option : {TCP_DEFER_ACCEPT, TCP_CORK})
      ::setsockopt(acceptor_.native_handle(), IPPROTO_TCP, option, &one, sizeof(one));
    if (!error) acceptor_.bind(endpoint, error);
    if (!error) acceptor_.listen(asio::socket_base::max_listen_connections, error);
    if (error) throw std::runtime_error("cannot listen on " + address + ": " + error.message());
    accept();
    thread_ = std::thread([this] { run(); });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    io_.stop();
    thread_.join();
  }

 private:
  // Clients are in the order of their deadlines, so none needs a timer.
  void run() {
    while (!io_.stopped()) {
      if (clients_.empty()) {
        io_.run_one();
      } else if (io_.run_one_until(clients_.front()->deadline) == 0) {
        drop(std::shared_ptr(clients_.front()));
      }
    }
  }

  void accept() {
    acceptor_.async_accept([this](const ErrorCode& error, tcp::socket socket) {
      if (!error) serve(std::make_shared<Client>(std::move(socket)));
      if (error) std::this_thread::sleep_for(std::chrono::milliseconds(50));  // out of descriptors, most likely
      accept();
    });
  }

  void serve(const std::shared_ptr<Client>& client) {
    if (clients_.size() == kMaxClients) drop(std::shared_ptr(clients_.front()));
    clients_.push_back(client);
    http::async_read(client->socket, client->buffer, client->parser,
                     [this, client](const ErrorCode& error, std::size_t) {
                       if (error) return drop(client);
                       client->answer = answer(client->parser.get());
                       while (unsent_bytes() > kMaxUnsentBytes + client->answer.body().size())
                         drop(std::shared_ptr(clients_.front()));
                       http::async_write(client->socket, client->answer,
                                         [this, client](const ErrorCode&, std::size_t) { drop(client); });
                     });
  }

  [[nodiscard]] std::size_t unsent_bytes() const {
    std::size_t total = 0;
    for (const auto& client : clients_) total += client->answer.body().size();
    return total;
  }

  void drop(const std::shared_ptr<Client>& client) {
    ErrorCode ignored;
    client->socket.shutdown(tcp::socket::shutdown_send, ignored);  // close alone may discard what is unsent
    client->socket.close(ignored);
    clients_.remove(client);
  }

  [[nodiscard]] Response answer(const http::request<http::empty_body>& request) const {
    const bool is_get = request.method() == http::verb::get;
    if (!is_get && request.method() != http::verb::head)
      return response(http::status::method_not_allowed, "use GET\n", true);
    const auto path = request.target().substr(0, request.target().find('?'));
    if (path == "/metrics") return response(http::status::ok, handlers_.metrics(), is_get);
    if (path != "/healthz" && path != "/readyz") return response(http::status::not_found, "see /metrics\n", is_get);
    const bool good = path == "/healthz" ? handlers_.is_alive() : handlers_.is_ready();
    return good ? response(http::status::ok, "ok\n", is_get)
                : response(http::status::service_unavailable, "no\n", is_get);
  }

  Handlers handlers_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  std::list<std::shared_ptr<Client>> clients_;
  std::thread thread_;
};

Server::Server(const std::string& address, Handlers handlers)
    : state_(std::make_unique<State>(address, std::move(handlers))) {}
Server::~Server() = default;

}  // namespace tare::telemetry
