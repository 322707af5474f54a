#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kubelet/discover/files.h"

namespace tare::kubelet {

/// One word of a command line, and where it is written.
struct Word {
  std::string text;
  std::string source;
  bool in_environment_file = false;
};

struct Unit {
  std::vector<Word> command;  ///< ExecStart with its variables expanded
  std::string working_folder = "/";
};

/// What systemd would run for the service `name`, from its unit file, drop-ins and environment files.
[[nodiscard]] std::optional<Unit> read_unit(const Files& files, const std::string& name);

}  // namespace tare::kubelet
