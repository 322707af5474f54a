#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/process.h"
#include "kubelet/discover/unit.h"

namespace tare::kubelet {

/// What the user says of the kubelet's paths, as the node sees them. Each wins over what is found.
struct Hints {
  std::string config_file;
  std::string config_folder;
};

struct Flag {
  std::string name;  ///< without its dashes
  std::string value;
  std::string source;
  bool editable = false;  ///< `source` is a systemd environment file
};

/// How a node's kubelet is started, and which files it reads. A path is empty where there is none.
struct Installation {
  std::optional<host::Process> process;
  std::string unit;
  std::optional<Unit> service;  ///< what the files of `unit` say
  bool is_direct = false;       ///< `service` runs the kubelet itself, not a script or k3s
  bool is_rancher = false;      ///< k3s or RKE2, which make the kubelet's credentials and runtime afresh at each start
  std::string working_folder = "/";
  std::vector<Flag> flags;                ///< of its next start
  std::vector<Flag> running_flags;        ///< of `process`
  std::vector<std::string> option_files;  ///< k3s's or RKE2's own configuration
  std::string config_file;
  std::string config_folder;
  std::string kubeconfig;
  std::string state_folder = "/var/lib/kubelet";
  std::string node_name;
  std::vector<std::string> unread_hints;  ///< as the flags that the kubelet would need, and lacks

  [[nodiscard]] bool found() const {
    return process || !unit.empty() || !config_file.empty() || !config_folder.empty();
  }
};

/// The kubelet, or the k3s that has one built in.
[[nodiscard]] std::optional<host::Process> find_kubelet_process(const posix::Root& root);

/// From the unit and the command line of `process`; with neither, from the paths that distributions use.
[[nodiscard]] Installation find_installation(const Files& files, const Hints& hints,
                                             const std::optional<host::Process>& process);

/// The value of the last flag of that name.
[[nodiscard]] std::optional<std::string> flag_value(const std::vector<Flag>& flags, std::string_view name);

/// The names of the flags whose values differ between the two command lines.
[[nodiscard]] std::vector<std::string> flag_differences(const std::vector<Flag>& a, const std::vector<Flag>& b);

}  // namespace tare::kubelet
