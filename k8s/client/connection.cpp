#include "k8s/client/connection.h"

#include <netinet/tcp.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <functional>
#include <optional>

#include "k8s/client/error.h"
#include "posix/text.h"

namespace tare::k8s {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using ErrorCode = boost::system::error_code;

class TlsContext {
 public:
  explicit TlsContext(const TlsSettings& settings) : server_name(settings.server_name) {
    SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
    context.set_verify_mode(settings.insecure ? asio::ssl::verify_none : asio::ssl::verify_peer);
    ErrorCode error;
    const auto check = [&](const std::string& what) {
      if (error) throw std::invalid_argument("cannot use the " + what + ": " + error.message());
    };
    if (!settings.authority.empty()) {
      context.add_certificate_authority(asio::buffer(settings.authority), error);
      check("cluster's certificate authority");
    } else if (!settings.insecure) {
      context.set_default_verify_paths();
      // A static build's default is Debian's folder, so name the usual bundles too.
      for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
        ErrorCode absent;
        context.load_verify_file(bundle, absent);
      }
    }
    if (settings.certificate.empty()) return;
    context.use_certificate_chain(asio::buffer(settings.certificate), error);
    check("client certificate");
    context.use_private_key(asio::buffer(settings.key), asio::ssl::context::pem, error);
    check("client key");
  }

  asio::ssl::context context{asio::ssl::context::tls_client};
  std::string server_name;
};

std::shared_ptr<TlsContext> make_tls_context(const TlsSettings& settings) {
  // The host's openssl.cnf is for the host's OpenSSL, and may name modules that ours cannot load.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  return std::make_shared<TlsContext>(settings);
}

struct Connection::State {
  // One handler type for every operation keeps Asio's templates from multiplying.
  using Done = std::function<void(const ErrorCode&, std::size_t)>;

  State(const Endpoint& endpoint, std::shared_ptr<TlsContext> shared)
      : authority((endpoint.host.find(':') == std::string::npos ? endpoint.host : "[" + endpoint.host + "]") + ":" +
                  endpoint.port),
        prefix(endpoint.prefix),
        uses_tls(endpoint.uses_tls),
        tls(std::move(shared)),
        stream(io, tls->context) {}

  [[noreturn]] void fail(const std::string& cause) const { throw ApiError("cannot reach " + authority + ": " + cause); }

  // Starts one operation and runs it to its end.
  std::size_t await(const Limit& limit, const std::function<void(Done)>& start) {
    std::optional<ErrorCode> outcome;
    std::size_t size = 0;
    io.restart();
    start([&](const ErrorCode& error, std::size_t count) {
      outcome = error;
      size = count;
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
      ErrorCode ignored;
      stream.lowest_layer().close(ignored);
      timer.cancel();
      // The timer may have fired already, and then it stops one run.
      while (!outcome) {
        io.restart();
        io.run();
      }
      fail(limit.stop.stop_requested() ? "stopped" : "timed out");
    }
    if (*outcome) fail(describe(*outcome));
    return size;
  }

  std::string describe(const ErrorCode& error) {
    const long verdict = SSL_get_verify_result(stream.native_handle());
    const bool verifies = SSL_get_verify_mode(stream.native_handle()) != SSL_VERIFY_NONE;
    if (verdict == X509_V_OK || !verifies) return error.message();
    return std::string("its certificate is not trusted: ") + X509_verify_cert_error_string(verdict);
  }

  // Gives the parser what has arrived, and reads more if that is not enough.
  void feed(const Limit& limit) {
    constexpr std::size_t kReadSize = 16384;
    ErrorCode error = http::error::need_more;
    if (buffer.size() > 0) buffer.consume(parser->put(buffer.data(), error));
    if (error == http::error::need_more) {
      if (has_output()) return;
      buffer.commit(await(limit, [&](Done done) {
        const auto room_left = buffer.prepare(kReadSize);
        uses_tls ? stream.async_read_some(room_left, std::move(done))
                 : stream.next_layer().async_read_some(room_left, std::move(done));
      }));
    } else if (error && error != http::error::need_buffer) {
      fail(error.message());
    }
  }

  [[nodiscard]] bool has_output() const { return parser->is_header_done() && parser->get().body().size < room; }

  std::string authority;
  std::string prefix;
  bool uses_tls;
  std::shared_ptr<TlsContext> tls;
  asio::io_context io{1};
  asio::steady_timer timer{io};
  asio::ssl::stream<asio::ip::tcp::socket> stream;
  boost::beast::flat_buffer buffer;
  std::optional<http::response_parser<http::buffer_body>> parser;
  std::size_t room = 0;
};

Connection::Connection(const Endpoint& endpoint, std::shared_ptr<TlsContext> tls, const Limit& limit)
    : state_(std::make_unique<State>(endpoint, std::move(tls))) {
  State& s = *state_;
  ErrorCode error;
  const auto addresses = asio::ip::tcp::resolver(s.io).resolve(endpoint.host, endpoint.port, error);
  if (error) s.fail(error.message());
  s.await(limit, [&](const State::Done& done) {
    asio::async_connect(s.stream.lowest_layer(), addresses, [done](const ErrorCode& e, const auto&) { done(e, 0); });
  });
  s.stream.lowest_layer().set_option(asio::ip::tcp::no_delay(true), error);
  // A peer that vanishes without a word is noticed in a minute, not at a watch's deadline.
  s.stream.lowest_layer().set_option(asio::socket_base::keep_alive(true), error);
  for (const auto& [option, value] : {std::pair{TCP_KEEPIDLE, 30}, {TCP_KEEPINTVL, 10}, {TCP_KEEPCNT, 3}}) {
    ::setsockopt(s.stream.lowest_layer().native_handle(), IPPROTO_TCP, option, &value, sizeof value);
  }
  if (!s.uses_tls) return;

  std::string name = s.tls->server_name.empty() ? endpoint.host : s.tls->server_name;
  SSL* ssl = s.stream.native_handle();
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name.c_str()) != 1) {
    SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
    if (SSL_set1_host(ssl, name.c_str()) != 1) s.fail("its name cannot be verified");
  }
  s.await(limit, [&](const State::Done& done) {
    s.stream.async_handshake(asio::ssl::stream_base::client, [done](const ErrorCode& e) { done(e, 0); });
  });
}

Connection::~Connection() = default;

Connection::Head Connection::send(const Request& request, const std::string& token, const Limit& limit) {
  State& s = *state_;
  if ((s.prefix + request.path + token).find_first_of(" \r\n") != std::string::npos) {
    throw std::invalid_argument("a path or a token holds a blank or a line break");
  }
  std::string text = request.method + " " + s.prefix + request.path + " HTTP/1.1\r\nHost: " + s.authority +
                     "\r\nUser-Agent: tare/" TARE_VERSION "\r\nAccept: " + request.accept + "\r\n";
  if (!token.empty()) text += "Authorization: Bearer " + token + "\r\n";
  if (!request.body.empty()) {
    text +=
        "Content-Type: " + request.content_type + "\r\nContent-Length: " + std::to_string(request.body.size()) + "\r\n";
  }
  text += "\r\n" + request.body;
  s.await(limit, [&](State::Done done) {
    s.uses_tls ? asio::async_write(s.stream, asio::buffer(text), std::move(done))
               : asio::async_write(s.stream.next_layer(), asio::buffer(text), std::move(done));
  });

  s.parser.emplace();
  s.parser->body_limit(std::numeric_limits<std::uint64_t>::max());  // it would count the whole of a watch
  s.room = 0;
  while (!s.parser->is_header_done()) s.feed(limit);
  const auto wait = s.parser->get()[http::field::retry_after];
  const auto seconds = std::clamp<std::int64_t>(posix::to_integer({wait.data(), wait.size()}).value_or(0), 0, 300);
  return {static_cast<int>(s.parser->get().result_int()), std::chrono::seconds(seconds)};
}

std::size_t Connection::read(std::span<char> into, const Limit& limit) {
  State& s = *state_;
  auto& body = s.parser->get().body();
  body.data = into.data();
  body.size = s.room = into.size();
  s.parser->eager(true);
  while (!s.parser->is_done() && !s.has_output()) s.feed(limit);
  return into.size() - body.size;
}

bool Connection::can_be_reused() const {
  return state_->parser && state_->parser->is_done() && state_->parser->keep_alive();
}

}  // namespace tare::k8s
