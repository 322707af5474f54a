#include "api/sizing.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/resource.h"
#include "api/scheduling.h"
#include "k8s/objects/labels.h"
#include "sizing/products.h"

namespace tare::api {
namespace {

using document::Field;
using sizing::Method;

constexpr std::int64_t kMaxReplicas = 1'000'000;
constexpr std::size_t kMaxGroups = 32;

sizing::Ratio read_ratio(const Field& field, std::int64_t most) {
  const std::string text = field.scalar();
  Wide billionths = 0;
  if (!text.empty() && text.find_first_not_of("0123456789.") == std::string::npos) {
    billionths = field.parse(reservation::parse_quantity).billionths;
  }
  if (billionths <= 0 || billionths > Wide{most} * reservation::kBillion) {
    field.refuse(fmt::format("{:?} must be a number above 0 and at most {}", text, most));
  }
  return {static_cast<std::int64_t>(billionths)};
}

Seconds read_wait(const Field& field, Seconds otherwise) { return field ? k8s::read_seconds(field) : otherwise; }

sizing::PoolSpec read_pool(const std::string& name, const Field& field) {
  field.allow_only({"nodeSelector", "tolerations", "machines"});
  sizing::PoolSpec pool{.name = name, .tolerations = read_tolerations(field["tolerations"])};
  if (field["nodeSelector"]) pool.node_selector = k8s::read_labels(field["nodeSelector"]);
  if (const Field machines = field["machines"]) {
    machines.allow_only({"count", "cpu", "memory"});
    const std::int64_t count = machines.required("count").integer(0, 100'000);
    const auto size = [&](Resource resource) -> std::int64_t {
      if (count == 0 && !machines[names_of(resource).policy]) return 0;
      const Field given = machines.required(names_of(resource).policy);
      const auto amount =
          given.parse([&](const std::string& text) { return reservation::parse_amount(resource, text); });
      if (amount == 0 && count > 0) given.refuse("must be above zero");
      return amount;
    };
    pool.machines = {count, {size(Resource::Cpu)}, {size(Resource::Memory)}};
  }
  return pool;
}

// One role group while its layers are read: the product's role, the user's role, the group.
struct Draft {
  sizing::RoleGroup group;
  std::optional<Method> method;
  std::string pool = "general";
  std::string fallback_pool;
  bool holds_data = false;
  bool enabled = true;
  std::optional<bool> allow_restart;
  std::optional<bool> allow_scale_down;

  void read_config(const Field& config, Json& affinity) {
    config.allow_only({"podsPerNode", "resourceRatio", "share", "maxReplicas", "replicas", "resources", "allowRestart",
                       "allowScaleDown", "inPlace", "shrinkToFit", "topologyKey", "affinity"});
    const auto only_if = [&](std::string_view key, bool fits, std::string_view which) {
      if (config[key] && !fits) config[key].refuse(fmt::format("is only for a role whose sizing is {}", which));
      return config[key];
    };
    const bool shares = method == Method::NodeShare;
    if (const Field f = only_if("podsPerNode", shares, "NodeShare")) group.pods_per_node = f.integer(1, 1000);
    if (const Field f = only_if("resourceRatio", shares, "NodeShare")) group.resource_ratio = read_ratio(f, 1);
    if (const Field f = only_if("share", shares, "NodeShare")) read_share(f);
    if (const Field f = only_if("resources", !shares, "Follow or Fixed")) group.resources = read_container_resources(f);
    if (const Field f = only_if("replicas", method == Method::Fixed, "Fixed"))
      group.replicas = f.integer(1, kMaxReplicas);
    if (const Field f = only_if("maxReplicas", method != Method::Fixed, "NodeShare or Follow")) {
      group.max_replicas = f.integer(1, kMaxReplicas);
    }
    if (const Field f = config["allowRestart"]) allow_restart = f.boolean();
    if (const Field f = config["allowScaleDown"]) allow_scale_down = f.boolean();
    if (const Field f = config["inPlace"]) group.in_place = f.boolean();
    if (const Field f = only_if("shrinkToFit", shares, "NodeShare")) group.shrink_to_fit = f.boolean();
    if (const Field f = config["topologyKey"]) group.topology_key = f.text();
    if (group.topology_key.empty()) config["topologyKey"].refuse("is empty");
    affinity = read_affinity(config["affinity"]);
  }

  void read_share(const Field& field) {
    field.allow_only({"resources", "limits"});
    field["limits"].allow_only({"cpu", "memory"});
    if (const Field named = field["resources"]) {
      if (named.items().empty()) named.refuse("is empty; name cpu, memory or both");
      for (sizing::Share& share : group.shares) share.is_shared = false;
      for (const Field& each : named.items()) group.shares.at(each.choice({"cpu", "memory"})).is_shared = true;
    }
    for (sizing::Share& share : group.shares) {
      const Field limit = field["limits"][names_of(share.resource).kubelet];
      if (!limit) continue;
      share.limit = limit.choice<sizing::Limit>();
      if (!share.is_shared) limit.refuse("is for a resource that is not shared; add that to share.resources");
    }
  }

  void read_place(const Field& field) {
    if (field["pool"]) pool = field["pool"].text();
    const Field target = field["target"];
    target.allow_only({"kind", "name", "container"});
    if (const Field kind = target["kind"]) {
      static_cast<void>(kind.choice({"StatefulSet", "Deployment", "DaemonSet"}));
      group.target.kind = kind.text();
    }
    if (target["name"]) group.target.container = group.target.name = k8s::read_name(target["name"]);
    if (target["container"]) group.target.container = k8s::read_name(target["container"]);
  }

  void read_role(const Field& role, Json& affinity) {
    role.allow_only({"enabled", "sizing", "follow", "holdsData", "optional", "component", "pool", "fallbackPool",
                     "target", "valuesPath", "valuesReplicasKey", "config", "roleGroups"});
    if (const Field f = role["sizing"]) method = f.choice<Method>();
    if (const Field f = role["enabled"]) enabled = f.boolean();
    if (const Field f = role["holdsData"]) holds_data = f.boolean();
    if (const Field f = role["optional"]) group.optional = f.boolean();
    if (const Field f = role["component"]) group.component = f.text();
    if (const Field f = role["fallbackPool"]) fallback_pool = f.text();
    if (const Field f = role["valuesPath"]) group.values_path = read_values_key(f);
    if (const Field f = role["valuesReplicasKey"]) group.values_replicas_key = read_values_key(f);
    if (const Field f = role["follow"]) {
      f.allow_only({"role", "min", "max"});
      group.follow = {f.required("role").text(), read_ratio(f.required("min"), 100),
                      read_ratio(f.required("max"), 100)};
      if (group.follow.min.billionths > group.follow.max.billionths) f["min"].refuse("is above max");
    }
    read_place(role);
    if (method) read_config(role["config"], affinity);
  }

  static std::string read_values_key(const Field& field) {
    std::string key = field.text();
    const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
    if (key.empty() || std::isalpha(static_cast<unsigned char>(key[0])) == 0 ||
        !std::all_of(key.begin(), key.end(), is_allowed)) {
      field.refuse("must be names joined by dots, such as gateway.lb");
    }
    return key;
  }
};

class SizingReader {
 public:
  explicit SizingReader(const Field& spec) : spec_(spec) {
    spec.allow_only({"product", "mode", "stabilization", "forecastHorizon", "pools", "roles"});
    for (const auto& [name, field] : spec["pools"].members()) pools_[name] = read_pool(name, field);
    if (const Field product = spec["product"]) {
      std::vector<std::string_view> names;
      for (const auto& [name, text] : sizing::products()) names.push_back(name);
      const std::string_view name = names.at(product.choice(names));
      product_ = document::parse_first(sizing::products().at(name), name);
    }
  }

  sizing::Spec read() {
    const Field waits = spec_["stabilization"];
    waits.allow_only({"up", "down"});
    result_.applies = spec_["mode"] && spec_["mode"].choice({"Recommend", "Apply"}) == 1;
    result_.stabilization = {read_wait(waits["up"], result_.stabilization.up),
                             read_wait(waits["down"], result_.stabilization.down)};
    result_.forecast_horizon = read_wait(spec_["forecastHorizon"], result_.forecast_horizon);

    std::set<std::string> roles;
    for (const auto& [name, field] : Field(product_)["roles"].members()) roles.insert(name);
    const std::set<std::string> known = roles;
    for (const auto& [name, field] : spec_["roles"].members()) roles.insert(name);
    if (roles.empty()) spec_.refuse("has no roles; name a product, or declare some");
    for (const std::string& name : roles) read_role(name, known);
    check_pools_are_used();
    check_leaders();
    std::stable_partition(result_.groups.begin(), result_.groups.end(),
                          [](const auto& g) { return g.method != Method::Follow; });
    return result_;
  }

 private:
  void read_role(const std::string& name, const std::set<std::string>& known) {
    const Field role = spec_["roles"][name];
    if (!k8s::is_object_name(name)) role.refuse("is not a name; use lower-case letters, digits and '-'");
    Draft draft{{.role = name, .component = name, .values_replicas_key = "minReplicas"}};
    draft.read_role(Field(product_)["roles"][name], draft.group.product_affinity);
    draft.group.default_resources = std::exchange(draft.group.resources, nullptr);
    named_pools_.insert({draft.pool, draft.fallback_pool});
    draft.read_role(role, draft.group.role_affinity);
    if (!draft.method && known.empty()) role["sizing"].refuse("is missing; use one of NodeShare, Follow, Fixed");
    if (!draft.method) {
      role.refuse("is not a role of this product, and has no sizing of its own; " +
                  document::suggest(name, {known.begin(), known.end()}));
    }
    if (draft.method == Method::Follow && draft.group.follow.role.empty()) role["follow"].refuse("is missing");
    named_pools_.insert({draft.pool, draft.fallback_pool});
    require_pool(role["pool"]);
    require_pool(role["fallbackPool"]);
    if (!draft.enabled) return;

    auto groups = role["roleGroups"].members();
    if (groups.empty()) groups.emplace_back("default", role["roleGroups"]["default"]);
    draft.group.shares_role = groups.size() > 1;
    for (const auto& [group_name, field] : groups) read_group(draft, group_name, field);
  }

  void read_group(Draft draft, const std::string& name, const Field& field) {
    field.allow_only({"pool", "target", "config"});
    if (!k8s::is_object_name(name)) field.refuse("is not a name; use lower-case letters, digits and '-'");
    if (result_.groups.size() == kMaxGroups)
      field.refuse(fmt::format("is one too many; a sizing has up to {} groups", kMaxGroups));
    require_pool(field["pool"]);
    draft.read_place(field);
    draft.read_config(field["config"], draft.group.group_affinity);
    named_pools_.insert(draft.pool);

    sizing::RoleGroup& group = draft.group;
    if (group.target.kind.empty() || group.target.name.empty()) field["target"].refuse("needs a kind and a name");
    if (!targets_.insert(group.target.kind + "/" + group.target.name).second) {
      field["target"].refuse(
          fmt::format("{} {} is already the target of another group", group.target.kind, group.target.name));
    }
    group.name = name;
    group.method = draft.method.value_or(Method::Fixed);
    group.allow_restart = draft.allow_restart.value_or(!draft.holds_data);
    group.allow_scale_down = draft.allow_scale_down.value_or(!draft.holds_data);
    const auto own = pools_.find(draft.pool);
    const bool is_void = own == pools_.end() || (own->second.machines && own->second.machines->count == 0);
    const std::string& chosen = is_void && !draft.fallback_pool.empty() ? draft.fallback_pool : draft.pool;
    group.pool = pools_.contains(chosen) ? pools_.at(chosen) : sizing::PoolSpec{chosen};
    result_.groups.push_back(std::move(group));
  }

  void require_pool(const Field& field) const {
    std::vector<std::string_view> names{"general"};
    for (const auto& [name, pool] : pools_) {
      if (name != "general") names.push_back(name);
    }
    if (field) static_cast<void>(field.choice(names));
  }

  // A misspelt pool would send its role to the fallback without a word.
  void check_pools_are_used() {
    named_pools_.erase("");
    for (const auto& [name, field] : spec_["pools"].members()) {
      if (named_pools_.contains(name)) continue;
      field.refuse("is not the pool of any role; " +
                   document::suggest(name, {named_pools_.begin(), named_pools_.end()}));
    }
  }

  void check_leaders() const {
    for (const sizing::RoleGroup& group : result_.groups) {
      const auto leads = [&](const auto& g) { return g.role == group.follow.role && g.method == Method::NodeShare; };
      if (group.method == Method::Follow && std::none_of(result_.groups.begin(), result_.groups.end(), leads)) {
        spec_["roles"][group.role].refuse(
            fmt::format("follows {:?}, which is not a NodeShare role here", group.follow.role));
      }
    }
  }

  Field spec_;
  Json product_;
  std::map<std::string, sizing::PoolSpec> pools_;
  std::set<std::string> named_pools_;
  std::set<std::string> targets_;
  sizing::Spec result_;
};

}  // namespace

sizing::Spec read_sizing(const Field& object) { return SizingReader(object.required("spec")).read(); }

sizing::Spec parse_sizing(std::string_view text, std::string_view source) {
  const auto documents = document::parse_documents(text, source);
  return read_sizing(only_object(documents, "WorkloadSizing", source));
}

}  // namespace tare::api
