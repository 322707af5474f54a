#include "agent/keeper.h"

#include <fmt/format.h>

#include "api/policy.h"
#include "posix/text.h"
#include "reservation/presets.h"
#include "telemetry/log.h"

namespace tare::agent {
namespace {

using kubelet::Goal;
using kubelet::Journal;
using rollout::State;

Goal goal_for(Goal::Kind kind, const kubelet::Applied& record) {
  return {kind, api::read_values(document::Field(record.policy, "policy"), record.name), record};
}

// With no policy, a node shows what its own last policy would change, or else the default one.
Goal assigned_goal(const api::ReportSpec& spec, const std::optional<kubelet::Applied>& applied) {
  const bool has_own = applied && !applied->policy.is_null();
  if (!spec.policy) {
    if (has_own) return goal_for(Goal::Kind::Repair, *applied);
    return goal_for(Goal::Kind::Apply, {.name = std::string(reservation::kDefaultPreset),
                                        .policy = {{"preset", reservation::kDefaultPreset}}});
  }
  const api::Assignment& policy = *spec.policy;
  if (policy.revision == api::kRestoreRevision) return kubelet::original_goal(kubelet::Actor::Agent, policy.revision);
  if (!policy.values.is_object()) throw std::invalid_argument("the NodeReport's policy has no values");
  const bool is_again = has_own && applied->revision == policy.revision;
  return goal_for(is_again ? Goal::Kind::Repair : Goal::Kind::Apply,
                  {kubelet::Actor::Agent, policy.name, policy.revision, policy.values});
}

std::string grant_key(const rollout::Grant& leave) { return fmt::format("{}/{}", leave.node_uid, leave.attempt); }

}  // namespace

Keeper::Keeper(Settings settings, k8s::Client& client, std::function<void(const Condition&)> announce)
    : settings_(std::move(settings)),
      client_(client),
      announce_(std::move(announce)),
      bus_(settings_.root),
      events_(client, "tare-agent") {}

Condition Keeper::tend(const Orders& orders) {
  Journal journal;
  try {
    journal = kubelet::load_journal(settings_.root);
    const bool has_new_approval = !orders.approval.empty() && orders.approval != journal.approval;
    if (!settings_.observe_only && (journal.pending || has_new_approval || has_new_leave(orders, journal))) {
      act(orders);
      journal = kubelet::load_journal(settings_.root);
    }
    const Look seen = look(orders, journal, false);
    if (settings_.observe_only && orders.spec.grant) grant_ = grant_key(*orders.spec.grant);
    return condition(orders, journal, &seen);
  } catch (const kubelet::Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    // Blocked holds nobody up, so the leave goes back too, unless a change may still be under way.
    if (orders.spec.grant && !journal.pending) grant_ = grant_key(*orders.spec.grant);
    Condition blocked = condition(orders, journal, nullptr);
    const auto* refusal = dynamic_cast<const kubelet::Refusal*>(&error);
    blocked.verdict = {journal.pending ? State::Applying : State::Blocked,
                       refusal != nullptr ? refusal->reason() : "Unreadable", error.what()};
    return blocked;
  }
}

// Between changes, pods come from the watch, and the Node is read only to tell what an edited kubelet runs on.
Keeper::Look Keeper::look(const Orders& orders, const Journal& journal, bool afresh) {
  const kubelet::KubeletState state =
      kubelet::read_kubelet_state(settings_.root, settings_.hints, journal, afresh ? std::nullopt : kubelet_);
  kubelet_ = state.installation.process;
  const auto process = state.installation.process ? std::optional(state.installation.process->id) : std::nullopt;
  kubelet::ClusterView view{std::nullopt, orders.pods, "the agent has not listed them yet"};
  if (afresh) {
    view = kubelet::view_cluster(client_, settings_.node);
    if (view.node && view.node->uid != orders.spec.node_uid)
      throw std::runtime_error("the NodeReport is of an earlier Node");
    if (!view.pods) throw k8s::ApiError(view.error);
  } else if (!state.edited.empty()) {
    if (!node_ || node_read_under_ != process) node_ = kubelet::observe(settings_.root, &client_, settings_.node).node;
    node_read_under_ = process;
    view.node = node_;
  }

  const auto consider = [&](const Goal& goal) {
    // A report that says Blocked for want of a pod list would only be wrong a moment later.
    Option option{goal, kubelet::propose(state, journal.standing, goal, {.force = !view.pods}, view, bus_)};
    if (settings_.observe_only) {
      option.proposal.refusal = kubelet::Refusal(
          "ObserveOnly", "this agent only observes; it would change " + option.proposal.change.summary);
    } else if (!process) {
      option.proposal.refusal =
          kubelet::Refusal("NoKubelet", "the agent sees no kubelet process; it needs hostPID and the host's /proc");
    }
    return option;
  };
  const auto& applied = journal.standing.applied;
  Look seen{reservation::account(state.machine, state.running.values), consider(assigned_goal(orders.spec, applied))};
  if (seen.assigned.goal.kind == Goal::Kind::Repair) {
    seen.own = seen.assigned;
  } else if (applied && applied->by == kubelet::Actor::Agent && !applied->policy.is_null()) {
    seen.own = consider(goal_for(Goal::Kind::Repair, *applied));
  }
  return seen;
}

std::int64_t Keeper::last_attempt(const Orders& orders, const Journal& journal) const {
  const std::string prefix = orders.spec.node_uid + "/";
  std::int64_t last = orders.reported.node_uid == orders.spec.node_uid ? orders.reported.attempt : 0;
  for (const std::string& key : {journal.grant, grant_}) {
    if (key.starts_with(prefix)) last = std::max(last, posix::to_integer(key.substr(prefix.size())).value_or(0));
  }
  return last;
}

bool Keeper::has_new_leave(const Orders& orders, const Journal& journal) const {
  const auto& leave = orders.spec.grant;
  return leave && leave->node_uid == orders.spec.node_uid && leave->attempt > last_attempt(orders, journal);
}

Condition Keeper::condition(const Orders& orders, const Journal& journal, const Look* seen) const {
  const kubelet::Applied applied = journal.standing.applied.value_or(kubelet::Applied());
  const api::Assignment policy = orders.spec.policy.value_or(api::Assignment());
  Condition now{.report = {orders.spec.node_uid, State::Unknown, policy.revision, applied.revision,
                           last_attempt(orders, journal)},
                .policy = policy.name,
                .applied_policy = applied.name};
  if (seen == nullptr) return now;
  now.current = seen->current;
  now.planned = seen->assigned.proposal.plan.accounts;
  now.verdict = journal.pending ? Verdict{State::Applying, "Changing", journal.pending->summary}
                                : judge(journal, seen->assigned, seen->own, k8s::now());
  if (!orders.spec.policy && now.verdict.state == State::Pending) now.verdict.reason = "NoPolicy";
  return now;
}

void Keeper::act(const Orders& orders) {
  std::optional<kubelet::Transaction> transaction;
  try {
    auto begun = kubelet::Transaction::begin(
        {settings_.root, bus_, [this] { return kubelet::observe(settings_.root, &client_, settings_.node); },
         [](std::string_view step) { telemetry::log_info(step); }, settings_.limits, settings_.stop});
    if (!begun) return;  // the command has the node; the next look will tell what it did
    transaction.emplace(std::move(*begun));
  } catch (const kubelet::Refusal&) {
    if (orders.spec.grant) grant_ = grant_key(*orders.spec.grant);
    return;  // a read-only node, which the look reports
  }
  if (const auto pending = transaction->journal().pending) {
    if (const auto outcome = transaction->recover(true)) record(orders, pending->summary, *outcome);
    if (transaction->journal().pending) return;
  }
  if (!orders.approval.empty() && orders.approval != transaction->journal().approval) {
    transaction->amend([&](Journal& journal) {
      journal.approval = orders.approval;
      journal.failure.reset();
      journal.standing.held = false;
      journal.standing.repairs.clear();
    });
  }
  try {
    if (has_new_leave(orders, transaction->journal())) use_leave(orders, *transaction);
  } catch (const k8s::ApiError& error) {
    telemetry::log_warning(fmt::format("the change waits for the API server: {}", error.what()));
  }
}

void Keeper::use_leave(const Orders& orders, kubelet::Transaction& transaction) {
  const rollout::Grant leave = orders.spec.grant.value_or(rollout::Grant());
  const Look seen = look(orders, transaction.journal(), true);
  const Option* option = orders.spec.policy
                             ? choose_option(transaction.journal(), leave.revision, seen.assigned, seen.own, k8s::now())
                             : nullptr;
  if (option == nullptr) return transaction.amend([&](Journal& journal) { journal.grant = grant_key(leave); });

  kubelet::Change change = option->proposal.change;
  change.grant = grant_key(leave);
  if (option->goal.kind == Goal::Kind::Repair) {
    auto& repairs = change.result.repairs;
    if (repairs.size() >= kMaxRepairs) repairs.erase(repairs.begin());
    repairs.push_back(k8s::now());
  }
  Condition applying = condition(orders, transaction.journal(), &seen);
  applying.verdict = {State::Applying, "Changing", change.summary};
  announce_(applying);
  for (const std::string& warning : option->proposal.warnings) telemetry::log_warning(warning);
  record(orders, change.summary, transaction.run(change));
}

void Keeper::record(const Orders& orders, const std::string& summary, const kubelet::Outcome& outcome) {
  const bool applied = outcome.kind == kubelet::Outcome::Kind::Applied;
  const std::string message = fmt::format("{}: {}{}", k8s::format_time(k8s::now()), summary,
                                          applied ? "" : "; undone, because " + outcome.message);
  telemetry::log(applied ? telemetry::Level::Info : telemetry::Level::Error, message);
  try {
    events_.record({{"v1", "Node", "", settings_.node, orders.spec.node_uid},
                    applied ? k8s::Event::Type::Normal : k8s::Event::Type::Warning,
                    applied ? "ReservationApplied" : "ReservationRolledBack",
                    message});
  } catch (const k8s::ApiError& error) {
    telemetry::log_warning(error.what());
  }
}

}  // namespace tare::agent
