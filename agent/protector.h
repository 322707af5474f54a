#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/pods_cgroup.h"
#include "api/daemons.h"
#include "document/enum_names.h"
#include "k8s/client/events.h"
#include "k8s/objects/node.h"

namespace tare::agent {

/// Each is the reason of an Event, and the value of a metric's label.
BOOST_DEFINE_ENUM_CLASS(ProtectionAction, PodsLimitLowered, PodsLimitRaised, PodsLimitRestored, ProtectionTaintAdded,
                        ProtectionTaintRemoved, ProtectionFailed)

/// For the NodeReport and the metrics.
struct ProtectionStatus {
  enum class State { Idle, Observing, Enforcing };

  State state = State::Idle;
  Bytes withheld;       ///< how far the pods' limit is below the kubelet's
  std::string message;  ///< why it does not enforce, or cannot
  std::array<std::int64_t, kNamesOf<ProtectionAction>.size()> actions{};

  bool operator==(const ProtectionStatus&) const = default;
};

/// The loop around protection.h: after each sample it moves the pods' limit and Tare's taint, and tells of that.
class Protector {
 public:
  struct Input {
    k8s::Node node;
    bool has_policy = false;
    std::string_view why_not_enforced;  ///< empty if it is
    Bytes reserved;
    Bytes daemons;
    api::DaemonDetails details;
  };

  /// With `observe_only` it changes nothing, and leaves what an earlier agent did to the host and the reporter.
  Protector(const posix::Root& root, Seconds patience, bool observe_only);

  /// Neither of these throws: what fails is tried again after the next sample.
  void step(const Input& input, k8s::Client& client);
  void release(k8s::Client& client);

  [[nodiscard]] const ProtectionStatus& status() const { return status_; }
  /// Whether it has nothing to undo or to tell, so that a sample within the reservation needs no step.
  [[nodiscard]] bool is_at_rest() const {
    return overuse_ == Overuse() && !may_have_note_ && !may_have_taint_ && events_.empty();
  }

 private:
  void act(k8s::Client& client);
  void move_limit();
  void restore_limit();
  void move_taint(k8s::Client& client);
  void note(ProtectionAction action, const std::string& message);
  void queue_event(k8s::Event::Type type, std::string_view reason, const std::string& message);
  [[nodiscard]] std::string describe_overuse() const;

  PodsCgroup pods_;
  bool observe_only_;
  bool may_have_note_;
  bool may_have_taint_ = false;  ///< that the watch has not shown yet
  Input input_;
  Overuse overuse_;
  ProtectionStatus status_;
  std::string last_failure_;
  std::vector<k8s::Event> events_;  ///< not written yet
};

}  // namespace tare::agent
