#include "reporter/rollout/controller.h"

#include <algorithm>

#include "api/history.h"
#include "api/progress.h"
#include "reporter/progress_metrics.h"
#include "reporter/rollout/node_writes.h"
#include "reporter/rollout/policy_spec.h"
#include "reporter/rollout/status.h"
#include "telemetry/events.h"

namespace tare::reporter {
namespace {

using Urgency = rollout::Cache::Urgency;

// Counts alone are not worth a write for each of a thousand nodes that report at once.
constexpr std::chrono::milliseconds kCountsDelay{500};
// These look again at what time alone can change.
constexpr Seconds kTimedStepInterval{1};
constexpr Seconds kStartupTaintInterval{2};
constexpr Seconds kChangeTaintInterval{30};
constexpr Seconds kFreshListingAge{5};

}  // namespace

// Policies have one worker between them, so each step sees the grants that the one before it stored.
RolloutController::RolloutController(k8s::Loop& loop, k8s::Client& client, Inventory& nodes, Options options,
                                     Measures measures, Drains::Forbids forbids)
    : client_(client),
      events_(client, "tare-reporter"),
      nodes_(nodes),
      start_length_(options.start_length),
      measures_(std::move(measures)),
      cache_(hooks(), options.start_length),
      policy_queue_(loop, 1, [this](const std::string& name) { return reconcile_policy(name); }),
      node_queue_(loop, 1, [this](const std::string& name) { return reconcile_node(name); }),
      listing_queue_(loop, 1,
                     [this](const std::string& name) {
                       return name.starts_with('/') ? list_replacements(name) : list_for_budgets(name);
                     }),
      histories_(loop, client, options.recommend_interval, [this] { return ask_for_histories(); }),
      drains_(loop, client, nodes, cache_, std::move(forbids)) {}

rollout::Cache::Hooks RolloutController::hooks() {
  return {[this](const std::string& name) { return find(name); },
          [this](const k8s::Node& node, const std::string& policy, Time now) { return is_late(node, policy, now); },
          [this](const std::function<void(const std::string&)>& visit) {
            for (const auto& [name, entry] : nodes_) visit(name);
          },
          [this](const std::string& name, Urgency urgency) {
            policy_queue_.add(name, urgency == Urgency::Prompt ? Clock::duration() : kCountsDelay);
          },
          [this](const std::string& name, Urgency urgency) {
            if (urgency == Urgency::Prompt) {
              node_queue_.add_first(name);
            } else {
              node_queue_.add(name);
            }
          }};
}

rollout::NodeRecord RolloutController::find(const std::string& name) const {
  static const NodeEntry kNothing;
  const auto found = nodes_.find(name);
  const NodeEntry& entry = found != nodes_.end() ? found->second : kNothing;
  const auto& summary = entry.summary;
  // A NodeReport that no agent has written can still carry an approval.
  const bool is_blank = summary && summary->report.node_uid.empty() && summary->report.state == rollout::State::Unknown;
  return {entry.node ? &*entry.node : nullptr, is_blank ? summary->report : entry.reported().report};
}

// A node that comes under a policy after its start, by a new label or a deleted policy, has pods and is not new.
bool RolloutController::is_late(const k8s::Node& node, const std::string& policy, Time now) const {
  const auto& summary = nodes_.at(node.name).summary;
  if (!summary || summary->owner_uid != node.uid) return false;
  return summary->policy == policy ? summary->is_late : now - node.created > start_length_;
}

void RolloutController::policy_changed(const std::string& name, const Json* object) {
  const Time now = k8s::now();
  const auto known = policies_.find(name);
  if (object == nullptr || (known != policies_.end() &&
                            document::at(*object, {"metadata", "uid"}) != known->second.resource.subject().uid)) {
    policies_.erase(name);
    cache_.policy_deleted(name, now);
    if (object == nullptr) return;
  }
  auto& [resource, assignment, adaptive, applied, history] = policies_[name];
  const std::int64_t generation = resource.generation();
  if (!resource.update(*object)) return;
  std::optional<rollout::Cache::Edit> edit;
  const Json& now_applied = document::at(resource.status(), {"recommendation", "applied"});
  if (applied != now_applied || resource.generation() != generation) {
    applied = now_applied;
    ReadPolicy read = read_policy_spec(name, *object);
    assignment = std::move(read.assignment);
    adaptive = std::move(read.adaptive);
    edit = std::move(read.edit);
  }
  if (resource.generation() != generation) {
    history.reset();
    histories_.list_in_time();
    if (adaptive) histories_.list_soon();
  }
  const bool is_first_revision = resource.generation() == 1 && applied.is_null();
  cache_.policy_changed(name, std::move(edit), api::read_progress(resource.status()),
                        is_first_revision ? resource.created() : now, now);
  policy_queue_.add(name);
}

void RolloutController::budget_changed(const std::string& key, const Json* object) {
  cache_.budget_changed(key, object != nullptr ? std::optional(read_disruption_budget(*object)) : std::nullopt);
}

void RolloutController::node_changed(const std::string& name) {
  cache_.node_changed(name, k8s::now());
  node_queue_.add(name);
}

void RolloutController::sweep() {
  for (const auto& [name, entry] : nodes_) {
    if (cache_.node_changed(name, k8s::now())) node_queue_.add(name);
  }
}

void RolloutController::set_leading(bool is_leading) {
  for (WorkQueue* queue : {&policy_queue_, &node_queue_, &listing_queue_, &histories_.queue(), &drains_.queue()})
    queue->set_running(is_leading);
  for (auto& [name, policy] : policies_) policy.history.reset();
  if (!is_leading) return;
  cache_.begin_leading(k8s::now());
  histories_.list_in_time();
  const auto is_adaptive = [](const auto& each) { return each.second.adaptive.has_value(); };
  if (std::any_of(policies_.begin(), policies_.end(), is_adaptive)) histories_.list_soon();
}

Work RolloutController::reconcile_policy(const std::string& name) {
  const auto found = policies_.find(name);
  if (found == policies_.end()) co_return;
  Policy& policy = found->second;
  const OwnedStatus& resource = policy.resource;
  const rollout::PolicyStep step = cache_.step_policy(name, k8s::now());
  for (const std::string& node : step.list_pods) listing_queue_.add(node);
  if (step.list_unbound_pods) listing_queue_.add("/" + name);
  if (step.is_timed) policy_queue_.add(name, kTimedStepInterval);
  const rollout::StoredPolicy& cached = cache_.policies().at(name);
  Json status = policy_status(resource, step, cached);
  std::vector<k8s::Event> events = policy_events(resource, step);
  if (policy.adaptive && policy.history && policy.history->evidence) {
    Recommended recommended = recommend(resource, *policy.adaptive, *policy.history->evidence,
                                        policy.history->largest_services, cached, step.next, k8s::now());
    status["recommendation"] = std::move(recommended.status);
    events.insert(events.end(), recommended.events.begin(), recommended.events.end());
  } else if (resource.status().contains("recommendation") && (policy.adaptive || !cached.spec.error.empty())) {
    status["recommendation"] = document::at(resource.status(), {"recommendation"});
  }
  set_kept_history(
      policy.history ? api::write_pool_history(policy.history->kept) : api::kept_history(resource.status()), status);
  if (status == resource.status()) {
    policy.history.reset();
    co_return;
  }

  OwnedStatus written = resource;
  const auto used_history = policy.history;
  co_await on_worker([&] { written.write(client_, status); });
  const auto stored = policies_.find(name);
  if (stored != policies_.end() && stored->second.history == used_history) stored->second.history.reset();
  policy_stored(written);
  if (events.empty()) co_return;
  co_await on_worker([&] {
    for (const k8s::Event& event : events) telemetry::try_to_record(events_, event);
  });
}

void RolloutController::policy_stored(const OwnedStatus& written) {
  const std::string& name = written.subject().name;
  const auto found = policies_.find(name);
  if (found == policies_.end() || !found->second.resource.catch_up(written)) return;
  const Time now = k8s::now();
  cache_.policy_changed(name, std::nullopt, api::read_progress(written.status()), now, now);
}

api::ReportSpec RolloutController::spec_for(const k8s::Node& node, const rollout::NodeStep& step, Time now) const {
  api::ReportSpec spec{node.uid, std::nullopt, step.grant};
  const std::string* policy = cache_.policy_of(node.name);
  if (policy != nullptr && cache_.policies().at(*policy).spec.error.empty()) {
    spec.policy = policies_.at(*policy).assignment;
    spec.policy->is_late = is_late(node, *policy, now);
  }
  return spec;
}

Work RolloutController::reconcile_node(const std::string& name) {
  const auto found = nodes_.find(name);
  if (found == nodes_.end()) co_return;
  const NodeEntry& entry = found->second;
  if (!entry.node) co_return;
  const Time now = k8s::now();
  const rollout::NodeStep step = cache_.step_node(name, now);
  if (entry.node->has_taint(rollout::kStartupTaint)) node_queue_.add(name, kStartupTaintInterval);
  if (entry.node->has_taint(k8s::kChangeTaint) || entry.node->has_taint(k8s::kProtectionTaint))
    node_queue_.add(name, kChangeTaintInterval);
  if (!step.evict.empty()) drains_.queue().add(name);
  const NodeWrites writes = plan_writes(entry, spec_for(*entry.node, step, now), measures_(name), step);
  if (writes.is_empty()) co_return;

  Performed done;
  co_await on_worker([&] { done = perform(client_, events_, writes); });
  for (const std::string_view key : done.lifted) ++abandoned_taints_[key];
  if (done.failure) std::rethrow_exception(done.failure);
  if (const auto written = nodes_.find(name); written != nodes_.end()) note_written(written->second, writes);
}

Histories::Request RolloutController::ask_for_histories() {
  const auto version_of = [](const Policy& policy) {
    return std::pair(policy.resource.subject().uid, policy.resource.generation());
  };
  HistoryQuery query;
  std::map<std::string, std::pair<std::string, std::int64_t>> versions;
  for (const auto& [name, policy] : policies_) {
    query.add_policy(name, policy.adaptive, api::read_pool_history(api::kept_history(policy.resource.status())));
    versions[name] = version_of(policy);
  }
  for (const auto& [name, entry] : nodes_) {
    if (entry.node) query.add_node(cache_.policy_of(name), *entry.node);
  }
  const auto answered = [this, versions, version_of](Histories::ByPolicy&& found) {
    for (auto& [name, history] : found) {
      const auto policy = policies_.find(name);
      if (policy == policies_.end() || version_of(policy->second) != versions.at(name)) continue;
      policy->second.history = std::make_shared<const PolicyHistory>(std::move(history));
      policy_queue_.add(name);
    }
  };
  return {std::move(query), answered};
}

Work RolloutController::list_for_budgets(const std::string& node) {
  // A step that ran while the last list was on its way has asked again.
  const auto* listed = cache_.disruptions().listing(node);
  if (listed != nullptr && k8s::now() - listed->at < kFreshListingAge) co_return;
  std::vector<ListedPod> all;
  co_await on_worker([&] { all = list_pods(client_, node); });
  std::vector<rollout::LabelledPod> running;
  for (ListedPod& pod : all) {
    if (!pod.has_finished && !pod.is_terminating) running.push_back({pod.ref.namespace_, std::move(pod.labels)});
  }
  cache_.pods_listed(node, running, k8s::now());
}

Work RolloutController::list_replacements(const std::string& key) {
  const std::string policy = key.substr(1);
  const auto found = cache_.policies().find(policy);
  if (found == cache_.policies().end()) co_return;
  std::set<std::string> owners;
  for (const rollout::Evicted& each : found->second.stored.evicted)
    owners.insert(each.owners.begin(), each.owners.end());
  rollout::UnboundPods pods;
  co_await on_worker([&] { pods = list_unbound_pods(client_, owners); });
  cache_.unbound_pods_listed(policy, std::move(pods));
}

void RolloutController::add_metrics(telemetry::Scrape& scrape) const {
  add_queue_depth(scrape, "rollout",
                  policy_queue_.depth() + node_queue_.depth() + listing_queue_.depth() + histories_.queue().depth() +
                      drains_.queue().depth());
  for (const auto& [key, count] : abandoned_taints_) {
    scrape.add("tare_reporter_abandoned_taints_total",
               "Taints that an agent or a command left, and the reporter lifted.", static_cast<double>(count),
               {{"taint", std::string(key)}});
  }
  for (const auto& [name, policy] : policies_) {
    add_policy_metrics(scrape, policy.resource, cache_.policies().at(name));
    add_recommendation_metrics(scrape, policy.resource);
  }
}

}  // namespace tare::reporter
