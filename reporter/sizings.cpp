#include "reporter/sizings.h"

#include <fmt/format.h>

#include "api/resource.h"
#include "api/sizing.h"
#include "reporter/sizing_pass.h"
#include "telemetry/log.h"

namespace tare::reporter {
namespace {

using document::at;
using document::text_at;

// Owners are not watched, and neither is a DaemonSet that may yet replace a missing Deployment.
constexpr std::chrono::minutes kLookAgain{2};
constexpr std::chrono::milliseconds kNodeChangeDelay{200};
constexpr std::chrono::seconds kUsageChangeDelay{5};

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

Sizings::News Sizings::Pool::recount(const NodeEntry& before, const NodeEntry& after) {
  if (!placement) return News::None;
  const bool usage_changed = replace_in(pool_capacity, use_of(workload, before), use_of(workload, after));
  if (replace_in(pool_capacity, class_in(*placement, before), class_in(*placement, after))) return News::Nodes;
  return usage_changed ? News::Usage : News::None;
}

void Sizings::node_changed(const NodeEntry& before, const NodeEntry& after) {
  for (auto& [key, sizing] : sizings_) {
    for (GroupPools& pools : sizing.pools) {
      const News news = std::max(pools.as_planned.recount(before, after), pools.as_now.recount(before, after));
      if (news != News::None) queue_.add(key, news == News::Nodes ? kNodeChangeDelay : kUsageChangeDelay);
    }
  }
}

const sizing::PoolCapacity& Sizings::pool_capacity(Pool& pool, const sizing::Placement& placement) const {
  if (pool.placement != placement) {
    pool = {pool.workload, placement};
    for (const auto& [name, entry] : nodes_) pool.recount({}, entry);
  }
  return pool.pool_capacity;
}

void Sizings::sizing_changed(const std::string& key, const Json* object) {
  if (object == nullptr) {
    sizings_.erase(key);
  } else {
    Sizing& sizing = sizings_[key];
    const auto was = std::pair(sizing.resource.subject().uid, sizing.resource.generation());
    if (!sizing.resource.update(*object)) return;
    if (was == std::pair(sizing.resource.subject().uid, sizing.resource.generation())) return update_measure();
    try {
      sizing.spec = api::read_sizing(document::Field(*object));
      sizing.error.clear();
    } catch (const std::invalid_argument& error) {
      sizing.error = error.what();  // the last valid spec keeps its claim on its targets
    }
    sizing.pools.clear();
    for (const sizing::Group& group : sizing.spec.groups)
      sizing.pools.push_back({.as_planned = {key + "/" + group.id()}});
  }
  update_measure();
  // Its neighbours too: it may have claimed, or given up, one of their targets.
  for (const auto& [other, sizing] : sizings_) {
    if (other.starts_with(key.substr(0, key.find('/') + 1))) queue_.add(other);
  }
}

void Sizings::schedule_all() {
  for (const auto& [key, sizing] : sizings_) queue_.add(key);
}

// From the statuses, so that a new reporter asks for the same pods before it has read any target.
void Sizings::update_measure() {
  std::vector<api::Measure> measure;
  for (const auto& [key, sizing] : sizings_) {
    for (const Json& group : document::items_at(sizing.resource.status(), {"groups"})) {
      if (!at(group, {"selector"}).is_object()) continue;
      measure.push_back({fmt::format("{}/{}/{}", key, text_at(group, {"role"}), text_at(group, {"group"})),
                         sizing.resource.subject().namespace_, at(group, {"selector"})});
    }
  }
  if (std::exchange(measure_, measure) != measure) hooks_.measure_changed();
}

std::optional<std::string> Sizings::older_claim(const Sizing& sizing, const sizing::Target& target) const {
  const auto age = [](const Sizing& each) { return std::pair(each.resource.created(), each.resource.subject().name); };
  // Within one second the times tell nothing, so whichever has written already is the older.
  const auto has_written = [](const Sizing& each) {
    const auto& groups = document::items_at(each.resource.status(), {"groups"});
    return std::any_of(groups.begin(), groups.end(), [](const Json& group) { return !at(group, {"written"}).empty(); });
  };
  for (const auto& [key, other] : sizings_) {
    if (!other.spec.applies || other.resource.subject().namespace_ != sizing.resource.subject().namespace_) continue;
    const bool by_writes =
        other.resource.created() == sizing.resource.created() && has_written(other) != has_written(sizing);
    if (by_writes ? !has_written(other) : age(other) >= age(sizing)) continue;
    for (const sizing::Group& group : other.spec.groups) {
      if (group.target.kind == target.kind && group.target.name == target.name) return other.resource.subject().name;
    }
  }
  return std::nullopt;
}

void Sizings::watch_targets(const std::string& key, Sizing& sizing, const std::set<std::string>& paths) {
  std::erase_if(sizing.watches, [&](const auto& watch) { return !paths.contains(watch.first); });
  for (const std::string& path : paths) {
    if (sizing.watches.contains(path)) continue;
    // A workload's status moves with every pod, and only its spec matters.
    auto changed = [key, notify = hooks_.target_changed, last = std::string()](const std::string&,
                                                                               const Json* object) mutable {
      const std::string digest =
          object != nullptr ? api::digest({at(*object, {"spec"}), at(*object, {"metadata", "ownerReferences"})}) : "";
      if (std::exchange(last, digest) != digest) notify(key);
    };
    sizing.watches[path] =
        std::make_unique<k8s::Watcher>(client_, path, k8s::Watcher::Handlers{changed, [] {}, telemetry::log_warning});
  }
}

void Sizings::reconcile(const std::string& key) {
  const auto found = sizings_.find(key);
  if (found == sizings_.end()) return;
  Sizing& sizing = found->second;
  OwnedStatus& resource = sizing.resource;
  if (!sizing.error.empty()) {
    sizing.watches.clear();
    return resource.write(
        client_, resource.complete(resource.status(), sizing_conditions({{"InvalidSpec", sizing.error}}, false)));
  }

  const auto count = [&](std::size_t group, SizingPass::Placed placed,
                         const sizing::Placement& where) -> const sizing::PoolCapacity& {
    GroupPools& pools = sizing.pools.at(group);
    return pool_capacity(placed == SizingPass::Placed::AsPlanned ? pools.as_planned : pools.as_now, where);
  };
  const SizingPass pass({sizing.spec, resource, client_, count,
                         [&](const sizing::Target& target) { return older_claim(sizing, target); }});
  std::set<std::string> paths;
  for (std::size_t i = 0; i < sizing.spec.groups.size(); ++i) {
    const sizing::Group& group = sizing.spec.groups[i];
    if (!pass.target(i).kind.empty())
      paths.insert(path_by_name(resource.subject().namespace_, pass.target(i).kind, group.target.name));
    if (group.method != sizing::Method::Fixed)
      paths.insert(path_by_name(resource.subject().namespace_, "HorizontalPodAutoscaler", group.target.name));
  }
  watch_targets(key, sizing, paths);
  for (const k8s::Event& event : pass.events()) try_to_record(events_, event);
  resource.write(client_, pass.status());
  update_measure();
  if (const auto& failure = pass.failure()) throw k8s::ApiError(*failure);
  const auto due = pass.due();
  queue_.add(key, due ? std::min<Clock::duration>(*due - std::chrono::system_clock::now(), kLookAgain) : kLookAgain);
}

void Sizings::add_metrics(telemetry::Scrape& scrape) const {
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
