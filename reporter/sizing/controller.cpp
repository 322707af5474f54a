#include "reporter/sizing/controller.h"

#include "api/sizing.h"
#include "reporter/progress_metrics.h"
#include "sizing/deadlock.h"
#include "sizing/kinds.h"
#include "telemetry/log.h"

namespace tare::reporter {
namespace {

using document::at;
using document::text_at;

// Owners are not watched, and neither are other projects' autoscalers.
constexpr std::chrono::minutes kLookAgain{2};
constexpr std::chrono::milliseconds kChangeDelay{200};
constexpr std::chrono::seconds kUsageChangeDelay{5};
// So that a few slow targets do not hold the other sizings up.
constexpr std::size_t kSizingWorkers = 4;

sizing::Spec parse_spec(const std::string& text) {
  const Json object{{"spec", Json::parse(text)}};
  return api::read_sizing(document::Field(object));
}

}  // namespace

SizingController::SizingController(k8s::Loop& loop, k8s::Client& client, const Inventory& nodes,
                                   const std::vector<std::string>& namespaces, std::chrono::seconds watch_length,
                                   Rollouts rollouts)
    : client_(client),
      rollouts_(std::move(rollouts)),
      reader_(client, sizing::api_version_of,
              [](const std::string& message) { telemetry::log(telemetry::Level::Debug, message); }),
      events_(client, "tare-reporter"),
      pools_(nodes),
      watches_(loop, client, {namespaces.empty(), watch_length},
               {[this](const std::string& namespace_, const std::string& name) {
                  return !sizings_of(namespace_, name).empty();
                },
                std::bind_front(&SizingController::target_changed, this)}),
      measures_(loop, client, nodes, rollouts_.measure_changed),
      revisions_(loop, client, reader_, namespaces),
      queue_(loop, kSizingWorkers, [this](const std::string& key) { return reconcile(key); }) {}

std::pair<SizingController::Sizings::const_iterator, SizingController::Sizings::const_iterator>
SizingController::sizings_in(const std::string& namespace_) const {
  if (namespace_.empty()) return {sizings_.begin(), sizings_.end()};
  return {sizings_.lower_bound(namespace_ + '/'), sizings_.lower_bound(namespace_ + '0')};  // '0' follows '/'
}

std::vector<std::string> SizingController::sizings_of(const std::string& namespace_, const std::string& target) const {
  std::vector<std::string> keys;
  for (auto [each, end] = sizings_in(namespace_); each != end; ++each) {
    const auto& targets = each->second.claim.targets;
    if (target.empty() ||
        std::any_of(targets.begin(), targets.end(), [&](const auto& own) { return own.name == target; }))
      keys.push_back(each->first);
  }
  return keys;
}

// The delay grows with the number of sizings, so that routine reconciles leave most of the rate limit to urgent ones.
Clock::duration SizingController::paced(Clock::duration least) const {
  constexpr std::chrono::milliseconds kBetweenRoutineReconciles{500};
  return std::max<Clock::duration>(least, kBetweenRoutineReconciles * std::ssize(sizings_));
}

void SizingController::node_changed(const NodeEntry& before, const NodeEntry& after) {
  pools_.node_changed(before, after, [this](const std::string& key, Pools::News news) {
    queue_.add(key, news == Pools::News::Nodes ? kChangeDelay : paced(kUsageChangeDelay));
  });
}

void SizingController::policy_changed(const std::string& name, const Json* object) {
  if (object == nullptr) {
    policy_generations_.erase(name);
  } else {
    const std::int64_t generation = document::integer_at(*object, {"metadata", "generation"});
    if (policy_generations_[name] == generation) return;
    policy_generations_[name] = generation;
  }
  pools_.policy_changed([this](const std::string& key, Pools::News) { queue_.add(key, kChangeDelay); });
}

std::map<std::string, std::string> SizingController::deadlocks() const {
  std::map<std::string, std::string> all;
  for (const auto& [key, sizing] : sizings_) all.insert(sizing.deadlocks.begin(), sizing.deadlocks.end());
  return all;
}

void SizingController::target_changed(const std::string& namespace_, const std::string& name,
                                      TargetWatches::Change change) {
  for (const std::string& key : sizings_of(namespace_, name)) {
    queue_.add(key, kChangeDelay);  // by when the workload's controller has seen it too, as a rule
    if (change == TargetWatches::Change::Pods) measures_.pods_changed(key);
    if (change == TargetWatches::Change::Spec) sizings_.at(key).changed_at = Clock::now();
  }
}

void SizingController::status_changed(const std::string& key, Sizing& sizing) {
  measures_.sizing_changed(key, sizing.resource.status());
  sizing.claim.has_written = sizing::has_written(sizing.resource.status());
  auto deadlocks = sizing::read_deadlocks(key, sizing.resource.status());
  sizing.resource.pack();
  if (deadlocks == sizing.deadlocks) return;
  sizing.deadlocks = std::move(deadlocks);
  rollouts_.deadlocks_changed();
}

void SizingController::sizing_changed(const std::string& key, const Json* object) {
  if (object == nullptr) {
    sizings_.erase(key);
    measures_.sizing_changed(key, nullptr);
    pools_.leave(key);
    pools_.prune();
    rollouts_.deadlocks_changed();
  } else {
    Sizing& sizing = sizings_[key];
    const auto was = std::pair(sizing.resource.subject().uid, sizing.resource.generation());
    if (!sizing.resource.update(*object)) return;
    status_changed(key, sizing);
    if (was == std::pair(sizing.resource.subject().uid, sizing.resource.generation())) return;
    sizing.changed_at = Clock::now();
    sizing.spec = document::to_text(at(*object, {"spec"}));
    try {
      sizing.claim = sizing::claim_of(parse_spec(sizing.spec), *object);
    } catch (const std::invalid_argument& error) {
      telemetry::log(telemetry::Level::Debug, key + ": " + error.what());  // its reconcile puts that in the status
    }
  }
  follow_targets();
  // Its neighbours too: it may have claimed, or given up, one of their targets.
  for (const std::string& other : sizings_of(key.substr(0, key.find('/')), "")) queue_.add(other);
}

std::set<std::string> SizingController::namespaces() const {
  std::set<std::string> names;
  for (const auto& [key, sizing] : sizings_) names.insert(sizing.resource.subject().namespace_);
  return names;
}

void SizingController::follow_targets() { watches_.follow(is_leading_ ? namespaces() : std::set<std::string>()); }

void SizingController::set_leading(bool is_leading) {
  is_leading_ = is_leading;
  queue_.set_running(is_leading);
  measures_.set_leading(is_leading);
  revisions_.set_leading(is_leading);
  follow_targets();
  for (const auto& [key, sizing] : sizings_) queue_.add(key);
}

std::optional<std::string> SizingController::older_claim(const Sizing& sizing, const sizing::TargetRef& target) const {
  const auto claim_now = [](const Sizing& each) {
    sizing::Claim claim = each.claim;
    claim.has_written = claim.has_written || each.is_writing;
    return claim;
  };
  for (auto [other, end] = sizings_in(sizing.resource.subject().namespace_); other != end; ++other) {
    if (claim_now(other->second).outranks(claim_now(sizing), target)) return other->second.claim.name;
  }
  return std::nullopt;
}

Work SizingController::reconcile(const std::string& key) {
  const auto found = sizings_.find(key);
  if (found == sizings_.end()) co_return;
  sizing::Spec spec;
  std::vector<k8s::Condition> if_invalid;
  try {
    spec = parse_spec(found->second.spec);
  } catch (const std::invalid_argument& error) {
    if_invalid = sizing::conditions_of({{sizing::Reason::InvalidSpec, error.what()}}, false);
  }
  SizingPass pass(std::move(spec), found->second.resource);
  if (!if_invalid.empty()) {
    pass.resource = pass.resource.unpacked();
    co_await on_worker(
        [&] { pass.resource.write(client_, pass.resource.complete(pass.resource.status(), if_invalid)); });
    finish(key, pass);
    co_return;
  }

  co_await on_worker([&] { read_targets(reader_, pass); });
  // A step may ask for Pods, and is then taken again with them.
  while (true) {
    Sizing* unedited = find_unedited(key, pass);
    if (unedited == nullptr) co_return;  // the edit has queued it again
    decide(key, *unedited, pass);
    if (pass.step.to_list.empty()) {
      unedited->is_writing = !pass.step.writes.empty();
      break;
    }
    const std::set<std::string> sized = namespaces();
    const Clock::time_point not_before = unedited->changed_at;
    co_await on_worker([&] {
      pass.facts.requests = requests_.of(pod_lister(reader_), pass.step.to_list, sized, not_before);
      sizing::list_group_pods(pod_lister(reader_), pass.resource.subject().namespace_, pass.step.to_list, pass.facts);
    });
  }
  pass.facts.requests.reset();
  co_await on_worker([&] { perform(client_, events_, pass); });
  finish(key, pass);
}

SizingController::Sizing* SizingController::find_unedited(const std::string& key, const SizingPass& pass) {
  const auto found = sizings_.find(key);
  if (found == sizings_.end()) return nullptr;
  const OwnedStatus& now = found->second.resource;
  const bool is_same =
      now.subject().uid == pass.resource.subject().uid && now.generation() == pass.resource.generation();
  return is_same ? &found->second : nullptr;
}

void SizingController::decide(const std::string& key, const Sizing& sizing, SizingPass& pass) {
  for (std::size_t i = 0; i < pass.facts.groups.size(); ++i) {
    const sizing::RoleGroup& group = pass.spec.groups[i];
    pass.facts.groups[i].measured = pools_.measured(key + "/" + group.id());
    pass.facts.groups[i].older_claim = older_claim(sizing, group.target);
  }
  pass.facts.count = [this, key](const sizing::Placement& placement) { return pools_.count(key, placement); };
  pass.facts.nodes = [this](const sizing::Placement& placement) {
    return pools_.nodes(placement, rollouts_.policy_due_on);
  };
  pass.resource = sizing.resource.unpacked();
  pools_.leave(key);
  pass.step = sizing::step(pass.resource.status(), pass.facts, k8s::now());
  pools_.prune();
}

void SizingController::finish(const std::string& key, const SizingPass& pass) {
  requests_.drop_expired();
  for (std::size_t i = 0; i < pass.step.groups.size(); ++i) {
    const auto& workload = pass.facts.groups[i].target.workload;
    // After a failure too, because only the answer to the patch may have been lost.
    const bool may_have_begun = pass.failure && !pass.step.groups[i].resized_to.is_null();
    if (workload && (workload->revisions.is_recorded || may_have_begun))
      revisions_.finish(pass.resource.subject().namespace_, pass.spec.groups[i].target.name);
  }
  const auto found = sizings_.find(key);
  if (found == sizings_.end()) return;
  found->second.is_writing = false;
  if (found->second.resource.catch_up(pass.resource)) status_changed(key, found->second);
  if (pass.failure) std::rethrow_exception(pass.failure);
  const auto& due = pass.step.due;
  const Clock::duration again = paced(kLookAgain);
  queue_.add(key, due ? std::min<Clock::duration>(*due - std::chrono::system_clock::now(), again) : again);
}

void SizingController::add_metrics(telemetry::Scrape& scrape) const {
  add_queue_depth(scrape, "sizing", queue_.depth() + measures_.queue().depth() + revisions_.queue().depth());
  watches_.add_metrics(scrape);
  for (const auto& [key, sizing] : sizings_) {
    const OwnedStatus resource = sizing.resource.unpacked();
    const auto labels = [&](const telemetry::Scrape::Labels& more) {
      telemetry::Scrape::Labels all{{"namespace", resource.subject().namespace_}, {"sizing", resource.subject().name}};
      all.insert(all.end(), more.begin(), more.end());
      return all;
    };
    for (const Json& group : document::items_at(resource.status(), {"groups"})) {
      for (const char* source : {"planned", "current"}) {
        // For a role that follows another, the plan is the least that its autoscaler may go to.
        const auto replicas = document::integer_at(
            group, {source, "replicas"}, document::integer_at(group, {source, "autoscaling", "minReplicas"}, -1));
        if (replicas < 0) continue;
        scrape.add(
            "tare_sizing_replicas", "A role group's replicas.", static_cast<double>(replicas),
            labels({{"role", text_at(group, {"role"})}, {"group", text_at(group, {"group"})}, {"source", source}}));
      }
    }
    for (const Json& condition : document::items_at(resource.status(), {"conditions"})) {
      scrape.add("tare_sizing_condition", "1 while a sizing's condition is true.",
                 at(condition, {"status"}) == "True" ? 1 : 0, labels({{"condition", text_at(condition, {"type"})}}));
    }
  }
}

}  // namespace tare::reporter
