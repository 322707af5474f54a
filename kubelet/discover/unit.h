#pragma once

#include <optional>
#include <string>
#include <vector>

#include "document/json.h"
#include "kubelet/discover/files.h"

namespace tare::kubelet {

/// One word of a command line, and where it is written.
struct Word {
  std::string text;
  std::string source;
  bool in_environment_file = false;
};

struct Unit {
  std::vector<Word> command;  ///< ExecStart with its specifiers and variables expanded
  std::string working_folder = "/";
  Labels environment;
  std::vector<std::string> files;  ///< the unit file and its drop-ins
  std::vector<std::string> environment_files;
  std::vector<std::string> needed;  ///< the files, folders and programs without which systemd fails the start
};

struct UnitReading {
  bool with_host_name = true;  ///< without it, %H stays in the command and the environment
  bool with_defaults = true;   ///< DefaultEnvironment, of systemd's own configuration
};

/// What systemd would run for the service `name`, from its unit file, drop-ins and environment files.
[[nodiscard]] std::optional<Unit> read_unit(const Files& files, const std::string& name, UnitReading reading = {});

}  // namespace tare::kubelet
