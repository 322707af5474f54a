#include "k8s/client/watcher.h"

#include "k8s/client/backoff.h"

namespace tare::k8s {
namespace {

// The API server gives a request a minute. To give up sooner and ask again only adds to a busy server's load.
constexpr std::chrono::seconds kPageTime{70};

std::string key_of(const Json& object) {
  const std::string namespace_ = document::text_at(object, {"metadata", "namespace"});
  return (namespace_.empty() ? "" : namespace_ + "/") + document::text_at(object, {"metadata", "name"});
}

std::string version_of(const Json& object) { return document::text_at(object, {"metadata", "resourceVersion"}); }

void follow(const std::stop_token& stop, Client& client, const std::string& path, const Watcher::Handlers& handlers,
            std::chrono::seconds length) {
  WatchState state(handlers.changed);
  Backoff backoff;
  while (!stop.stop_requested()) {
    const auto began = std::chrono::steady_clock::now();
    const auto lasted = [&] { return std::chrono::steady_clock::now() - began > std::chrono::seconds(1); };
    const bool listing = state.must_list();
    try {
      if (listing) {
        state.page_ended(client.list_page(path, state.next_page(), [&](const Json& object) { state.listed(object); },
                                          {began + kPageTime, stop}));
        if (!state.must_list()) handlers.synced();
        continue;
      }
      client.watch(
          with_query(path, "resourceVersion", state.version()),
          std::chrono::ceil<std::chrono::seconds>(jittered(length)), [&](const Json& event) { state.watched(event); },
          stop);
      if (lasted()) {
        backoff.reset();
      } else {
        pause(backoff.next(), stop);
      }
    } catch (const ApiError& error) {
      if (stop.stop_requested()) return;
      // 504 with "Too large resource version" means that the server's history went back, as after a restore.
      const bool too_new = std::string_view(error.what()).find("Too large resource version") != std::string_view::npos;
      if (error.status() == ApiError::kGone || too_new) {
        state.expired();
      } else {
        handlers.failed(error.what());
        if (error.status() == ApiError::kForbidden && handlers.forbidden) handlers.forbidden();
      }
      if (!listing && lasted()) backoff.reset();
      pause(backoff.next(error.retry_after()), stop);
    } catch (const std::exception& error) {
      handlers.failed(error.what());
      state.expired();
      pause(backoff.next(), stop);
    }
  }
}

}  // namespace

void WatchState::listed(const Json& object) {
  const std::string key = key_of(object);
  const Known now{std::hash<std::string>()(version_of(object)), round_};
  const auto found = known_.find(key);
  if (found == known_.end() || found->second.version != now.version) on_change_(key, &object);
  known_[key] = now;
}

void WatchState::page_ended(const Client::Page& page) {
  next_page_ = page.next;
  if (!next_page_.empty()) return;
  if (page.resource_version.empty()) throw ApiError("the list has no resourceVersion");
  version_ = page.resource_version;
  std::erase_if(known_, [&](const auto& entry) {
    if (entry.second.round != round_) on_change_(entry.first, nullptr);
    return entry.second.round != round_;
  });
}

void WatchState::watched(const Json& event) {
  const Json& type = document::at(event, {"type"});
  const Json& object = document::at(event, {"object"});
  if (type == "ERROR") {
    throw ApiError(document::text_at(object, {"message"}), static_cast<int>(document::integer_at(object, {"code"})));
  }
  if (type == "DELETED") {
    if (known_.erase(key_of(object)) > 0) on_change_(key_of(object), nullptr);
  } else if (type != "BOOKMARK") {
    listed(object);
  }
  if (!version_of(object).empty()) version_ = version_of(object);
}

void WatchState::expired() {
  version_.clear();
  next_page_.clear();
  ++round_;
}

Watcher::Watcher(Client& client, std::string path, Handlers handlers, std::chrono::seconds length)
    : thread_(follow, std::ref(client), std::move(path), std::move(handlers), length) {}

}  // namespace tare::k8s
