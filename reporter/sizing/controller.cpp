#include "reporter/sizing/controller.h"

#include <fmt/format.h>

#include "api/resource.h"
#include "api/sizing.h"
#include "telemetry/log.h"

namespace tare::reporter {
namespace {

using document::at;
using document::text_at;

// Owners are not watched, and neither is a DaemonSet that may yet replace a missing Deployment.
constexpr std::chrono::minutes kLookAgain{2};
constexpr std::chrono::milliseconds kNodeChangeDelay{200};
constexpr std::chrono::seconds kUsageChangeDelay{5};
// So that a few slow targets do not hold the other sizings up.
constexpr std::size_t kSizingWorkers = 4;

std::optional<sizing::NodeClass> class_in(const sizing::Placement& placement, const NodeEntry& entry) {
  if (!entry.node || !placement.admits(*entry.node)) return std::nullopt;
  return sizing::class_of(*entry.node, entry.reported().capacity, entry.reported().daemon_set_requests);
}

std::optional<sizing::Use> use_of(const std::string& workload, const NodeEntry& entry) {
  for (const auto& [name, use] : entry.reported().workloads) {
    if (name == workload) return use;
  }
  return std::nullopt;
}

template <typename Counted>
bool replace_in(sizing::PoolCapacity& pool_capacity, const std::optional<Counted>& before,
                const std::optional<Counted>& after) {
  if (before == after) return false;
  if (before) pool_capacity.count(*before, -1);
  if (after) pool_capacity.count(*after, 1);
  return true;
}

std::string path_by_name(const std::string& namespace_, const std::string& kind, const std::string& name) {
  return k8s::with_query(collection_path(namespace_, kind), "fieldSelector", "metadata.name=" + name);
}

}  // namespace

SizingController::SizingController(k8s::Loop& loop, k8s::Client& client, const Inventory& nodes,
                                   std::function<void()> measure_changed)
    : loop_(loop),
      client_(client),
      events_(client, "tare-reporter"),
      nodes_(nodes),
      measure_changed_(std::move(measure_changed)),
      queue_(loop, kSizingWorkers, [this](const std::string& key) { return reconcile(key); }) {}

SizingController::News SizingController::Pool::recount(const NodeEntry& before, const NodeEntry& after) {
  if (!placement) return News::None;
  const bool usage_changed = replace_in(pool_capacity, use_of(workload, before), use_of(workload, after));
  if (replace_in(pool_capacity, class_in(*placement, before), class_in(*placement, after))) return News::Nodes;
  return usage_changed ? News::Usage : News::None;
}

void SizingController::node_changed(const NodeEntry& before, const NodeEntry& after) {
  for (auto& [key, sizing] : sizings_) {
    for (GroupPools& pools : sizing.pools) {
      const News news = std::max(pools.as_planned.recount(before, after), pools.as_now.recount(before, after));
      if (news != News::None) queue_.add(key, news == News::Nodes ? kNodeChangeDelay : kUsageChangeDelay);
    }
  }
}

const sizing::PoolCapacity& SizingController::pool_capacity(Pool& pool, const sizing::Placement& placement) const {
  if (pool.placement != placement) {
    pool = {pool.workload, placement};
    for (const auto& [name, entry] : nodes_) pool.recount({}, entry);
  }
  return pool.pool_capacity;
}

void SizingController::sizing_changed(const std::string& key, const Json* object) {
  if (object == nullptr) {
    sizings_.erase(key);
  } else {
    Sizing& sizing = sizings_[key];
    const auto was = std::pair(sizing.resource.subject().uid, sizing.resource.generation());
    if (!sizing.resource.update(*object)) return;
    if (was == std::pair(sizing.resource.subject().uid, sizing.resource.generation())) return update_measure();
    try {
      sizing.spec = std::make_shared<sizing::Spec>(api::read_sizing(document::Field(*object)));
      sizing.error.clear();
    } catch (const std::invalid_argument& error) {
      sizing.error = error.what();  // the last valid spec keeps its claim on its targets
    }
    sizing.pools.clear();
    for (const sizing::Group& group : sizing.spec->groups)
      sizing.pools.push_back({.as_planned = {key + "/" + group.id()}});
  }
  update_measure();
  // Its neighbours too: it may have claimed, or given up, one of their targets.
  for (const auto& [other, sizing] : sizings_) {
    if (other.starts_with(key.substr(0, key.find('/') + 1))) queue_.add(other);
  }
}

void SizingController::set_leading(bool is_leading) {
  queue_.set_running(is_leading);
  for (const auto& [key, sizing] : sizings_) queue_.add(key);
}

// From the statuses, so that a new reporter asks for the same pods before it has read any target.
void SizingController::update_measure() {
  std::vector<api::Measure> measure;
  for (const auto& [key, sizing] : sizings_) {
    for (const Json& group : document::items_at(sizing.resource.status(), {"groups"})) {
      if (!at(group, {"selector"}).is_object()) continue;
      measure.push_back({fmt::format("{}/{}/{}", key, text_at(group, {"role"}), text_at(group, {"group"})),
                         sizing.resource.subject().namespace_, at(group, {"selector"})});
    }
  }
  if (std::exchange(measure_, measure) != measure) measure_changed_();
}

std::optional<std::string> SizingController::older_claim(const Sizing& sizing, const sizing::Target& target) const {
  const auto age = [](const Sizing& each) { return std::pair(each.resource.created(), each.resource.subject().name); };
  // Within one second the times tell nothing, so whichever has written already is the older.
  const auto has_written = [](const Sizing& each) {
    const auto& groups = document::items_at(each.resource.status(), {"groups"});
    return each.is_writing ||
           std::any_of(groups.begin(), groups.end(), [](const Json& group) { return !at(group, {"written"}).empty(); });
  };
  for (const auto& [key, other] : sizings_) {
    if (!other.spec->applies || other.resource.subject().namespace_ != sizing.resource.subject().namespace_) continue;
    const bool by_writes =
        other.resource.created() == sizing.resource.created() && has_written(other) != has_written(sizing);
    if (by_writes ? !has_written(other) : age(other) >= age(sizing)) continue;
    for (const sizing::Group& group : other.spec->groups) {
      if (group.target.kind == target.kind && group.target.name == target.name) return other.resource.subject().name;
    }
  }
  return std::nullopt;
}

void SizingController::watch_targets(const std::string& key, Sizing& sizing, const SizingFacts& facts) {
  std::set<std::string> paths;
  for (std::size_t i = 0; i < facts.groups.size(); ++i) {
    const sizing::Group& group = facts.spec.groups[i];
    const std::string& kind = facts.groups[i].target.kind;
    if (!kind.empty()) paths.insert(path_by_name(facts.subject.namespace_, kind, group.target.name));
    if (group.method != sizing::Method::Fixed)
      paths.insert(path_by_name(facts.subject.namespace_, "HorizontalPodAutoscaler", group.target.name));
  }
  std::erase_if(sizing.watches, [&](const auto& watch) { return !paths.contains(watch.first); });
  for (const std::string& path : paths) {
    if (sizing.watches.contains(path)) continue;
    // A workload's status moves with every pod, and only its spec matters.
    auto changed = [this, key, last = std::string()](const std::string&, const Json* object) mutable {
      const std::string digest =
          object != nullptr ? api::digest({at(*object, {"spec"}), at(*object, {"metadata", "ownerReferences"})}) : "";
      if (std::exchange(last, digest) != digest) queue_.add(key);
    };
    sizing.watches[path] = std::make_unique<k8s::Informer>(
        loop_, client_, path, k8s::Watcher::Handlers{changed, [] {}, telemetry::log_warning});
  }
}

Work SizingController::reconcile(const std::string& key) {
  const auto found = sizings_.find(key);
  if (found == sizings_.end()) return {};
  Sizing& sizing = found->second;
  const auto pass = std::make_shared<SizingPass>(sizing.spec, sizing.resource);
  if (sizing.error.empty()) {
    return on_worker([this, key, pass] {
      read_targets(client_, *pass);
      return on_loop([this, key, pass] { return decide(key, pass); });
    });
  }
  sizing.watches.clear();
  const auto conditions = sizing_conditions({{sizing::Reason::InvalidSpec, sizing.error}}, false);
  return on_worker([this, key, pass, conditions] {
    pass->resource.write(client_, pass->resource.complete(pass->resource.status(), conditions));
    return on_loop([this, key, pass] { return finish(key, *pass); });
  });
}

Work SizingController::decide(const std::string& key, const std::shared_ptr<SizingPass>& pass) {
  const auto found = sizings_.find(key);
  // An edit while its targets were read has queued it again.
  if (found == sizings_.end() || found->second.spec != pass->spec || !found->second.error.empty()) return {};
  Sizing& sizing = found->second;
  for (std::size_t i = 0; i < pass->facts.groups.size(); ++i) {
    const sizing::Group& group = pass->spec->groups[i];
    GroupFacts& facts = pass->facts.groups[i];
    const auto& workload = facts.target.workload;
    const sizing::Placement placement = sizing::placement_of(group, workload);
    facts.as_planned = &pool_capacity(sizing.pools[i].as_planned, placement);
    // A declared pool may have no node yet, so only a live one says where pods fit.
    if (workload && !group.pool.machines && sizing::Placement(workload->fields) != placement)
      facts.as_now = &pool_capacity(sizing.pools[i].as_now, sizing::Placement(workload->fields));
    facts.older_claim = older_claim(sizing, group.target);
  }
  watch_targets(key, sizing, pass->facts);
  pass->resource = sizing.resource;
  pass->step = step(sizing.resource.status(), pass->facts, k8s::now());
  sizing.is_writing = !pass->step.writes.empty();
  return on_worker([this, key, pass] {
    perform(client_, events_, *pass);
    return on_loop([this, key, pass] { return finish(key, *pass); });
  });
}

Work SizingController::finish(const std::string& key, const SizingPass& pass) {
  const auto found = sizings_.find(key);
  if (found == sizings_.end()) return {};
  found->second.is_writing = false;
  if (found->second.resource.catch_up(pass.resource)) update_measure();
  if (pass.failure) std::rethrow_exception(pass.failure);
  const auto& due = pass.step.due;
  queue_.add(key, due ? std::min<Clock::duration>(*due - std::chrono::system_clock::now(), kLookAgain) : kLookAgain);
  return {};
}

void SizingController::add_metrics(telemetry::Scrape& scrape) const {
  for (const auto& [key, sizing] : sizings_) {
    const auto labels = [&resource = sizing.resource](const telemetry::Scrape::Labels& more) {
      telemetry::Scrape::Labels all{{"namespace", resource.subject().namespace_}, {"sizing", resource.subject().name}};
      all.insert(all.end(), more.begin(), more.end());
      return all;
    };
    for (const Json& group : document::items_at(sizing.resource.status(), {"groups"})) {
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
    for (const Json& condition : document::items_at(sizing.resource.status(), {"conditions"})) {
      scrape.add("tare_sizing_condition", "1 while a sizing's condition is true.",
                 at(condition, {"status"}) == "True" ? 1 : 0, labels({{"condition", text_at(condition, {"type"})}}));
    }
  }
}

}  // namespace tare::reporter
