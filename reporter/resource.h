#pragma once

#include <string>
#include <vector>

#include "k8s/client/events.h"
#include "k8s/objects/condition.h"
#include "k8s/objects/time.h"
#include "reporter/work_queue.h"

namespace tare::reporter {

/// A policy or a sizing, less its spec: what it takes to write its status and its events.
class OwnedStatus {
 public:
  /// False, and nothing is taken, if `object` is older than a write of ours that the watch has not brought yet.
  bool update(const Json& object);

  [[nodiscard]] const Json& status() const { return status_; }
  [[nodiscard]] std::int64_t generation() const { return generation_; }
  [[nodiscard]] Time created() const { return created_; }
  [[nodiscard]] const k8s::Event::Subject& subject() const { return subject_; }

  /// `status` with observedGeneration and standard conditions, whose times move only when they turn.
  [[nodiscard]] Json complete(Json status, const std::vector<k8s::Condition>& conditions) const;

  /// Replaces the status if it differs, by compare-and-swap. Throws ApiError, with 409 if another was first.
  void write(k8s::Client& client, const Json& status);

  /// Takes what a copy has written. False if the watch has brought that already, or something later.
  bool catch_up(const OwnedStatus& copy);

  /// Keeps the status as text, in a sixth of the memory. Until the next update, only `unpacked` has it.
  void pack() {
    packed_ = document::to_text(std::exchange(status_, nullptr));
    packed_.shrink_to_fit();
  }
  [[nodiscard]] OwnedStatus unpacked() const;

 private:
  [[nodiscard]] std::string path() const;

  k8s::Event::Subject subject_;
  std::string version_;
  std::int64_t generation_ = 0;
  Time created_;
  Json status_;
  std::string packed_;
  Clock::time_point written_at_;
};

}  // namespace tare::reporter
