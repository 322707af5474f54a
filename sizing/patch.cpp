#include "sizing/patch.h"

#include <fmt/format.h>

#include <algorithm>

#include "sizing/decision.h"
#include "sizing/placement.h"

namespace tare::sizing {
namespace {

using document::at;

Json operation(const char* verb, const std::string& path, const Json& value) {
  return {{"op", verb}, {"path", path}, {"value", value.is_structured() && value.empty() ? Json() : value}};
}

// A chart names its HPA after the workload. Any other is the user's, and the owner's values do not reach it.
bool owner_has_range(const RoleGroup& group, const Target& target) {
  return target.owner && target.workload.value().autoscaler == group.target.name &&
         at(values_of(group, target.owner->values), {"hpa", "enabled"}) != false;
}

Json owner_patch(const RoleGroup& group, const Target& target, Json changes) {
  if (!owner_has_range(group, target)) changes.erase("autoscaling");
  return values_patch(group, target.owner.value().values, changes, target.owner.value().renderer);
}

// A limit that was put straight on the workload is unknown to the owner, which would leave it there.
Json without_stray_limits(const RoleGroup& group, const Target& target, const Json& changes) {
  const Json& current = at(target.workload.value().fields, {"resources"});
  const Json values = written_state(group, target);
  Json resources = current;
  for (const char* name : {"cpu", "memory"}) {
    const auto has_limit = [&](const Json& state) { return !at(state, {"resources", "limits", name}).is_null(); };
    if (changes.contains("resources") && !has_limit(changes) && !has_limit(values) &&
        at(current, {"limits"}).contains(name))
      resources["limits"].erase(name);
  }
  return resources == current ? Json::object() : Json{{"resources", resources}};
}

}  // namespace

std::vector<Patch> patches_for(const RoleGroup& group, const Target& target, const Json& changes) {
  std::vector<Patch> patches;
  const Json direct = target.owner ? without_stray_limits(group, target, changes) : changes;
  Json operations = Json::array();
  for (const auto& [field, value] : direct.get_ref<const Json::object_t&>()) {
    if (field == "autoscaling") continue;
    std::string place = "/spec/template/spec/" + field;
    if (field == "replicas") place = "/spec/replicas";
    if (field == "resources") place = fmt::format("/spec/template/spec/containers/{}/resources", target.container);
    operations.push_back(operation("add", place, value));
  }
  if (!operations.empty()) patches.push_back({target.kind, group.target.name, Patch::Type::Operations, operations});
  if (changes.contains("autoscaling") && !owner_has_range(group, target)) {
    Json range = Json::array();
    for (const char* end : {"minReplicas", "maxReplicas"})
      range.push_back(operation("add", std::string("/spec/") + end, at(changes, {"autoscaling", end})));
    patches.push_back({kAutoscaler, target.workload.value().autoscaler, Patch::Type::Operations, range});
  }
  if (!target.owner) return patches;
  if (const Json values = owner_patch(group, target, changes); !values.empty()) {
    Json body;
    body[values_root(target.owner->renderer)] = values;
    patches.push_back({target.owner->kind, target.owner->name, Patch::Type::Merge, body});
  }
  return patches;
}

Patch in_place_patch(const RoleGroup& group, const Target& target, const Json& resources, const Json& amounts) {
  Patch patch = patches_for(group, target, {{"resources", resources}}).at(0);
  const Progress& progress = target.progress;
  RevisionChange change{group.target.container, resources, amounts, progress.partition};
  if (!progress.on_delete && progress.partition < progress.desired) change.raised_partition = progress.desired;
  for (const Json& each : begin_revision(target.workload.value().revisions, change)) patch.body.push_back(each);
  return patch;
}

std::string unrendered_field(const RoleGroup& group, const Target& target, const Json& changes) {
  if (!target.owner) return "";
  for (const char* field : {"nodeSelector", "tolerations", "topologySpreadConstraints"}) {
    if (!changes.contains(field)) continue;
    const auto entries_in = [&](const Json& fields) {
      Json entries = Json::array();
      for (const Json& each : document::items_at(fields, {field})) {
        if (each.is_object()) entries.push_back(each);
      }
      for (const auto& [key, value] : document::labels_at(fields, {field})) entries.push_back(key);
      return comparable(field, entries);
    };
    const Json rendered = entries_in(target.workload.value().fields);
    const Json planned = entries_in(changes);
    for (const Json& entry : entries_in(values_of(group, target.owner->values))) {
      if (std::count(rendered.begin(), rendered.end(), entry) + std::count(planned.begin(), planned.end(), entry) == 0)
        return field;
    }
  }
  return "";
}

// The generation and the range, unlike the resourceVersion, hold still while only the status moves.
Json guarded(const Patch& patch, const Target& target) {
  Json body = patch.body;
  const auto require = [&](const std::string& path, const Json& value) {
    body.insert(body.begin(), operation("test", path, value));
  };
  if (patch.type == Patch::Type::Merge) {
    body["metadata"]["resourceVersion"] = target.owner.value().version;
  } else if (patch.kind == kAutoscaler) {
    for (const char* end : {"minReplicas", "maxReplicas"})
      require(std::string("/spec/") + end, at(target.workload.value().fields, {"autoscaling", end}));
  } else {
    require("/metadata/generation", target.generation);
    require("/metadata/uid", target.uid);
  }
  return body;
}

Json written_state(const RoleGroup& group, const Target& target) {
  const Json& fields = target.workload.value().fields;
  if (!target.owner) return fields;
  Json state = values_of(group, target.owner->values);
  if (fields.contains("autoscaling") && !owner_has_range(group, target)) state["autoscaling"] = fields["autoscaling"];
  return state;
}

std::vector<std::string> keys_to_write(const RoleGroup& group, const Target& target, const Json& changes) {
  Json altered = changes;
  if (target.owner) {
    altered = values_of(group, owner_patch(group, target, changes));
    if (changes.contains("autoscaling") && !owner_has_range(group, target)) altered["autoscaling"] = true;
  }
  std::vector<std::string> keys;
  for (const auto& [key, value] : altered.get_ref<const Json::object_t&>()) keys.push_back(key);
  return keys;
}

// As text, which kubectl patch takes, and in which a null survives being stored.
Json describe_patch(const Patch& patch) {
  return {{"kind", patch.kind},
          {"name", patch.name},
          {"type", patch.type == Patch::Type::Merge ? "merge" : "json"},
          {"patch", document::to_text(patch.body)}};
}

Json describe_changes(const RoleGroup& group, const Target& target, const Json& changes) {
  Json patches = Json::array();
  for (const Patch& patch : patches_for(group, target, changes)) patches.push_back(describe_patch(patch));
  const bool restarts = changes_template(changes) && !target.progress.on_delete && !target.progress.paused;
  return {{"restartsPods", restarts}, {"patches", patches}};
}

}  // namespace tare::sizing
