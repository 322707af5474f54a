#include "kubelet/discover/installation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "document/yaml.h"
#include "posix/file.h"
#include "posix/text.h"

namespace tare::kubelet {
namespace {

constexpr std::array kKubeletUnits{"kubelet.service", "k3s.service", "k3s-agent.service", "rke2-server.service",
                                   "rke2-agent.service"};
constexpr std::array kMainFiles{"/var/lib/kubelet/config.yaml", "/etc/kubernetes/kubelet/config.json",
                                "/etc/kubernetes/kubelet/kubelet-config.json", "/home/kubernetes/kubelet-config.yaml"};

std::vector<Flag> parse_flags(const std::vector<Word>& words) {
  std::vector<Flag> flags;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const Word& word = words[i];
    if (!word.text.starts_with("--")) continue;
    const auto equals = word.text.find('=');
    Flag flag{word.text.substr(2, equals - 2), "", word.source, word.in_environment_file};
    std::replace(flag.name.begin(), flag.name.end(), '_', '-');  // the kubelet takes either
    if (equals != std::string::npos) {
      flag.value = word.text.substr(equals + 1);
    } else if (i + 1 < words.size() && !words[i + 1].text.starts_with('-')) {
      flag.value = words[++i].text;
    }
    flags.push_back(std::move(flag));
  }
  return flags;
}

std::vector<Flag> flags_of(const host::Process& process) {
  std::vector<Word> words;
  for (const std::string& argument : process.arguments) words.push_back({argument, "the kubelet's command line"});
  return parse_flags(words);
}

// The kubelet's part of `env A=b kubelet ...` or `sh -c "exec kubelet ..."`; empty if there is none.
std::vector<Word> unwrap(const std::vector<Word>& command) {
  std::vector<Word> words;
  for (const Word& word : command) {
    for (const auto piece : posix::split(word.text, " \t")) {
      if (words.empty() && piece != "kubelet" && !(piece.starts_with('/') && piece.ends_with("/kubelet"))) continue;
      words.push_back({std::string(piece), word.source, word.in_environment_file && piece == word.text});
    }
  }
  return words;
}

std::string rancher_flavour(const Files& files, const Installation& found) {
  for (std::string flavour : {"k3s", "rke2"}) {
    const bool by_folder =
        found.unit.empty() && !found.process && files.root().is_folder("/var/lib/rancher/" + flavour);
    if (found.unit.starts_with(flavour) || (found.process && found.process->name.starts_with(flavour)) || by_folder) {
      return flavour;
    }
  }
  return "";
}

std::vector<std::string> rancher_files(const Files& files, const std::string& flavour, const std::vector<Flag>& flags) {
  const std::string main = flag_value(flags, "config").value_or(fmt::format("/etc/rancher/{}/config.yaml", flavour));
  std::vector<std::string> paths{main};
  for (const std::string& name : files.root().list(main + ".d")) paths.push_back(fmt::format("{}.d/{}", main, name));
  std::erase_if(paths, [](const std::string& path) { return !path.ends_with(".yaml") && !path.ends_with(".yml"); });
  return paths;
}

// k3s and RKE2 take their own options as flags or from YAML files, where a later file's "key+" adds to a list.
std::vector<Flag> rancher_options(const Files& files, const std::vector<std::string>& paths,
                                  const std::vector<Flag>& flags) {
  std::vector<Flag> options;
  for (const std::string& path : paths) {
    const Json config = document::parse_first(files.read(path).value_or(""), path);
    for (const std::string key : {"data-dir", "node-name", "kubelet-arg", "kubelet-arg+"}) {
      const Json& value = document::at(config, {key});
      if (value.is_null()) continue;
      std::erase_if(options, [&](const Flag& earlier) { return earlier.name == key; });
      for (const Json& item : value.is_array() ? value : Json::array({value})) {
        options.push_back({key.substr(0, key.find('+')), document::text_at(item, {}), path});
      }
    }
  }
  options.insert(options.end(), flags.begin(), flags.end());
  return options;
}

void describe_rancher(const Files& files, const std::string& flavour, const std::vector<Flag>& own_flags,
                      Installation& found) {
  found.option_files = rancher_files(files, flavour, own_flags);
  const auto options = rancher_options(files, found.option_files, own_flags);
  const std::string agent = flag_value(options, "data-dir").value_or("/var/lib/rancher/" + flavour) + "/agent";
  std::vector<Word> words{{}, {"--kubeconfig=" + agent + "/kubelet.kubeconfig"}};
  if (const std::string folder = agent + "/etc/kubelet.conf.d"; files.root().is_folder(folder)) {
    words.push_back({"--config-dir=" + folder});
  }
  if (const auto name = flag_value(options, "node-name")) words.push_back({"--hostname-override=" + *name});
  for (const Flag& option : options) {
    const std::string argument = option.value.substr(option.value.starts_with("--") ? 2 : 0);
    // These two are copied into the drop-in folder, not passed on.
    if (option.name != "kubelet-arg" || argument.starts_with("config=") || argument.starts_with("config-dir="))
      continue;
    words.push_back({"--" + argument, "kubelet-arg in " + option.source});
  }
  found.flags = found.running_flags = parse_flags(words);
}

std::string host_name(const posix::Root& root) {
  const auto live = root.is_own() ? posix::read_file("/proc/sys/kernel/hostname") : std::nullopt;
  return std::string(posix::trim(live ? *live : root.read("/etc/hostname").value_or("")));
}

void read_paths(Installation& found) {
  const auto path = [&](std::string_view flag, const std::string& otherwise) {
    const std::string value = flag_value(found.flags, flag).value_or("");
    return value.empty() ? otherwise : value.starts_with('/') ? value : found.working_folder + "/" + value;
  };
  found.config_file = path("config", "");
  found.config_folder = path("config-dir", "");
  found.kubeconfig = path("kubeconfig", "");
  found.state_folder = path("root-dir", found.state_folder);
}

}  // namespace

std::optional<std::string> flag_value(const std::vector<Flag>& flags, std::string_view name) {
  const auto found = std::find_if(flags.rbegin(), flags.rend(), [&](const Flag& flag) { return flag.name == name; });
  return found == flags.rend() ? std::nullopt : std::optional(found->value);
}

std::vector<std::string> flag_differences(const std::vector<Flag>& a, const std::vector<Flag>& b) {
  std::map<std::string, std::array<std::vector<std::string>, 2>> values;
  for (const Flag& flag : a) values[flag.name][0].push_back(flag.value);
  for (const Flag& flag : b) values[flag.name][1].push_back(flag.value);
  std::vector<std::string> names;
  for (const auto& [name, sides] : values) {
    if (sides[0] != sides[1]) names.push_back(name);
  }
  return names;
}

std::optional<host::Process> find_kubelet_process(const posix::Root& root) {
  return host::find_daemon(root, {"kubelet", "k3s-server", "k3s-agent"});
}

Installation find_installation(const Files& files, const Hints& hints, const std::optional<host::Process>& process) {
  Installation found{.process = process};
  std::optional<Unit>& unit = found.service;
  if (process) {
    found.unit = process->service;
    found.flags = found.running_flags = flags_of(*process);
    if (!found.unit.empty()) unit = read_unit(files, found.unit);
  }
  for (const char* name : kKubeletUnits) {
    if (!process && !unit && (unit = read_unit(files, name))) found.unit = name;
  }

  // A unit that starts a script says nothing of the kubelet's flags.
  found.is_direct = unit && !unit->command.empty() && unit->command[0].text.ends_with("kubelet");
  const std::string flavour = rancher_flavour(files, found);
  found.is_rancher = !flavour.empty();
  if (found.is_direct) {
    found.flags = parse_flags(unit->command);
  } else if (!flavour.empty() && (!process || process->name != "kubelet")) {
    describe_rancher(files, flavour, unit ? parse_flags(unit->command) : std::vector(found.flags), found);
  } else if (unit && !process) {
    found.flags = parse_flags(unwrap(unit->command));
  }
  if (unit) found.working_folder = unit->working_folder;
  if (found.is_rancher && found.option_files.empty()) {
    found.option_files = rancher_files(files, flavour, unit ? parse_flags(unit->command) : std::vector<Flag>());
  }
  read_paths(found);

  if (found.flags.empty() && !process) {
    const auto known =
        std::find_if(kMainFiles.begin(), kMainFiles.end(), [&](auto p) { return files.root().exists(p); });
    if (known != kMainFiles.end()) found.config_file = *known;
  }
  const auto take_hint = [&](const char* flag, const std::string& hint, std::string& path) {
    if (hint.empty()) return;
    const bool is_read = !path.empty() && files.root().follow(hint) == files.root().follow(path);
    if (!found.flags.empty() && !is_read) found.unread_hints.push_back(fmt::format("{}={}", flag, hint));
    path = hint;
  };
  take_hint("--config", hints.config_file, found.config_file);
  take_hint("--config-dir", hints.config_folder, found.config_folder);
  found.node_name = flag_value(found.flags, "hostname-override").value_or("");
  if (found.node_name.empty()) found.node_name = host_name(files.root());
  for (char& c : found.node_name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return found;
}

}  // namespace tare::kubelet
