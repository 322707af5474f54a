#pragma once

#include <functional>
#include <string>
#include <thread>
#include <unordered_map>

#include "k8s/client/client.h"

namespace tare::k8s {

/// Turns lists and watch events into changes, and knows what to ask for next. It touches no socket.
class WatchState {
 public:
  /// `key` is "namespace/name" or "name". `object` is null when it has gone.
  using OnChange = std::function<void(const std::string& key, const Json* object)>;

  explicit WatchState(OnChange on_change) : on_change_(std::move(on_change)) {}

  [[nodiscard]] bool must_list() const { return version_.empty(); }
  [[nodiscard]] const std::string& next_page() const { return next_page_; }
  [[nodiscard]] const std::string& version() const { return version_; }

  void listed(const Json& object);
  /// After the last page, reports what the list no longer holds.
  void page_ended(const Client::Page& page);
  /// Throws ApiError for an ERROR event.
  void watched(const Json& event);
  /// After 410, however it came: start again from a new list.
  void expired();

 private:
  struct Known {
    std::size_t version = 0;
    unsigned round = 0;
  };

  OnChange on_change_;
  std::unordered_map<std::string, Known> known_;
  std::string version_;
  std::string next_page_;
  unsigned round_ = 0;
};

/// Follows one collection on a thread of its own, through any failure, until it is destroyed.
class Watcher {
 public:
  struct Handlers {
    WatchState::OnChange changed;
    std::function<void()> synced;  ///< after each whole list
    std::function<void(const std::string&)> failed;
    std::function<void()> forbidden;  ///< after `failed`, if that was a 403; may be empty
  };

  /// The server is asked to end each watch within `length`; one that stays silent past that is abandoned.
  Watcher(Client& client, std::string path, Handlers handlers, std::chrono::seconds length = std::chrono::minutes(5));

 private:
  std::jthread thread_;
};

}  // namespace tare::k8s
