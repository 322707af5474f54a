#include "k8s/client/resolver.h"

#include <nss.h>
#include <sys/auxv.h>

#include <boost/asio/post.hpp>
#include <mutex>
#include <thread>

namespace tare::k8s {
namespace {

// A static program must not load the host's name-service modules, which were built for another C library.
void keep_to_built_in_name_services() {
  const bool is_static = ::getauxval(AT_BASE) == 0;
  if (!is_static) return;
  ::__nss_configure_lookup("hosts", "files dns");
  ::__nss_configure_lookup("services", "files");
}

}  // namespace

struct Resolver::Lookup {
  std::mutex mutex;
  Resolver* owner = nullptr;  // written only on the io_context's thread
  boost::system::error_code error;
  Addresses addresses;
};

Resolver::~Resolver() { disown(); }

void Resolver::resolve(const std::string& host, const std::string& port, Done done) {
  static std::once_flag configured;
  std::call_once(configured, keep_to_built_in_name_services);
  lookup_ = std::make_shared<Lookup>();
  lookup_->owner = this;
  const auto look_up = [lookup = lookup_, host, port] {
    boost::asio::io_context own(1);
    boost::system::error_code error;
    const Addresses addresses = boost::asio::ip::tcp::resolver(own).resolve(host, port, {}, error);
    const std::lock_guard lock(lookup->mutex);
    if (lookup->owner == nullptr) return;
    lookup->error = error;
    lookup->addresses = addresses;
    boost::asio::post(lookup->owner->io_, [lookup] {
      if (lookup->owner != nullptr) lookup->owner->finished_.cancel();
    });
  };
  boost::system::error_code is_a_name;
  boost::asio::ip::make_address(host, is_a_name);
  if (is_a_name) {
    std::thread(look_up).detach();
  } else {
    look_up();
  }
  finished_.expires_at(std::chrono::steady_clock::time_point::max());
  finished_.async_wait([lookup = lookup_, done = std::move(done)](const boost::system::error_code& cancelled) {
    if (lookup->owner == nullptr) {
      done(cancelled, {});
    } else {
      done(lookup->error, lookup->addresses);
    }
  });
}

void Resolver::cancel() {
  disown();
  finished_.cancel();
}

void Resolver::disown() {
  if (!lookup_) return;
  const std::lock_guard lock(lookup_->mutex);
  lookup_->owner = nullptr;
}

}  // namespace tare::k8s
