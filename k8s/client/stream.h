#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <functional>
#include <memory>

#include "k8s/client/connection.h"

namespace tare::k8s {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

/// A TCP socket under any number of TLS sessions: none, the server's, or a proxy's and then the server's.
class Stream {
 public:
  /// One handler type for every operation keeps Asio's templates from multiplying.
  using Done = std::function<void(const ErrorCode&, std::size_t)>;
  using executor_type = asio::ip::tcp::socket::executor_type;
  using lowest_layer_type = asio::ip::tcp::socket;

  explicit Stream(asio::ip::tcp::socket& socket);
  Stream(Stream&&) noexcept;
  ~Stream();

  /// Makes a handshake with `host`. From then on, what is read and written goes through that session.
  void start_tls(TlsContext& context, const std::string& host, Done done);
  /// Why the last handshake did not trust its peer; empty if it did.
  [[nodiscard]] std::string distrust() const;

  void write_all(asio::const_buffer bytes, Done done);
  void read_all(asio::mutable_buffer room, Done done);

  // What Asio asks of a stream.
  void async_read_some(asio::mutable_buffer room, Done done);
  void async_write_some(asio::const_buffer bytes, Done done);
  [[nodiscard]] executor_type get_executor() { return socket_.get_executor(); }
  [[nodiscard]] lowest_layer_type& lowest_layer() { return socket_; }

 private:
  asio::ip::tcp::socket& socket_;
  std::unique_ptr<asio::ssl::stream<Stream>> tls_;
};

}  // namespace tare::k8s
