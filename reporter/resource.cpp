#include "reporter/resource.h"

#include <fmt/format.h>

#include "api/resource.h"
#include "posix/text.h"

namespace tare::reporter {

bool OwnedStatus::update(const Json& object) {
  using document::text_at;
  const Json& metadata = document::at(object, {"metadata"});
  const std::string version = text_at(metadata, {"resourceVersion"});
  // Older versions are ignored only just after a write, because a restored etcd has lower versions for good.
  constexpr std::chrono::seconds kLongestWatchLag{10};
  const bool just_wrote = Clock::now() - written_at_ < kLongestWatchLag && text_at(metadata, {"uid"}) == subject_.uid;
  if (just_wrote && posix::to_integer(version) < posix::to_integer(version_)) return false;
  subject_ = {std::string(api::kApiVersion), text_at(object, {"kind"}), text_at(metadata, {"namespace"}),
              text_at(metadata, {"name"}), text_at(metadata, {"uid"})};
  version_ = version;
  generation_ = document::integer_at(metadata, {"generation"});
  created_ = k8s::parse_time(text_at(metadata, {"creationTimestamp"}));
  status_ = document::at(object, {"status"});
  packed_.clear();
  return true;
}

Json OwnedStatus::complete(Json status, const std::vector<k8s::Condition>& conditions) const {
  constexpr std::size_t kLongestConditionMessage = 4096;
  status["observedGeneration"] = generation_;
  status["conditions"] = Json::array();
  for (const k8s::Condition& condition : conditions) {
    Json written{{"type", condition.type},
                 {"status", condition.is_true ? "True" : "False"},
                 {"reason", condition.reason},
                 // Through text and back, because the cut may fall inside a character.
                 {"message", Json::parse(document::to_text(condition.message.substr(0, kLongestConditionMessage)))},
                 {"observedGeneration", generation_},
                 {"lastTransitionTime", k8s::format_time(k8s::now())}};
    const Json& old = k8s::find_condition(status_, condition.type);
    if (document::at(old, {"status"}) == written["status"])
      written["lastTransitionTime"] = document::at(old, {"lastTransitionTime"});
    status["conditions"].push_back(std::move(written));
  }
  return status;
}

std::string OwnedStatus::path() const {
  if (subject_.namespace_.empty()) return fmt::format("{}/{}/status", api::kPoliciesPath, subject_.name);
  return fmt::format("/apis/{}/namespaces/{}/workloadsizings/{}/status", api::kApiVersion, subject_.namespace_,
                     subject_.name);
}

void OwnedStatus::write(k8s::Client& client, const Json& status) {
  if (status == status_) return;
  const Json answer = client.patch(
      path(), k8s::Client::Patch::Merge,
      {{"metadata", {{"resourceVersion", version_}}}, {"status", document::merge_patch_between(status_, status)}});
  version_ = document::text_at(answer, {"metadata", "resourceVersion"});
  status_ = document::at(answer, {"status"});
  written_at_ = Clock::now();
}

bool OwnedStatus::catch_up(const OwnedStatus& copy) {
  if (copy.subject_.uid != subject_.uid || posix::to_integer(copy.version_) <= posix::to_integer(version_))
    return false;
  *this = copy;
  return true;
}

OwnedStatus OwnedStatus::unpacked() const {
  OwnedStatus copy = *this;
  if (!packed_.empty()) copy.status_ = Json::parse(packed_);
  copy.packed_.clear();
  return copy;
}

}  // namespace tare::reporter
