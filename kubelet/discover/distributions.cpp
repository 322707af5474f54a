#include "kubelet/discover/distributions.h"

#include <array>

#include "kubelet/discover/unit_syntax.h"
#include "posix/text.h"

namespace tare::kubelet {
namespace {

struct Signs {
  Distribution distribution;
  std::string_view unit;     ///< how its units' names begin
  std::string_view program;  ///< and its programs'
  std::string_view folder;
};
constexpr std::array<Signs, 4> kSigns{{{Distribution::K3s, "k3s", "k3s", "/var/lib/rancher/k3s"},
                                       {Distribution::Rke2, "rke2", "rke2", "/var/lib/rancher/rke2"},
                                       {Distribution::K0s, "k0s", "k0s", "/var/lib/k0s"},
                                       {Distribution::MicroK8s, "snap.microk8s.", "kubelite", "/var/snap/microk8s"}}};

bool is_k0s_config(const std::string& path) {
  return path.starts_with("/run/k0s/") || path.ends_with("/k0s/kubelet-config.yaml");
}

}  // namespace

Distribution recognise_distribution(const Files& files, const Installation& found) {
  if (found.is_direct) return Distribution::None;
  const bool has_command = found.service && !found.service->command.empty();
  for (const Signs& signs : kSigns) {
    if (found.unit.starts_with(signs.unit) || (found.process && found.process->name.starts_with(signs.program)) ||
        (has_command && base_name(found.service->command[0].text) == signs.program) ||
        (found.unit.empty() && !found.process && files.widest().is_folder(signs.folder))) {
      return signs.distribution;
    }
  }
  return is_k0s_config(flag_value(found.running_flags, "config").value_or("")) ? Distribution::K0s : Distribution::None;
}

void describe_k0s(const Files& files, Installation& found) {
  const auto options = found.service ? parse_flags(command_of("k0s", *found.service)) : std::vector<Flag>();
  found.data_folder = flag_value(options, "data-dir").value_or("/var/lib/k0s");
  const std::string before_1_32 = found.data_folder + "/kubelet-config.yaml";
  std::vector<std::string> extra = split_words(flag_value(options, "kubelet-extra-args").value_or(""), Escapes::Plain);
  extra.insert(extra.begin(), "kubelet");
  if (!found.process) {
    const std::string config = "/run/k0s/kubelet/config.yaml";
    const bool is_older = !files.widest().exists(config) && files.widest().exists(before_1_32);
    found.flags = {{"config", is_older ? before_1_32 : config},
                   {"kubeconfig", found.data_folder + "/kubelet.conf"},
                   {"root-dir", flag_value(options, "kubelet-root-dir").value_or(found.data_folder + "/kubelet")}};
    for (Flag& flag : parse_flags(extra, "k0s's --kubelet-extra-args")) found.flags.push_back(std::move(flag));
  }
  const std::string config = flag_value(found.flags, "config").value_or("");
  if ((is_k0s_config(config) || config == before_1_32) && !flag_value(found.flags, "config-dir")) {
    found.doubt = "k0s writes " + config + " afresh at each start";
  }
}

// kubelite drops every quote, splits at spaces and then expands the snap's variables.
void describe_microk8s(const Files& files, Installation& found) {
  const Labels snap{{"SNAP", "/snap/microk8s/current"},
                    {"SNAP_DATA", "/var/snap/microk8s/current"},
                    {"SNAP_COMMON", "/var/snap/microk8s/common"}};
  const std::string path =
      flag_value(found.running_flags, "kubelet-args-file").value_or(snap.at("SNAP_DATA") + "/args/kubelet");
  const Content text = files.read(path);
  if (!text) found.doubt = path + ", which has the kubelet's flags, cannot be read";
  std::vector<std::string> words{"kubelet"};
  for (std::string line : logical_lines(text.value_or(""))) {
    std::erase_if(line, [](char c) { return c == '"' || c == '\''; });
    for (const auto word : posix::split(line, " ")) words.push_back(expand_variables(word, snap));
  }
  found.flags = found.running_flags = parse_flags(words, path);
  found.option_files = {path};
  found.data_folder = snap.at("SNAP_COMMON");
}

}  // namespace tare::kubelet
