#include "reporter/rollouts.h"

#include <fmt/format.h>

#include "reporter/policy_status.h"
#include "telemetry/log.h"

namespace tare::reporter {
namespace {

// Counts alone are not worth a write for each of a thousand nodes that report at once.
constexpr std::chrono::milliseconds kCountsDelay{500};

}  // namespace

// An invalid policy keeps its nodes, so that a typo cannot hand them to one of lower priority.
void Rollouts::read_spec(const std::string& name, const Json& object, Policy& policy) {
  const document::Field top(object);
  try {
    claims_[name] = api::read_claim(top["spec"]);
    const api::ReservationPolicy read = api::read_policy(top);
    policy.error.clear();
    policy.strategy = read.strategy;
    policy.assignment = read.strategy.mode == rollout::Mode::Restore
                            ? api::Assignment{name, std::string(api::kRestoreRevision)}
                            : api::Assignment{name, api::revision_of(read.values), api::write_values(read.values)};
  } catch (const std::invalid_argument& error) {
    policy.error = error.what();
    policy.strategy = {.mode = rollout::Mode::Observe};
    policy.assignment = {};
  }
}

void Rollouts::take_progress(Policy& policy) {
  const auto old_grants = std::exchange(policy.recorded, api::read_progress(policy.resource.status())).grants;
  const auto& grants = policy.recorded.grants;
  for (const auto& [these, those] : {std::pair{&old_grants, &grants}, {&grants, &old_grants}}) {
    for (const rollout::Grant& grant : *these) {
      if (std::find(those->begin(), those->end(), grant) != those->end()) continue;
      node_changed(grant.node);
      recheck_(grant.node);
    }
  }
}

void Rollouts::policy_changed(const std::string& name, const Json* object) {
  if (object == nullptr) {
    policies_.erase(name);
    claims_.erase(name);
    return reclassify_all();
  }
  Policy& policy = policies_[name];
  const auto was = std::pair(policy.resource.subject().uid, policy.resource.generation());
  if (!policy.resource.update(*object)) return;
  const bool is_edited = was != std::pair(policy.resource.subject().uid, policy.resource.generation());
  if (is_edited) read_spec(name, *object, policy);
  take_progress(policy);

  rollout::Revision revision = policy.recorded.revision;
  if (policy.error.empty()) {
    const Time appeared = policy.resource.generation() == 1 ? policy.resource.created() : k8s::now();
    const Time waiting = !is_edited && policy.revision.since != Time() ? policy.revision.since : appeared;
    revision = rollout::adopt(policy.recorded, policy.assignment.revision, policy.strategy.mode, waiting).revision;
  }
  if (std::exchange(policy.revision, revision) != revision || is_edited) reclassify_all();
  queue_.add(name);
}

void Rollouts::reclassify_all() {
  for (const auto& [name, entry] : nodes_) {
    node_changed(name);
    recheck_(name);
  }
}

void Rollouts::schedule_all() {
  for (const auto& [name, policy] : policies_) queue_.add(name);
}

std::pair<const Rollouts::Policy*, const rollout::Grant*> Rollouts::grant_for(const std::string& node) const {
  for (const auto& [name, policy] : policies_) {
    for (const rollout::Grant& grant : policy.recorded.grants) {
      if (grant.node == node) return {&policy, &grant};
    }
  }
  return {nullptr, nullptr};
}

// A relabelled node, or one whose own policy was deleted, is full of pods however young the revision is.
bool Rollouts::is_late(const k8s::Node& node, const std::string& policy) const {
  const auto& summary = nodes_.at(node.name).summary;
  if (!summary || summary->owner_uid != node.uid) return false;
  return summary->policy == policy ? summary->is_late : k8s::now() - node.created > start_length_;
}

bool Rollouts::node_changed(const std::string& name) {
  const auto entry = nodes_.find(name);
  const k8s::Node* node = entry != nodes_.end() && entry->second.node ? &*entry->second.node : nullptr;
  const auto chosen = node != nullptr ? rollout::choose(claims_, node->labels) : std::vector<std::string>();
  const Policy* grantor = grant_for(name).first;
  bool any_changed = false;
  for (auto& [policy_name, policy] : policies_) {
    const bool is_chosen = std::find(chosen.begin(), chosen.end(), policy_name) != chosen.end();
    bool changed = is_chosen && chosen.size() > 1 ? policy.tied.insert(name).second : policy.tied.erase(name) > 0;
    if (node != nullptr && is_chosen && chosen.size() == 1) {
      const rollout::Revision revision{policy.revision.id,
                                       is_late(*node, policy_name) ? Time() : policy.revision.since};
      auto member =
          rollout::classify(*node, entry->second.reported().report, policy.strategy.mode, revision, k8s::now());
      if (grantor != nullptr && grantor != &policy) member.candidate.reset();
      changed = policy.fleet.set(name, std::move(member)) || changed;
    } else {
      changed = policy.fleet.erase(name) || changed;
    }
    if (changed || grantor == &policy) queue_.add(policy_name, grantor == &policy ? Clock::duration() : kCountsDelay);
    any_changed = any_changed || changed;
  }
  return any_changed;
}

void Rollouts::reconcile(const std::string& name) {
  const auto found = policies_.find(name);
  if (found == policies_.end()) return;
  Policy& policy = found->second;
  const Time now = k8s::now();
  const auto ended = [this](const rollout::Grant& grant) {
    const auto entry = nodes_.find(grant.node);
    return entry == nodes_.end() || !entry->second.node ||
           rollout::has_ended(grant, &*entry->second.node, entry->second.reported().report);
  };
  const rollout::Progress before = policy.recorded;
  const rollout::Progress adopted =
      policy.error.empty() ? rollout::adopt(before, policy.revision.id, policy.strategy.mode, policy.revision.since)
                           : before;
  const rollout::Progress progress = rollout::advance(adopted, policy.strategy, policy.fleet, ended, now);
  const PolicyFacts facts{policy.error, policy.strategy, policy.fleet, progress, policy.tied};
  const auto conditions = policy_conditions(facts, now);
  const Json earlier = policy.resource.status();
  policy.resource.write(client_, policy.resource.complete(policy_status(facts), conditions));
  take_progress(policy);

  for (const rollout::Grant& grant : progress.grants) {
    if (std::find(before.grants.begin(), before.grants.end(), grant) != before.grants.end()) continue;
    telemetry::log_info(fmt::format("policy {}: {} may change to revision {}, attempt {}", name, grant.node,
                                    grant.revision, grant.attempt));
  }
  announce(policy, conditions, earlier);
  if (!policy.fleet.waiting(false).empty() || !policy.fleet.waiting(true).empty() || !progress.grants.empty()) {
    queue_.add(name, std::chrono::seconds(1));
  }
}

// Against the stored status, so that a new leader repeats nothing.
void Rollouts::announce(const Policy& policy, const std::vector<Condition>& conditions, const Json& earlier_status) {
  const auto& earlier = document::items_at(earlier_status, {"conditions"});
  for (const Condition& condition : conditions) {
    const auto is_same = [&](const Json& old) {
      return document::at(old, {"type"}) == condition.type &&
             (document::at(old, {"status"}) == "True") == condition.is_true;
    };
    if (document::at(earlier_status, {"revision"}) == policy.revision.id &&
        std::any_of(earlier.begin(), earlier.end(), is_same))
      continue;
    const k8s::Event::Subject& subject = policy.resource.subject();
    if (condition.type == "Ready") {
      if (!condition.is_true || !policy.recorded.proven) continue;
      try_to_record(events_,
                    {subject, k8s::Event::Type::Normal, "RolledOut", "every node has revision " + policy.revision.id});
    } else if (condition.type != "Progressing" && condition.is_true == (condition.type != "Valid")) {
      try_to_record(events_, {subject, k8s::Event::Type::Warning, condition.reason, condition.message});
    }
  }
}

const Rollouts::Policy* Rollouts::policy_of(const std::string& node) const {
  const auto found = std::find_if(policies_.begin(), policies_.end(),
                                  [&](const auto& each) { return each.second.fleet.find(node) != nullptr; });
  return found == policies_.end() ? nullptr : &found->second;
}

api::ReportSpec Rollouts::orders_for(const k8s::Node& node) const {
  api::ReportSpec spec{node.uid};
  if (const Policy* policy = policy_of(node.name); policy != nullptr && policy->error.empty()) {
    spec.policy = policy->assignment;
    spec.policy->is_late = is_late(node, policy->assignment.name);
  }
  // A grant keeps its place while it is withheld, because the agent may have begun.
  const auto [grantor, grant] = grant_for(node.name);
  if (grant != nullptr && grant->node_uid == node.uid && !node.held && !grantor->strategy.paused &&
      grantor->strategy.mode != rollout::Mode::Observe) {
    spec.grant = *grant;
  }
  return spec;
}

bool Rollouts::may_lift_taint(const k8s::Node& node) const {
  const Policy* policy = policy_of(node.name);
  return policy == nullptr ||
         rollout::may_lift_taint(node, policy->fleet.find(node.name), policy->strategy.mode, start_length_, k8s::now());
}

void Rollouts::add_metrics(telemetry::Scrape& scrape) const {
  for (const auto& [name, policy] : policies_) {
    for (std::size_t i = 0; i < rollout::kStateNames.size(); ++i) {
      scrape.add("tare_rollout_nodes", "A policy's nodes by state.",
                 static_cast<double>(policy.fleet.count(static_cast<rollout::State>(i))),
                 {{"policy", name}, {"state", std::string(rollout::kStateNames[i])}});
    }
    for (const Json& condition : document::items_at(policy.resource.status(), {"conditions"})) {
      scrape.add("tare_rollout_condition", "1 while a policy's condition is true.",
                 document::at(condition, {"status"}) == "True" ? 1 : 0,
                 {{"policy", name}, {"condition", document::text_at(condition, {"type"})}});
    }
  }
}

}  // namespace tare::reporter
