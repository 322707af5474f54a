#include "agent/protector.h"

#include <fmt/format.h>

#include <utility>

#include "k8s/objects/taints.h"
#include "reservation/quantity.h"
#include "telemetry/log.h"

namespace tare::agent {
namespace {

using reservation::describe;

// Well within the time after which the reporter takes the taint for abandoned.
constexpr Seconds kTaintRenewal{120};
constexpr std::size_t kMostUnwrittenEvents = 20;

}  // namespace

Protector::Protector(const posix::Root& root, Seconds patience, bool observe_only)
    : pods_(root, patience),
      observe_only_(observe_only),
      may_have_note_(!observe_only && pods_.has_note()),
      overuse_{.holds = may_have_note_} {}

void Protector::step(const Input& input, k8s::Client& client) {
  using State = ProtectionStatus::State;
  const bool has_new_reservation = !input_.node.name.empty() && input.reserved != input_.reserved;
  if (has_new_reservation) overuse_ = {};
  input_ = input;
  const bool was_over = overuse_.holds;
  overuse_ = input.has_policy ? after_sample(overuse_, input.daemons, input.reserved) : Overuse();
  if (overuse_.holds && !was_over) queue_event(k8s::Event::Type::Warning, "DaemonsOverReservation", describe_overuse());
  status_.state = State::Idle;
  if (overuse_.holds) status_.state = input.why_not_enforced.empty() ? State::Enforcing : State::Observing;
  status_.message = overuse_.holds ? input.why_not_enforced : "";
  act(client);
}

void Protector::release(k8s::Client& client) {
  status_.state = ProtectionStatus::State::Idle;
  act(client);
}

// The limit goes first, because it needs no API server.
void Protector::act(k8s::Client& client) {
  try {
    if (status_.withheld > Bytes{} && !pods_.has_note()) {
      note(ProtectionAction::PodsLimitRestored, "the host gave the pods their memory limit back while the agent hung");
      status_.withheld = {};
    }
    if (status_.state == ProtectionStatus::State::Enforcing) {
      move_limit();
    } else if (may_have_note_) {
      restore_limit();
    }
    last_failure_.clear();
  } catch (const std::exception& error) {
    status_.message = fmt::format("cannot move the pods' memory limit: {}", error.what());
    if (last_failure_.empty()) note(ProtectionAction::ProtectionFailed, status_.message);
    last_failure_ = status_.message;
  }
  try {
    if (!observe_only_) move_taint(client);
    for (; !events_.empty(); events_.erase(events_.begin()))
      k8s::EventRecorder(client, "tare-agent").record(events_.front());
  } catch (const k8s::ApiError& error) {
    telemetry::log_warning(fmt::format("protection waits for the API server: {}", error.what()));
  }
}

void Protector::move_limit() {
  const PodsLimit limit = pods_.read_limit();
  status_.withheld = limit.kubelets - limit.in_force;
  const Bytes next = choose_pods_limit(limit, {input_.reserved, input_.daemons, pods_.read_use()});
  if (next == limit.kubelets && !may_have_note_) return;
  may_have_note_ = true;
  pods_.set_limit(limit, next);
  status_.withheld = limit.kubelets - next;
  if (next == limit.in_force) return;
  note(next < limit.in_force ? ProtectionAction::PodsLimitLowered : ProtectionAction::PodsLimitRaised,
       fmt::format("the pods' memory limit went from {} to {}, because {}", describe(limit.in_force), describe(next),
                   describe_overuse()));
}

void Protector::restore_limit() {
  if (pods_.has_note()) {
    const PodsLimit limit = pods_.read_limit();
    pods_.restore(limit);
    if (limit.in_force != limit.kubelets)
      note(ProtectionAction::PodsLimitRestored,
           "the pods' memory limit is the kubelet's again, " + describe(limit.kubelets));
  }
  may_have_note_ = false;
  status_.withheld = {};
}

void Protector::move_taint(k8s::Client& client) {
  const bool is_wanted = status_.state == ProtectionStatus::State::Enforcing;
  const bool is_seen = input_.node.has_taint(k8s::kProtectionTaint);
  const Time now = k8s::now();
  const bool is_right =
      is_wanted ? is_seen && now - input_.node.protected_at < kTaintRenewal : !is_seen && !may_have_taint_;
  if (is_right) return;

  const std::string path = "/api/v1/nodes/" + input_.node.name;
  const auto node = client.get(path);
  if (!node) return;
  const bool had_it = k8s::read_node(*node).has_taint(k8s::kProtectionTaint);
  Json taints = k8s::taints_without(*node, k8s::kProtectionTaint);
  if (is_wanted) {
    may_have_taint_ = true;
    taints.push_back({{"key", k8s::kProtectionTaint}, {"effect", "NoSchedule"}, {"timeAdded", k8s::format_time(now)}});
  }
  if (is_wanted || had_it) {
    client.patch(path, k8s::Client::Patch::Merge,
                 {{"metadata", {{"resourceVersion", document::at(*node, {"metadata", "resourceVersion"})}}},
                  {"spec", {{"taints", taints}}}});
  }
  may_have_taint_ = is_wanted;
  if (is_wanted && !had_it)
    note(ProtectionAction::ProtectionTaintAdded, "new pods are kept away, because " + describe_overuse());
  if (!is_wanted && had_it) note(ProtectionAction::ProtectionTaintRemoved, "new pods may come again");
}

void Protector::note(ProtectionAction action, const std::string& message) {
  ++status_.actions.at(static_cast<std::size_t>(action));
  const bool is_relief = action == ProtectionAction::PodsLimitRaised || action == ProtectionAction::PodsLimitRestored ||
                         action == ProtectionAction::ProtectionTaintRemoved;
  queue_event(is_relief ? k8s::Event::Type::Normal : k8s::Event::Type::Warning, name_of(action), message);
}

void Protector::queue_event(k8s::Event::Type type, std::string_view reason, const std::string& message) {
  telemetry::log(type == k8s::Event::Type::Normal ? telemetry::Level::Info : telemetry::Level::Warn, message);
  if (events_.size() == kMostUnwrittenEvents) events_.erase(events_.begin());
  events_.push_back(k8s::node_event(input_.node.name, input_.node.uid, type, reason, message));
}

std::string Protector::describe_overuse() const {
  std::string text = fmt::format("the daemons use {} of memory, and {} is reserved", describe(input_.daemons),
                                 describe(input_.reserved));
  const std::string largest = api::describe_largest(input_.details, Resource::Memory);
  if (!largest.empty()) text += "; the largest: " + largest;
  const std::string pressure = api::describe_pressure(input_.details);
  if (!pressure.empty()) text += "; " + pressure;
  return text;
}

}  // namespace tare::agent
