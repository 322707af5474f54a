#include "reporter/sizing/target.h"

#include <fmt/format.h>

#include <cctype>

#include "sizing/decision.h"

namespace tare::reporter {
namespace {

using document::at;
using document::items_at;
using document::text_at;
using Patch = k8s::Client::Patch;

constexpr const char* kAutoscaler = "HorizontalPodAutoscaler";

std::string object_path(const std::string& namespace_, const std::string& kind, const std::string& name) {
  return collection_path(namespace_, kind) + "/" + k8s::escape(name);
}

Json::json_pointer values_root(sizing::Renderer renderer) {
  return Json::json_pointer(renderer == sizing::Renderer::Chart ? "/spec" : "/spec/vectorEngine/vald/overlay/spec");
}

std::string owner_name(const Json& object, const std::string& kind) {
  for (const Json& owner : items_at(object, {"metadata", "ownerReferences"})) {
    if (at(owner, {"kind"}) == kind && text_at(owner, {"apiVersion"}).starts_with("vald.vdaas.org/"))
      return text_at(owner, {"name"});
  }
  // An object that Helm is told to keep has annotations instead.
  const Json& notes = at(object, {"metadata", "annotations"});
  const std::string primary = text_at(notes, {"operator-sdk/primary-resource"});
  return at(notes, {"operator-sdk/primary-resource-type"}) == kind + ".vald.vdaas.org"
             ? primary.substr(primary.find('/') + 1)
             : "";
}

Owner describe_owner(const std::string& path, const Json& object, sizing::Renderer renderer) {
  const auto root = values_root(renderer);
  std::size_t releases = 0;
  for (const Json& each : items_at(object, {"spec", "infrastructure"})) {
    if (at(each, {"active"}) != false) releases += items_at(each, {"clusters"}).size();
  }
  return {path, text_at(object, {"metadata", "resourceVersion"}), renderer,
          object.contains(root) ? object.at(root) : Json::object(), releases > 1};
}

std::optional<Owner> read_owner(k8s::Client& client, const std::string& namespace_, Json object) {
  std::optional<Owner> owner;
  for (const auto& [kind, renderer] :
       {std::pair{"ValdRelease", sizing::Renderer::Chart}, {"ValdOperatorRelease", sizing::Renderer::Overlay}}) {
    const std::string name = owner_name(object, kind);
    const std::string path = object_path(namespace_, kind, name);
    auto found = k8s::is_object_name(name) ? client.get(path) : std::nullopt;
    if (!found) break;
    object = std::move(*found);
    owner = describe_owner(path, object, renderer);
  }
  return owner;
}

Json fields_of(const Json& object, std::size_t container) {
  const Json& pod = at(object, {"spec", "template", "spec"});
  Json fields{{"resources", at(items_at(pod, {"containers"}).at(container), {"resources"})}};
  if (at(object, {"kind"}) != "DaemonSet") fields["replicas"] = at(object, {"spec", "replicas"});
  for (const char* field : sizing::kPlacementFields) {
    if (pod.contains(field)) fields[field] = pod.at(field);
  }
  return fields;
}

Json range_of(const Json& autoscaler) {
  return {{"minReplicas", document::integer_at(autoscaler, {"spec", "minReplicas"}, 1)},
          {"maxReplicas", at(autoscaler, {"spec", "maxReplicas"})}};
}

void patch_workload(k8s::Client& client, const std::string& path, const Json& changes, Target& target, Json& fields) {
  Json operations = Json::array();
  for (const auto& [field, value] : changes.get_ref<const Json::object_t&>()) {
    if (field == "autoscaling") continue;
    const std::string place = field == "replicas" ? "/spec/replicas"
                              : field == "resources"
                                  ? fmt::format("/spec/template/spec/containers/{}/resources", target.container)
                                  : "/spec/template/spec/" + field;
    operations.push_back(
        {{"op", "add"}, {"path", place}, {"value", value.is_structured() && value.empty() ? Json() : value}});
  }
  if (operations.empty()) return;
  // The generation, unlike the resourceVersion, holds still while only the status moves.
  operations.insert(operations.begin(),
                    Json{{"op", "test"}, {"path", "/metadata/generation"}, {"value", target.generation}});
  operations.insert(operations.begin(), Json{{"op", "test"}, {"path", "/metadata/uid"}, {"value", target.uid}});
  const Json range = at(fields, {"autoscaling"});
  fields = fields_of(client.patch(path, Patch::Operations, operations), target.container);
  if (!range.is_null()) fields["autoscaling"] = range;
}

}  // namespace

std::string collection_path(const std::string& namespace_, const std::string& kind) {
  std::string plural = kind + "s";
  for (char& c : plural) c = static_cast<char>(std::tolower(c));
  const char* group = kind == kAutoscaler        ? "autoscaling/v2"
                      : kind.starts_with("Vald") ? "vald.vdaas.org/v1"
                                                 : "apps/v1";
  return fmt::format("/apis/{}/namespaces/{}/{}", group, k8s::escape(namespace_), plural);
}

Target read_target(k8s::Client& client, const std::string& namespace_, const sizing::Group& group) {
  const sizing::Target& named = group.target;
  Target target{named.kind};
  auto object = client.get(object_path(namespace_, named.kind, named.name));
  if (!object && named.kind == "Deployment" && group.method != sizing::Method::NodeShare) {
    object = client.get(object_path(namespace_, "DaemonSet", named.name));  // charts let users choose either
    if (object) target.kind = "DaemonSet";
  }
  if (!object) {
    target.problem =
        group.finding(sizing::Reason::TargetMissing, fmt::format("there is no {} named {}", named.kind, named.name));
    return target;
  }
  const auto& containers = items_at(*object, {"spec", "template", "spec", "containers"});
  while (target.container < containers.size() && at(containers[target.container], {"name"}) != named.container)
    ++target.container;
  if (target.container == containers.size()) {
    target.problem =
        group.finding(sizing::Reason::ContainerMissing,
                      fmt::format("{} {} has no container named {}", target.kind, named.name, named.container));
    return target;
  }
  target.uid = text_at(*object, {"metadata", "uid"});
  target.generation = document::integer_at(*object, {"metadata", "generation"});
  target.workload = {
      fields_of(*object, target.container), at(*object, {"spec", "selector"}),
      document::labels_at(*object, {"spec", "template", "metadata", "labels"}),
      document::integer_at(*object, {"status", target.kind == "DaemonSet" ? "numberReady" : "readyReplicas"})};
  const auto autoscaler = client.get(object_path(namespace_, kAutoscaler, named.name));
  if (autoscaler && at(*autoscaler, {"spec", "scaleTargetRef", "name"}) == named.name)
    target.workload->fields["autoscaling"] = range_of(*autoscaler);
  if (!group.values_path.empty()) target.owner = read_owner(client, namespace_, std::move(*object));
  return target;
}

const Json& written_state(const sizing::Group& group, const Target& target) {
  return target.owner ? sizing::values_of(group, target.owner->values) : target.workload.value().fields;
}

std::vector<std::string> keys_to_write(const sizing::Group& group, const Target& target, const Json& changes) {
  const Json altered =
      target.owner
          ? sizing::values_of(group, sizing::values_patch(group, target.owner->values, changes, target.owner->renderer))
          : changes;
  std::vector<std::string> keys;
  for (const auto& [key, value] : altered.get_ref<const Json::object_t&>()) keys.push_back(key);
  return keys;
}

void write_target(k8s::Client& client, const std::string& namespace_, const sizing::Group& group, const Json& changes,
                  Target& target) {
  Json& fields = target.workload.value().fields;
  const std::string path = object_path(namespace_, target.kind, group.target.name);
  if (!target.owner) {
    patch_workload(client, path, changes, target, fields);
    if (!changes.contains("autoscaling")) return;
    fields["autoscaling"] = range_of(client.patch(object_path(namespace_, kAutoscaler, group.target.name), Patch::Merge,
                                                  {{"spec", changes.at("autoscaling")}}));
    return;
  }
  Owner& owner = *target.owner;
  // A limit that was put straight on the workload is unknown to the owner, which would leave it there.
  const auto has_limit = [](const Json& state) { return !at(state, {"resources", "limits", "memory"}).is_null(); };
  if (changes.contains("resources") && !has_limit(changes) && has_limit(fields) &&
      !has_limit(written_state(group, target))) {
    Json resources = fields["resources"];
    resources["limits"].erase("memory");
    patch_workload(client, path, {{"resources", resources}}, target, fields);
  }
  const Json values = sizing::values_patch(group, owner.values, changes, owner.renderer);
  if (values.empty()) return;
  Json patch{{"metadata", {{"resourceVersion", owner.version}}}};
  patch[values_root(owner.renderer)] = values;
  owner = describe_owner(owner.path, client.patch(owner.path, Patch::Merge, patch), owner.renderer);
}

}  // namespace tare::reporter
