#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <memory>
#include <string>

namespace tare::k8s {

/// One look-up that can be given up. Asio's own resolver cannot: its io_context waits for getaddrinfo to return.
class Resolver {
 public:
  using Addresses = boost::asio::ip::tcp::resolver::results_type;
  using Done = std::function<void(const boost::system::error_code&, const Addresses&)>;

  explicit Resolver(boost::asio::io_context& io) : io_(io), finished_(io) {}
  ~Resolver();

  void resolve(const std::string& host, const std::string& port, Done done);
  /// The handler is called with operation_aborted, and the look-up is left to end by itself.
  void cancel();

 private:
  struct Lookup;
  void disown();

  boost::asio::io_context& io_;
  boost::asio::steady_timer finished_;  ///< never expires, and is cancelled to call the handler
  std::shared_ptr<Lookup> lookup_;
};

}  // namespace tare::k8s
