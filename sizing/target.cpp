#include "sizing/target.h"

#include <fmt/format.h>

#include <algorithm>

#include "k8s/objects/pod.h"

namespace tare::sizing {
namespace {

using document::at;
using document::items_at;
using document::text_at;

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

// "Kind name" of its controller, or else of any owner; empty if it has none.
std::string any_owner(const Json& object) {
  std::string found;
  for (const Json& owner : items_at(object, {"metadata", "ownerReferences"})) {
    if (found.empty() || document::is_true_at(owner, {"controller"}))
      found = text_at(owner, {"kind"}) + " " + text_at(owner, {"name"});
  }
  return found;
}

Owner describe_owner(const std::string& kind, const Json& object) {
  const Renderer renderer = kind == "ValdRelease" ? Renderer::Chart : Renderer::Overlay;
  const auto root = values_root(renderer);
  std::size_t releases = 0;
  for (const Json& each : items_at(object, {"spec", "infrastructure"})) {
    if (at(each, {"active"}) != false) releases += items_at(each, {"clusters"}).size();
  }
  return {kind,
          text_at(object, {"metadata", "name"}),
          text_at(object, {"metadata", "resourceVersion"}),
          renderer,
          object.contains(root) ? object.at(root) : Json::object(),
          releases > 1};
}

std::optional<Owner> read_owner(const Objects& objects, Json object) {
  std::optional<Owner> owner;
  for (const char* kind : {"ValdRelease", "ValdOperatorRelease"}) {
    const std::string name = owner_name(object, kind);
    auto found = k8s::is_object_name(name) ? objects.get(kind, name) : std::nullopt;
    if (!found) break;
    object = std::move(*found);
    owner = describe_owner(kind, object);
  }
  return owner;
}

void read_fields(const Json& object, Target& target) {
  const Json& pod = at(object, {"spec", "template", "spec"});
  Json& fields = target.workload.value().fields;
  fields["resources"] = at(items_at(pod, {"containers"}).at(target.container), {"resources"});
  if (target.kind != "DaemonSet") fields["replicas"] = document::integer_at(object, {"spec", "replicas"}, 1);
  for (const char* field : kPlacementFields) {
    fields.erase(field);
    if (!at(pod, {field}).is_null()) fields[field] = pod.at(field);
  }
  target.generation = document::integer_at(object, {"metadata", "generation"});
  target.progress = read_progress(target.kind, object);
  if (target.kind != "StatefulSet") return;
  const std::string container = text_at(items_at(pod, {"containers"}).at(target.container), {"name"});
  target.workload->template_pod = read_sized_pod(at(object, {"spec", "template"}), container);
  target.workload->revisions = read_revisions(object, target.container);
}

// A template, unlike a Pod, does not yet have a limit in place of each request that is unset.
Json containers_in(const Json& object, const char* list) {
  Json containers = items_at(object, {"spec", "template", "spec", list});
  for (Json& each : containers) {
    for (const char* name : {"cpu", "memory"}) {
      Json limit = at(each, {"resources", "limits", name});
      if (!limit.is_null() && at(each, {"resources", "requests", name}).is_null())
        each["resources"]["requests"][name] = std::move(limit);
    }
  }
  return containers;
}

Resources requests_of(const char* list, const Json& containers) {
  return k8s::pod_requests({{"spec", {{list, containers}}}});
}

Json containers_beside(const Json& object, std::size_t container) {
  Json containers = containers_in(object, "containers");
  containers.erase(container);
  for (const Json& each : containers_in(object, "initContainers")) {
    if (at(each, {"restartPolicy"}) == "Always") containers.push_back(each);
  }
  return containers;
}

Resources limits_in(const Json& containers) {
  Resources sum;
  for (const Json& each : containers) k8s::add_to(sum, k8s::read_resource_list(at(each, {"resources", "limits"})));
  return sum;
}

Json range_of(const Json& autoscaler) {
  return {{"minReplicas", document::integer_at(autoscaler, {"spec", "minReplicas"}, 1)},
          {"maxReplicas", document::integer_at(autoscaler, {"spec", "maxReplicas"})}};
}

// The container's own policy wins over the one for "*".
bool resizes(const Json& autoscaler, const std::string& container) {
  std::optional<bool> is_off;
  for (const Json& policy : items_at(autoscaler, {"spec", "resourcePolicy", "containerPolicies"})) {
    const std::string name = text_at(policy, {"containerName"});
    if (name == container || (name == "*" && !is_off)) is_off = at(policy, {"mode"}) == "Off";
  }
  return !is_off.value_or(false) && at(autoscaler, {"spec", "updatePolicy", "updateMode"}) != "Off";
}

struct Autoscalers {
  explicit Autoscalers(const Objects& objects)
      : horizontal(objects.list(kAutoscaler)),
        scaled_objects(objects.list("ScaledObject")),
        vertical(objects.list("VerticalPodAutoscaler")) {}

  void find(const TargetRef& named, const std::string& kind, Workload& workload) const {
    const auto refers = [&](const Json& autoscaler, const char* key) {
      const std::string its_kind = text_at(autoscaler, {"spec", key, "kind"});
      return at(autoscaler, {"spec", key, "name"}) == named.name &&
             (its_kind.empty() ? "Deployment" : its_kind) == kind;
    };
    for (const Json& each : horizontal) {
      if (!refers(each, "scaleTargetRef")) continue;
      const std::string name = text_at(each, {"metadata", "name"});
      if (!workload.autoscaler.empty()) workload.scaled_by = fmt::format("a second {}, {},", kAutoscaler, name);
      if (const std::string owner = any_owner(each); !owner.empty() && !owner.starts_with("ValdRelease "))
        workload.scaled_by = fmt::format("the {}, through the {} {},", owner, kAutoscaler, name);
      workload.autoscaler = name;
      workload.fields["autoscaling"] = range_of(each);
    }
    for (const Json& each : scaled_objects) {
      if (refers(each, "scaleTargetRef"))
        workload.scaled_by = "KEDA's ScaledObject " + text_at(each, {"metadata", "name"});
    }
    for (const Json& each : vertical) {
      if (refers(each, "targetRef") && resizes(each, named.container))
        workload.resized_by = "the VerticalPodAutoscaler " + text_at(each, {"metadata", "name"});
    }
  }

  std::vector<Json> horizontal;
  std::vector<Json> scaled_objects;
  std::vector<Json> vertical;
};

Target read_target(const RoleGroup& group, const Objects& objects) {
  const TargetRef& named = group.target;
  Target target{named.kind};
  auto object = objects.get(named.kind, named.name);
  if (!object && named.kind == "Deployment" && group.method != Method::NodeShare) {
    object = objects.get("DaemonSet", named.name);  // charts let users choose either
    if (object) target.kind = "DaemonSet";
  }
  if (!object) {
    target.problem =
        group.finding(Reason::TargetMissing, fmt::format("there is no {} named {}", named.kind, named.name));
    return target;
  }
  const auto& containers = items_at(*object, {"spec", "template", "spec", "containers"});
  while (target.container < containers.size() && at(containers[target.container], {"name"}) != named.container)
    ++target.container;
  if (target.container == containers.size()) {
    target.problem = group.finding(Reason::ContainerMissing, fmt::format("{} {} has no container named {}", target.kind,
                                                                         named.name, named.container));
    return target;
  }
  target.uid = text_at(*object, {"metadata", "uid"});
  const Json beside = containers_beside(*object, target.container);
  target.workload = {Json::object(), at(*object, {"spec", "selector"}),
                     document::labels_at(*object, {"spec", "template", "metadata", "labels"}),
                     target.kind == "DaemonSet", requests_of("containers", beside)};
  target.workload->other_limits = limits_in(beside);
  target.workload->key = k8s::workload_key(text_at(*object, {"metadata", "namespace"}), target.kind, named.name);
  target.priority_class = text_at(*object, {"spec", "template", "spec", "priorityClassName"});
  target.workload->init_requests = requests_of("initContainers", containers_in(*object, "initContainers"));
  read_fields(*object, target);
  if (!group.values_path.empty()) target.owner = read_owner(objects, *object);
  if (!target.owner) target.other_owner = any_owner(*object);
  return target;
}

}  // namespace

Json::json_pointer values_root(Renderer renderer) {
  return Json::json_pointer(renderer == Renderer::Chart ? "/spec" : "/spec/vectorEngine/vald/overlay/spec");
}

std::vector<Target> read_targets(const Spec& spec, const Objects& objects) {
  std::vector<Target> targets;
  std::optional<Autoscalers> autoscalers;
  std::optional<LimitRanges> limit_ranges;
  std::optional<std::vector<Json>> quotas;
  for (const RoleGroup& group : spec.groups) {
    Target& target = targets.emplace_back(read_target(group, objects));
    if (!target.workload) continue;
    if (!autoscalers) autoscalers.emplace(objects);
    autoscalers->find(group.target, target.kind, *target.workload);
    if (!limit_ranges) limit_ranges = read_limit_ranges(objects.list("LimitRange"));
    target.workload->limit_ranges = *limit_ranges;
    if (!quotas) quotas = objects.list("ResourceQuota");
    target.workload->quotas = read_quotas(*quotas, target.priority_class);
  }
  return targets;
}

void update_target(Target& target, const std::string& kind, const Json& object) {
  if (kind == target.kind) {
    read_fields(object, target);
  } else if (kind == kAutoscaler) {
    target.workload.value().fields["autoscaling"] = range_of(object);
  } else {
    target.owner = describe_owner(kind, object);
  }
}

}  // namespace tare::sizing
