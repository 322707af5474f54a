#include "k8s/client/socket.h"

#include <netinet/tcp.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/write.hpp>

#include "posix/text.h"

namespace tare::k8s {

namespace http = boost::beast::http;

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

Socket::Socket(asio::io_context& io, Endpoint endpoint, std::shared_ptr<TlsContext> tls)
    : endpoint_(std::move(endpoint)), tls_(std::move(tls)), stream_(io, tls_->context) {}

std::string Socket::authority() const {
  const std::string& host = endpoint_.host;
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + endpoint_.port;
}

ApiError Socket::failure(const std::string& cause) const {
  return ApiError("cannot reach " + authority() + ": " + cause);
}

ApiError Socket::failure(const ErrorCode& error) {
  const long verdict = SSL_get_verify_result(stream_.native_handle());
  const bool verifies = SSL_get_verify_mode(stream_.native_handle()) != SSL_VERIFY_NONE;
  if (verdict == X509_V_OK || !verifies) return failure(error.message());
  return failure(std::string("its certificate is not trusted: ") + X509_verify_cert_error_string(verdict));
}

void Socket::connect(const asio::ip::tcp::resolver::results_type& addresses, Done done) {
  std::string name = tls_->server_name.empty() ? endpoint_.host : tls_->server_name;
  SSL* ssl = stream_.native_handle();
  if (endpoint_.uses_tls && X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name.c_str()) != 1) {
    SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
    if (SSL_set1_host(ssl, name.c_str()) != 1) throw failure("its name cannot be verified");
  }
  asio::async_connect(
      stream_.lowest_layer(), addresses, [this, done = std::move(done)](const ErrorCode& error, const auto&) {
        if (!error) keep_alive();
        if (error || !endpoint_.uses_tls) return done(error, 0);
        stream_.async_handshake(asio::ssl::stream_base::client, [done](const ErrorCode& outcome) { done(outcome, 0); });
      });
}

// A peer that vanishes without a word is noticed in a minute, not at a watch's deadline.
void Socket::keep_alive() {
  ErrorCode ignored;
  stream_.lowest_layer().set_option(asio::ip::tcp::no_delay(true), ignored);
  stream_.lowest_layer().set_option(asio::socket_base::keep_alive(true), ignored);
  for (const auto& [option, value] : {std::pair{TCP_KEEPIDLE, 30}, {TCP_KEEPINTVL, 10}, {TCP_KEEPCNT, 3}}) {
    ::setsockopt(stream_.lowest_layer().native_handle(), IPPROTO_TCP, option, &value, sizeof value);
  }
}

void Socket::send(const Request& request, const std::string& token, Done done) {
  if ((endpoint_.prefix + request.path + token).find_first_of(" \r\n") != std::string::npos) {
    throw std::invalid_argument("a path or a token holds a blank or a line break");
  }
  sent_ = request.method + " " + endpoint_.prefix + request.path + " HTTP/1.1\r\nHost: " + authority() +
          "\r\nUser-Agent: tare/" TARE_VERSION "\r\nAccept: " + request.accept + "\r\n";
  if (!token.empty()) sent_ += "Authorization: Bearer " + token + "\r\n";
  if (!request.body.empty()) {
    sent_ +=
        "Content-Type: " + request.content_type + "\r\nContent-Length: " + std::to_string(request.body.size()) + "\r\n";
  }
  sent_ += "\r\n" + request.body;
  parser_.emplace();
  parser_->body_limit(std::numeric_limits<std::uint64_t>::max());  // it would count the whole of a watch
  endpoint_.uses_tls ? asio::async_write(stream_, asio::buffer(sent_), std::move(done))
                     : asio::async_write(stream_.next_layer(), asio::buffer(sent_), std::move(done));
}

void Socket::receive(Done done) {
  constexpr std::size_t kReadSize = 16384;
  sent_ = std::string();
  Done then = [this, done = std::move(done)](const ErrorCode& error, std::size_t size) {
    buffer_.commit(size);
    done(error, size);
  };
  const auto room = buffer_.prepare(kReadSize);
  endpoint_.uses_tls ? stream_.async_read_some(room, std::move(then))
                     : stream_.next_layer().async_read_some(room, std::move(then));
}

void Socket::close() {
  ErrorCode ignored;
  stream_.lowest_layer().close(ignored);
}

// False if more must arrive first.
bool Socket::parse() {
  ErrorCode error = http::error::need_more;
  if (buffer_.size() > 0) buffer_.consume(parser_->put(buffer_.data(), error));
  if (error && error != http::error::need_more && error != http::error::need_buffer) throw failure(error.message());
  return error != http::error::need_more;
}

std::optional<Connection::Head> Socket::take_head() {
  while (!parser_->is_header_done()) {
    if (!parse()) return std::nullopt;
  }
  const auto wait = parser_->get()[http::field::retry_after];
  const auto seconds = std::clamp<std::int64_t>(posix::to_integer({wait.data(), wait.size()}).value_or(0), 0, 300);
  return Connection::Head{static_cast<int>(parser_->get().result_int()), std::chrono::seconds(seconds)};
}

std::size_t Socket::take_body(std::span<char> into) {
  auto& body = parser_->get().body();
  body.data = into.data();
  body.size = into.size();
  parser_->eager(true);
  while (!parser_->is_done() && body.size == into.size() && parse()) {
  }
  return into.size() - body.size;
}

}  // namespace tare::k8s
