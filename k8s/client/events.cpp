#include "k8s/client/events.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include "k8s/objects/time.h"

namespace tare::k8s {

std::string format_micro_time(std::chrono::system_clock::time_point time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::FromChrono(time), absl::UTCTimeZone());
}

Event node_event(const std::string& name, const std::string& uid, Event::Type type, std::string_view reason,
                 std::string_view message) {
  const std::string dated = fmt::format("{}: {}", format_time(now()), message);
  return {{"v1", "Node", "", name, uid}, type, std::string(reason), dated};
}

void EventRecorder::record(const Event& event) {
  constexpr std::chrono::hours kRepeatAfter{1};
  constexpr std::size_t kLongestNamePrefix = 200;
  constexpr std::size_t kLongestMessage = 1024;
  const auto now = std::chrono::system_clock::now();
  const Event::Subject& subject = event.subject;
  const std::size_t id = std::hash<std::string>()(subject.uid + subject.name + event.reason + event.message);
  std::unique_lock lock(mutex_);
  std::erase_if(sent_, [&](const auto& entry) { return now - entry.second > kRepeatAfter; });
  if (sent_.contains(id)) return;
  lock.unlock();

  // The name follows from the content, so the API server refuses a twin for as long as it keeps the first.
  std::string name = subject.name.substr(0, kLongestNamePrefix);
  name.erase(name.find_last_not_of("-.") + 1);
  const Json object{{"metadata", {{"name", fmt::format("{}.{:x}", name, id)}}},
                    {"involvedObject",
                     {{"apiVersion", subject.api_version},
                      {"kind", subject.kind},
                      {"namespace", subject.namespace_},
                      {"name", subject.name},
                      {"uid", subject.uid}}},
                    {"type", event.type == Event::Type::Normal ? "Normal" : "Warning"},
                    {"reason", event.reason},
                    {"message", event.message.substr(0, kLongestMessage)},
                    {"source", {{"component", component_}}},
                    {"firstTimestamp", format_micro_time(now)},
                    {"lastTimestamp", format_micro_time(now)},
                    {"count", 1}};
  try {
    client_.create(fmt::format("/api/v1/namespaces/{}/events",
                               subject.namespace_.empty() ? "default" : escape(subject.namespace_)),
                   object);
  } catch (const ApiError& error) {
    if (error.status() != ApiError::kConflict) throw;
  }
  lock.lock();
  sent_[id] = now;
}

}  // namespace tare::k8s
