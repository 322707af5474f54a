#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <functional>
#include <optional>

#include "k8s/client/connection.h"
#include "k8s/client/error.h"

namespace tare::k8s {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

/// HTTP or HTTPS on an io_context, one operation at a time. It is what Connection and Download have in common, and only
/// they include this header. It must outlive its operation.
class Socket {
 public:
  /// One handler type for every operation keeps Asio's templates from multiplying.
  using Done = std::function<void(const ErrorCode&, std::size_t)>;

  Socket(asio::io_context& io, Endpoint endpoint, std::shared_ptr<TlsContext> tls);

  void connect(const asio::ip::tcp::resolver::results_type& addresses, Done done);
  void send(const Request& request, const std::string& token, Done done);
  void receive(Done done);
  void close();

  /// These take from what has been received, and give nothing if that is too little. They throw ApiError.
  [[nodiscard]] std::optional<Connection::Head> take_head();
  [[nodiscard]] std::size_t take_body(std::span<char> into);

  [[nodiscard]] bool has_ended() const { return parser_ && parser_->is_done(); }
  [[nodiscard]] bool can_be_reused() const { return has_ended() && parser_->keep_alive(); }
  [[nodiscard]] ApiError failure(const std::string& cause) const;
  [[nodiscard]] ApiError failure(const ErrorCode& error);

 private:
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] bool parse();
  void keep_alive();

  Endpoint endpoint_;
  std::shared_ptr<TlsContext> tls_;
  asio::ssl::stream<asio::ip::tcp::socket> stream_;
  std::string sent_;
  boost::beast::flat_buffer buffer_;
  std::optional<boost::beast::http::response_parser<boost::beast::http::buffer_body>> parser_;
};

}  // namespace tare::k8s
