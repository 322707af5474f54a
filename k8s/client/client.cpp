#include "k8s/client/client.h"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <condition_variable>

#include "k8s/client/splitter.h"
#include "posix/text.h"

namespace tare::k8s {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::size_t kMaxAnswerBytes = std::size_t{8} << 20;
// However long the answer may take, an address that does not answer at all is tried afresh after this.
constexpr std::chrono::seconds kConnectTime{20};

void drain(Connection& connection, const Connection::Limit& limit, const std::function<void(std::string_view)>& sink) {
  std::array<char, 16384> buffer;
  while (const std::size_t size = connection.read(buffer, limit)) sink({buffer.data(), size});
}

std::function<void(std::string_view)> append_to(std::string& text) {
  return [&text](std::string_view bytes) {
    if ((text += bytes).size() > kMaxAnswerBytes) throw ApiError("the API server's answer is over 8 MiB");
  };
}

Json parse_answer(std::string_view text) {
  Json answer = Json::parse(text, nullptr, false);
  if (!answer.is_object()) throw ApiError("the API server's answer is not a JSON object");
  return answer;
}

[[noreturn]] void throw_refusal(const Request& request, const Connection::Head& head, const std::string& body) {
  std::string message = document::text_at(Json::parse(body, nullptr, false), {"message"});
  if (message.empty()) message = posix::trim(std::string_view(body).substr(0, 200));
  throw ApiError(
      fmt::format("{} {}: {} {}", request.method, request.path.substr(0, request.path.find('?')), head.status, message),
      head.status, head.retry_after);
}

}  // namespace

// One set of credentials, and the idle connections made with them.
struct Client::Session {
  Credentials credentials;
  std::shared_ptr<TlsContext> tls;
  Clock::time_point expires;
  std::vector<std::unique_ptr<Connection>> idle;
};

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || c == '-' || c == '_' || c == '.';
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

std::string with_query(std::string_view path, std::string_view name, std::string_view value) {
  return fmt::format("{}{}{}={}", path, path.find('?') == std::string_view::npos ? '?' : '&', name, escape(value));
}

bool pause(Clock::duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

Client::Client(Config config, Options options) : config_(std::move(config)), options_(std::move(options)) {}
Client::~Client() = default;

std::shared_ptr<Client::Session> Client::session() {
  const std::lock_guard lock(mutex_);
  if (session_ && Clock::now() < session_->expires) return session_;
  auto fresh = std::make_shared<Session>();
  try {
    fresh->credentials = fetch_credentials(config_);
    const bool same_tls = session_ && session_->credentials.tls == fresh->credentials.tls;
    fresh->tls = same_tls ? session_->tls : make_tls_context(fresh->credentials.tls);
    if (same_tls) fresh->idle = std::move(session_->idle);
  } catch (const std::exception& error) {
    throw ApiError(fmt::format("no credentials: {}", error.what()));
  }
  fresh->expires = Clock::now() + fresh->credentials.lifetime;
  return session_ = fresh;
}

// An even pace, after a burst of up to two seconds' worth.
void Client::wait_for_turn(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto now = Clock::now();
  next_turn_ = std::max(next_turn_, now - std::chrono::seconds(2)) +
               std::chrono::microseconds(1'000'000 / options_.requests_per_second);
  const auto wait = next_turn_ - now;
  lock.unlock();
  if (wait.count() > 0) pause(wait, stop);
}

void Client::stream(const Request& request, const Connection::Limit& limit, const Sink& sink) {
  wait_for_turn(limit.stop);
  const auto current = session();
  std::unique_ptr<Connection> connection;
  if (const std::lock_guard lock(mutex_); !current->idle.empty()) {
    connection = std::move(current->idle.back());
    current->idle.pop_back();
  }
  const auto send = [&] {
    if (request.method != "GET" && options_.may_write && !options_.may_write()) throw ApiError("not the leader");
    return connection->send(request, current->credentials.token, limit);
  };
  Connection::Head head;
  try {
    if (connection) head = send();
  } catch (const ApiError&) {
    // The server may have closed it while it was idle. Every write of ours is safe to send twice.
    if (Clock::now() >= limit.deadline) throw;
    connection.reset();
  }
  if (!connection) {
    const Connection::Limit to_connect{std::min(limit.deadline, Clock::now() + kConnectTime), limit.stop};
    connection = std::make_unique<Connection>(config_.endpoint, current->tls, to_connect);
    head = send();
  }

  const bool accepted = head.status / 100 == 2;
  std::string complaint;
  drain(*connection, limit, accepted ? sink : append_to(complaint));
  const std::lock_guard lock(mutex_);
  if (connection->can_be_reused() && current->idle.size() < 2) current->idle.push_back(std::move(connection));
  if (head.status == ApiError::kUnauthorized) current->expires = {};
  if (!accepted) throw_refusal(request, head, complaint);
}

Json Client::call(Request request) {
  if (request.method != "GET") {
    // The server gives up when we do, so a write cannot land long after it was sent.
    request.path = with_query(request.path, "timeout", fmt::format("{}ms", options_.timeout.count()));
    request.path = with_query(request.path, "fieldManager", "tare");
  }
  std::string body;
  stream(request, {Clock::now() + options_.timeout, options_.stop}, append_to(body));
  return parse_answer(body);
}

std::optional<Json> Client::get(const std::string& path) {
  try {
    return call({"GET", path});
  } catch (const ApiError& error) {
    if (error.status() == ApiError::kNotFound) return std::nullopt;
    throw;
  }
}

Json Client::create(const std::string& path, const Json& object) {
  return call({"POST", path, document::to_text(object), "application/json"});
}

Json Client::replace(const std::string& path, const Json& object) {
  return call({"PUT", path, document::to_text(object), "application/json"});
}

Json Client::patch(const std::string& path, Patch type, const Json& change) {
  return call({"PATCH", path, document::to_text(change),
               type == Patch::Merge ? "application/merge-patch+json" : "application/json-patch+json"});
}

Client::Page Client::list_page(const std::string& path, const std::string& from, const Visitor& visit,
                               const Connection::Limit& limit) {
  std::string target = with_query(path, "limit", "500");
  if (!from.empty()) target = with_query(target, "continue", from);
  Splitter splitter(Splitter::Shape::List, [&](std::string_view item) { visit(parse_answer(item)); });
  stream({"GET", target}, limit, [&](std::string_view bytes) { splitter.feed(bytes); });
  const Json envelope = parse_answer(splitter.envelope());
  return {document::text_at(envelope, {"metadata", "resourceVersion"}),
          document::text_at(envelope, {"metadata", "continue"})};
}

void Client::list(const std::string& path, const Visitor& visit) {
  Page page;
  do {
    page = list_page(path, page.next, visit, {Clock::now() + 4 * options_.timeout, options_.stop});
  } while (!page.next.empty());
}

void Client::watch(const std::string& path, std::chrono::seconds length, const Visitor& visit,
                   const std::stop_token& stop) {
  std::string target = with_query(with_query(path, "watch", "true"), "allowWatchBookmarks", "true");
  target = with_query(target, "timeoutSeconds", std::to_string(length.count()));
  Splitter splitter(Splitter::Shape::Watch, [&](std::string_view event) { visit(parse_answer(event)); });
  stream({"GET", target}, {Clock::now() + length + options_.timeout, stop},
         [&](std::string_view bytes) { splitter.feed(bytes); });
  if (!splitter.is_complete()) throw ApiError("the watch ended in the middle of an event");
}

}  // namespace tare::k8s
