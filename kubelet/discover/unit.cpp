#include "kubelet/discover/unit.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "kubelet/discover/environment_file.h"
#include "posix/text.h"

namespace tare::kubelet {
namespace {

// Highest precedence first.
constexpr std::array kUnitFolders{"/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system",
                                  "/usr/lib/systemd/system", "/lib/systemd/system"};

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == '\0' && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (c == quote || (quote == '\0' && (c == '"' || c == '\''))) {
      quote = quote == '\0' ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

struct Service {
  Word start;
  std::map<std::string, Word> variables;
  std::vector<std::string> environment_files;
  std::string working_folder = "/";
  std::map<std::string, std::vector<std::string>> needed;  ///< by directive

  void read(std::string_view text, const std::string& path) {
    bool in_service = false;
    for (const std::string_view line : logical_lines(text)) {
      if (line.starts_with('[')) in_service = line.starts_with("[Service]");
      const auto equals = line.find('=');
      if (!in_service || equals == std::string_view::npos) continue;
      std::string value(posix::trim(line.substr(equals + 1)));
      for (auto at = value.find("%%"); at != std::string::npos; at = value.find("%%", at + 1)) value.erase(at, 1);
      set(posix::trim(line.substr(0, equals)), value, path);
    }
  }

  void set(std::string_view key, const std::string& value, const std::string& path) {
    const std::string optional_path = value.substr(value.starts_with('-') ? 1 : 0);
    note_needed(key, value);
    if (key == "ExecStart") {
      start = {value, path};
    } else if (key == "WorkingDirectory") {
      working_folder = optional_path;
    } else if (key == "EnvironmentFile") {
      value.empty() ? environment_files.clear() : environment_files.push_back(optional_path);
    } else if (key == "Environment") {
      if (value.empty()) variables.clear();
      for (const std::string& word : split_words(value)) {
        const auto equals = word.find('=');
        if (equals != std::string::npos) variables[word.substr(0, equals)] = {word.substr(equals + 1), path};
      }
    }
  }

  // A leading "-" makes a path optional, and a specifier is for systemd to expand.
  void note_needed(std::string_view key, const std::string& value) {
    const bool is_list = key == "ExecStartPre" || key == "ExecStartPost" || key == "EnvironmentFile";
    if (!is_list && key != "ExecStart" && key != "WorkingDirectory") return;
    auto& paths = needed[std::string(key)];
    if (value.empty() || !is_list) paths.clear();
    const auto words = split_words(value);
    const auto slash = words.empty() ? std::string::npos : words[0].find_first_not_of("@:+!");
    if (slash != std::string::npos && words[0][slash] == '/' && words[0].find_first_of("%*") == std::string::npos) {
      paths.push_back(words[0].substr(slash));
    }
  }

  // $NAME alone becomes any number of words; ${NAME} is replaced within one.
  void expand(const std::string& spelled, std::vector<Word>& command) {
    if (spelled.starts_with('$') && !spelled.starts_with("${")) {
      const Word& variable = variables[spelled.substr(1)];
      for (std::string& text : split_words(variable.text)) {
        command.push_back({std::move(text), variable.source, variable.in_environment_file});
      }
      return;
    }
    Word word{spelled, start.source};
    for (auto at = word.text.find("${"); at != std::string::npos; at = word.text.find("${", at)) {
      const auto close = word.text.find('}', at);
      if (close == std::string::npos) break;
      const Word& variable = variables[word.text.substr(at + 2, close - at - 2)];
      if (at == 0 && close + 1 == word.text.size()) word = {word.text, variable.source, variable.in_environment_file};
      word.text.replace(at, close - at + 1, variable.text);
      at += variable.text.size();
    }
    command.push_back(std::move(word));
  }
};

std::vector<std::string> unit_files(const Files& files, const std::string& name) {
  std::vector<std::string> paths;
  std::map<std::string, std::string> drop_ins;
  for (const char* folder : kUnitFolders) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (paths.empty() && files.widest().exists(path)) paths.push_back(path);
    for (const std::string& entry : files.widest().list(path + ".d")) {
      if (entry.ends_with(".conf")) drop_ins.emplace(entry, fmt::format("{}.d/{}", path, entry));
    }
  }
  if (paths.empty()) return paths;
  for (const auto& [entry, path] : drop_ins) paths.push_back(path);
  return paths;
}

}  // namespace

std::vector<std::string> logical_lines(std::string_view text) {
  std::vector<std::string> lines;
  bool continued = false;
  for (const auto raw : posix::split(text, "\n")) {
    const std::string_view line = posix::trim(raw);
    if (line.starts_with('#') || line.starts_with(';')) continue;
    if (!continued) lines.emplace_back();
    continued = line.ends_with('\\');
    lines.back().append(line.substr(0, line.size() - (continued ? 1 : 0))).append(" ");
  }
  return lines;
}

std::optional<Unit> read_unit(const Files& files, const std::string& name) {
  const auto paths = unit_files(files, name);
  if (paths.empty()) return std::nullopt;
  Service service;
  for (const std::string& path : paths) service.read(files.read(path).value_or(""), path);
  for (const std::string& path : service.environment_files) {
    for (Assignment& each : parse_environment(files.read(path).value_or(""))) {
      service.variables[each.name] = {std::move(each.value), path, true};
    }
  }
  Unit unit{.working_folder = service.working_folder, .files = paths, .environment_files = service.environment_files};
  for (const auto& [variable, word] : service.variables) unit.environment[variable] = word.text;
  for (const auto& [key, each] : service.needed) unit.needed.insert(unit.needed.end(), each.begin(), each.end());
  for (const std::string& word : split_words(service.start.text)) service.expand(word, unit.command);
  return unit;
}

}  // namespace tare::kubelet
