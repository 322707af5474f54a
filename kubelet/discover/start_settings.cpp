#include "kubelet/discover/start_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "posix/file.h"
#include "posix/text.h"
#include "reservation/quantity.h"

namespace tare::kubelet {
namespace {

using reservation::Group;

std::map<std::string, bool> switches(const std::vector<std::string>& pairs) {
  std::map<std::string, bool> found;
  for (const std::string& pair : pairs) {
    const auto equals = pair.find('=');
    found[pair.substr(0, equals)] = spells_true(posix::trim(pair.substr(equals + 1)));
  }
  return found;
}

Bytes reserved_memory(const Fields& fields) {
  Bytes sum;
  const auto count = [&](std::string_view text) { sum += Bytes{reservation::read_amount(Resource::Memory, text)}; };
  for (const Flag& flag : fields.flags()) {
    if (flag.name != "reserved-memory") continue;
    for (const auto piece : posix::split(flag.value, ";:,")) {  // 0:memory=1Gi,hugepages-2Mi=4Mi;1:memory=2Gi
      if (piece.starts_with("memory=")) count(piece.substr(7));
    }
  }
  if (flag_value(fields.flags(), "reserved-memory")) return sum;
  for (const Json& numa_node : document::items_at(fields.merged(), {"reservedMemory"})) {
    const Json& memory = document::at(numa_node, {"limits", "memory"});
    if (!memory.is_null()) count(memory.is_string() ? memory.get<std::string>() : memory.dump());
  }
  return sum;
}

void read_managers(const Fields& fields, StartSettings& start) {
  if (auto policy = fields.text({"cpuManagerPolicy"}, "cpu-manager-policy"); policy > "") {
    start.cpu_manager_policy = policy.value();
  }
  auto options = switches(fields.items("cpuManagerPolicyOptions", "cpu-manager-policy-options"));
  start.strict_cpu_reservation = options["strict-cpu-reservation"];
  start.full_pcpus_only = options["full-pcpus-only"];
  start.reserved_cpus = fields.text({"reservedSystemCPUs"}, "reserved-cpus").value_or("");
  if (fields.text({"memoryManagerPolicy"}, "memory-manager-policy") == "Static") {
    start.memory_manager_policy = "Static";
    start.static_memory = reserved_memory(fields);
  }
}

void read_cgroups(const Fields& fields, StartSettings& start) {
  start.uses_systemd_cgroups = fields.text({"cgroupDriver"}, "cgroup-driver") == "systemd";
  const bool per_qos = fields.boolean("cgroupsPerQOS", "cgroups-per-qos").value_or(true);
  if (per_qos) start.cgroup_root = fields.text({"cgroupRoot"}, "cgroup-root").value_or("");

  const auto enforced = fields.items("enforceNodeAllocatable", "enforce-node-allocatable");
  const auto enforces = [&](std::string_view what) { return std::count(enforced.begin(), enforced.end(), what) > 0; };
  const bool is_default = !fields.text({"enforceNodeAllocatable"}, "enforce-node-allocatable");
  start.limits_pods = per_qos && (is_default || enforces("pods"));
  for (const Group group : {Group::Kube, Group::System}) {
    const auto names = names_of(group);
    const std::string cgroup =
        fields.text({fmt::format("{}Cgroup", names.field)}, fmt::format("{}-cgroup", names.flag)).value_or("");
    if (enforces(names.flag)) start.enforced[group] = cgroup;
    if (enforces(names.flag) || enforces(fmt::format("{}-compressible", names.flag))) {
      start.reserved_cgroups.push_back(cgroup);
    }
  }
}

void read_named_files(const Fields& fields, const Installation& installation, StartSettings& start) {
  // A relative path in a file is beside the main file.
  const auto path = [&](document::Path field, std::string_view flag) {
    const std::string value = fields.text(field, flag).value_or("");
    if (value.empty() || value.starts_with('/')) return std::string(value);
    const bool is_flag = flag_value(fields.flags(), flag).has_value();
    return (is_flag ? installation.working_folder : posix::parent_of(installation.config_file)) + "/" + value;
  };
  start.bootstrap_kubeconfig = path({""}, "bootstrap-kubeconfig");
  start.client_ca_file = path({"authentication", "x509", "clientCAFile"}, "client-ca-file");
  start.tls_certificate_file = path({"tlsCertFile"}, "tls-cert-file");
  start.tls_key_file = path({"tlsPrivateKeyFile"}, "tls-private-key-file");
  const bool is_issued = fields.boolean("serverTLSBootstrap", "rotate-server-certificates").value_or(false);
  if (start.tls_certificate_file.empty() && !is_issued) {
    const std::string folder = path({""}, "cert-dir");
    start.self_signed_folder = folder.empty() ? "/var/lib/kubelet/pki" : folder;
  }
  start.credential_provider_config = path({""}, "image-credential-provider-config");
  start.credential_provider_folder = path({""}, "image-credential-provider-bin-dir");
  start.static_pod_path = path({"staticPodPath"}, "pod-manifest-path");

  constexpr std::string_view kScheme = "unix://";
  const std::string endpoint = fields.text({"containerRuntimeEndpoint"}, "container-runtime-endpoint")
                                   .value_or("/run/containerd/containerd.sock");
  start.runtime_socket = endpoint.substr(endpoint.starts_with(kScheme) ? kScheme.size() : 0);
}

}  // namespace

std::optional<std::string> Fields::text(document::Path field, std::string_view flag) const {
  const Json& value = document::at(merged_, field);
  if (auto given = flag_value(flags_, flag); given || value.is_null()) return given;
  if (value.is_string()) return value.get<std::string>();
  std::string spelled = document::to_text(value);
  std::erase_if(spelled, [](char c) { return std::string_view("[]{}\"").find(c) != std::string_view::npos; });
  std::replace(spelled.begin(), spelled.end(), ':', '=');
  return spelled;
}

std::optional<bool> Fields::boolean(std::string_view field, std::string_view flag) const {
  const auto spelled = text({field}, flag);
  return spelled ? std::optional(spells_true(*spelled)) : std::nullopt;
}

std::vector<std::string> Fields::items(std::string_view field, std::string_view flag) const {
  // Feature gates alone are merged with the files'.
  const bool takes_files = field == "featureGates" || !flag_value(flags_, flag);
  std::string all = takes_files ? text({field}, "").value_or("") : "";
  for (const Flag& each : flags_) {
    if (each.name == flag) all += "," + each.value;
  }
  std::vector<std::string> found;
  for (const auto piece : posix::split(all, ",")) found.emplace_back(posix::trim(piece));
  return found;
}

StartSettings read_start_settings(const Fields& fields, const Installation& installation) {
  StartSettings start;
  read_managers(fields, start);
  read_cgroups(fields, start);
  read_named_files(fields, installation, start);
  start.fail_swap_on = fields.boolean("failSwapOn", "fail-swap-on").value_or(!installation.is_rancher());
  start.fail_cgroup_v1 = fields.boolean("failCgroupV1", "fail-cgroupv1");
  start.protect_kernel_defaults = fields.boolean("protectKernelDefaults", "protect-kernel-defaults").value_or(false);
  start.pods_per_core = posix::to_integer(fields.text({"podsPerCore"}, "pods-per-core").value_or("")).value_or(0);
  start.isolates_storage =
      fields.boolean("localStorageCapacityIsolation", "local-storage-capacity-isolation").value_or(true);
  start.unsafe_sysctls = fields.items("allowedUnsafeSysctls", "allowed-unsafe-sysctls");
  start.feature_gates = switches(fields.items("featureGates", "feature-gates"));
  return start;
}

}  // namespace tare::kubelet
