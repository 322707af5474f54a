#include "kubelet/discover/configuration.h"

#include <fmt/format.h>

#include "document/yaml.h"
#include "host/procfs.h"
#include "posix/text.h"
#include "reservation/quantity.h"

namespace tare::kubelet {
namespace {

using document::at;
using document::text_at;
using reservation::Group;
using reservation::kGroups;

std::optional<std::string> find_flaw(const Json& layer) {
  if (text_at(layer, {"apiVersion"}).empty() || at(layer, {"kind"}) != "KubeletConfiguration") {
    return "lacks the apiVersion or the kind of a KubeletConfiguration";
  }
  for (const Group group : kGroups) {
    for (const Json& value : at(layer, {names_of(group).field})) {
      if (value.is_number()) return fmt::format("has {} without quotes in {}", value.dump(), names_of(group).field);
    }
  }
  return std::nullopt;
}

class Layers {
 public:
  void add_file(const Files& files, const std::string& path, bool is_main) {
    const Content text = files.read(path);
    if (!text && !is_main) return;
    result.files.push_back(path);
    const Json layer = document::parse_first(text.value_or(""), path);
    if (!layer.is_null() && !layer.is_object()) throw std::invalid_argument(path + ": not a KubeletConfiguration");
    if (auto flaw = find_flaw(layer)) result.flaws[path] = std::move(*flaw);
    // The defaults come with a main file, and only while it has no thresholds of its own.
    if (is_main && (at(layer, {"evictionHard"}).is_null() || at(layer, {"mergeDefaultEvictionSettings"}) == true)) {
      add({{"evictionHard", reservation::default_eviction()}}, "the kubelet's default");
    }
    Json present = layer.is_null() ? Json::object() : layer;
    if (is_main && at(layer, {"evictionHard"}).is_null()) present.erase("evictionHard");
    add(present, path);
  }

  // The first flag for a map replaces it whole; more of the same flag add to it.
  void add_flags(const std::vector<Flag>& flags) {
    for (const Group group : kGroups) {
      const std::string field(names_of(group).field);
      if (flag_value(flags, names_of(group).flag)) merged.erase(field);
      for (const Flag& flag : flags) {
        if (flag.name != names_of(group).flag) continue;
        const std::string origin = fmt::format("--{} ({})", flag.name, flag.source);
        try {
          add({{field, reservation::parse_flag_value(group, flag.value)}}, origin);
        } catch (const std::invalid_argument& error) {
          throw std::invalid_argument(fmt::format("{}: {}", origin, error.what()));
        }
      }
    }
  }

  Json merged = Json::object();
  Configuration result;

 private:
  void add(const Json& layer, const std::string& origin) {
    merged.merge_patch(layer);
    const reservation::Settings settings = from_groups(layer);
    for (const Group group : kGroups) {
      for (const auto& [key, value] : settings[group]) result.origins[group][key] = origin;
    }
  }
};

void check_values(const Configuration& configuration) {
  for (const Group group : kGroups) {
    for (const auto& [key, value] : configuration.values.settings[group]) {
      try {
        const auto known = keys_of(group).find(key);
        const Resource resource = known == keys_of(group).end() ? Resource::Memory : known->second;
        static_cast<void>(group == Group::Eviction ? reservation::threshold(resource, value, 0)
                                                   : reservation::read_amount(resource, value));
      } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(fmt::format("{}: {}.{} {}", configuration.origins[group].at(key),
                                                names_of(group).field, key, error.what()));
      }
    }
  }
}

Bytes reserved_memory(const Json& merged, const std::vector<Flag>& flags) {
  Bytes sum;
  const auto count = [&](std::string_view text) { sum += Bytes{reservation::read_amount(Resource::Memory, text)}; };
  for (const Flag& flag : flags) {
    if (flag.name != "reserved-memory") continue;
    for (const auto piece : posix::split(flag.value, ";:,")) {  // 0:memory=1Gi,hugepages-2Mi=4Mi;1:memory=2Gi
      if (piece.starts_with("memory=")) count(piece.substr(7));
    }
  }
  if (flag_value(flags, "reserved-memory")) return sum;
  for (const Json& numa_node : document::items_at(merged, {"reservedMemory"})) {
    const Json& memory = at(numa_node, {"limits", "memory"});
    if (!memory.is_null()) count(memory.is_string() ? memory.get<std::string>() : memory.dump());
  }
  return sum;
}

void read_other_fields(const Json& merged, const std::vector<Flag>& flags, Configuration& result) {
  // In a flag's spelling, wherever it came from.
  const auto setting = [&](std::string_view field, std::string_view flag) -> std::optional<std::string> {
    const Json& value = at(merged, {field});
    if (auto given = flag_value(flags, flag); given || value.is_null()) return given;
    if (value.is_string()) return value.get<std::string>();
    std::string text = document::to_text(value);
    std::erase_if(text, [](char c) { return std::string_view("[]{}\"").find(c) != std::string_view::npos; });
    std::replace(text.begin(), text.end(), ':', '=');
    return text;
  };
  const auto max_pods = posix::to_integer(setting("maxPods", "max-pods").value_or("")).value_or(0);
  result.values.max_pods = max_pods > 0 ? max_pods : 110;
  if (const auto cpus = host::parse_cpu_list(setting("reservedSystemCPUs", "reserved-cpus").value_or(""))) {
    result.values.reserved_cpus = Millicores{*cpus * 1000};
  }
  result.static_cpu_manager = setting("cpuManagerPolicy", "cpu-manager-policy") == "static";
  result.strict_cpu_reservation = setting("cpuManagerPolicyOptions", "cpu-manager-policy-options")
                                      .value_or("")
                                      .find("strict-cpu-reservation=true") != std::string::npos;
  if (setting("memoryManagerPolicy", "memory-manager-policy") == "Static") {
    result.static_memory = reserved_memory(merged, flags);
  }

  const std::string list = setting("enforceNodeAllocatable", "enforce-node-allocatable").value_or("pods");
  const auto enforced = posix::split(list, ",");
  const auto enforces = [&](std::string_view what) { return std::count(enforced.begin(), enforced.end(), what) > 0; };
  result.limits_pods = enforces("pods") && setting("cgroupsPerQOS", "cgroups-per-qos") != "false";
  for (const Group group : {Group::Kube, Group::System}) {
    const auto names = names_of(group);
    if (!enforces(names.flag)) continue;
    result.enforced[group] =
        setting(fmt::format("{}Cgroup", names.field), fmt::format("{}-cgroup", names.flag)).value_or("");
  }
}

}  // namespace

Json to_groups(const reservation::Settings& settings) {
  Json groups = Json::object();
  for (const Group group : kGroups) {
    if (!settings[group].empty()) groups[names_of(group).field] = settings[group];
  }
  return groups;
}

reservation::Settings from_groups(const Json& groups) {
  reservation::Settings settings;
  for (const Group group : kGroups) {
    const Json& values = at(groups, {names_of(group).field});
    if (!values.is_object()) continue;
    for (const auto& [key, value] : values.get_ref<const Json::object_t&>()) {
      if (!value.is_null()) settings[group][key] = value.is_string() ? text_at(value, {}) : document::to_text(value);
    }
  }
  return settings;
}

std::string to_config_file(const reservation::Settings& settings) {
  Json config = to_groups(settings);
  config["apiVersion"] = "kubelet.config.k8s.io/v1beta1";
  config["kind"] = "KubeletConfiguration";
  return document::to_yaml(config);
}

Configuration read_configuration(const Files& files, const Installation& installation, const std::vector<Flag>& flags) {
  if (!installation.found()) return {};
  Layers layers;
  if (installation.process && !installation.config_file.empty() && !files.read(installation.config_file)) {
    throw std::invalid_argument(installation.config_file +
                                ": the running kubelet names this file, and it is not under the host root");
  }
  if (!installation.config_file.empty()) layers.add_file(files, installation.config_file, true);
  if (!installation.config_folder.empty()) {
    for (const std::string& path : files.drop_ins(installation.config_folder)) layers.add_file(files, path, false);
  }
  layers.add_flags(flags);
  layers.result.values.settings = from_groups(layers.merged);
  check_values(layers.result);
  read_other_fields(layers.merged, flags, layers.result);
  return layers.result;
}

}  // namespace tare::kubelet
