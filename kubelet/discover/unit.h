#pragma once

#include <map>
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
  std::map<std::string, std::string> environment;
  std::vector<std::string> files;  ///< the unit file and its drop-ins
  std::vector<std::string> environment_files;
  std::vector<std::string> needed;  ///< the files, folders and programs without which systemd fails the start
};

/// What systemd would run for the service `name`, from its unit file, drop-ins and environment files.
[[nodiscard]] std::optional<Unit> read_unit(const Files& files, const std::string& name);

/// A unit file's directives and section headings, without its comments and line breaks.
[[nodiscard]] std::vector<std::string> logical_lines(std::string_view text);

}  // namespace tare::kubelet
