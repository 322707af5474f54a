#include "kubelet/discover/unit_files.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "posix/file.h"

namespace tare::kubelet {
namespace {

// Highest precedence first. system.control is left out: it holds only limits, which are in force at once.
constexpr std::array kUnitFolders{
    "/run/systemd/transient",       "/run/systemd/generator.early",  "/etc/systemd/system",
    "/etc/systemd/system.attached", "/run/systemd/system",           "/run/systemd/system.attached",
    "/run/systemd/generator",       "/usr/local/lib/systemd/system", "/usr/lib/systemd/system",
    "/lib/systemd/system",          "/run/systemd/generator.late"};

// 0 if there is no such entry.
mode_t entry_type(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

struct UnitFolder {
  std::string path;
  std::string located;

  [[nodiscard]] bool has(const std::string& entry) const { return entry_type(located + "/" + entry) != 0; }
};

// Most of what is asked of these folders is absent, so each is located only once. /lib is often a link to /usr/lib.
std::vector<UnitFolder> present_folders(const posix::Root& node) {
  std::vector<UnitFolder> folders;
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const char* path : kUnitFolders) {
    std::string located = node.to_read(path);
    struct stat status {};
    if (::stat(located.c_str(), &status) != 0) continue;
    const bool is_new = seen.emplace(status.st_dev, status.st_ino).second;
    if (is_new) folders.push_back({path, std::move(located)});
  }
  return folders;
}

std::string unit_type(const std::string& name) { return name.substr(name.rfind('.') + 1); }

// a-b@c.service is also made by a-b@.service.
std::vector<std::string> file_names(const std::string& name) {
  const auto at = name.find('@');
  if (at == std::string::npos) return {name};
  return {name, name.substr(0, at) + "@." + unit_type(name)};
}

// It also has the drop-ins of a-.service.
std::vector<std::string> drop_in_folders(const std::string& name) {
  std::vector<std::string> folders;
  for (const std::string& each : file_names(name)) folders.push_back(each + ".d");
  for (auto dash = name.rfind('-', name.find('@')); dash != std::string::npos && dash > 0;
       dash = name.rfind('-', dash - 1)) {
    folders.push_back(fmt::format("{}-.{}.d", name.substr(0, dash), unit_type(name)));
  }
  return folders;
}

// By name, and of two with one name the first that was added.
class DropIns {
 public:
  void add(const posix::Root& node, const std::string& folder) {
    for (const std::string& entry : node.list(folder)) {
      if (entry.ends_with(".conf") && !entry.starts_with('.')) paths_.emplace(entry, folder + "/" + entry);
    }
  }

  [[nodiscard]] std::vector<std::string> after(const std::string& main) const {
    std::vector<std::string> paths{main};
    for (const auto& [entry, path] : paths_) paths.push_back(path);
    return paths;
  }

 private:
  std::map<std::string, std::string> paths_;
};

bool is_link_to_null(const posix::Root& node, const std::string& path) { return node.follow(path) == "/dev/null"; }

bool is_mask(const posix::Root& node, const std::string& path) {
  std::error_code no_file;
  return is_link_to_null(node, path) || std::filesystem::file_size(node.locate(path), no_file) == 0;
}

std::string find_unit_file(const posix::Root& node, const std::vector<UnitFolder>& folders, const std::string& name) {
  for (const std::string& file : file_names(name)) {
    for (const UnitFolder& folder : folders) {
      const mode_t type = entry_type(folder.located + "/" + file);
      std::string path = folder.path + "/" + file;
      if (type == S_IFLNK ? node.exists(path) || is_link_to_null(node, path) : type != 0) return path;
    }
  }
  return "";
}

}  // namespace

UnitFiles find_unit_files(const posix::Root& node, const std::string& name) {
  const auto folders = present_folders(node);
  const std::string main = find_unit_file(node, folders, name);
  if (main.empty()) return {};
  DropIns drop_ins;
  for (const auto& entries : {drop_in_folders(name), std::vector{unit_type(name) + ".d"}}) {
    for (const UnitFolder& folder : folders) {
      for (const std::string& entry : entries) {
        if (folder.has(entry)) drop_ins.add(node, folder.path + "/" + entry);
      }
    }
  }
  UnitFiles found{.paths = drop_ins.after(main), .is_masked = is_mask(node, main)};
  const std::string links = name + ".requires";
  for (const UnitFolder& folder : folders) {
    if (!folder.has(links)) continue;
    for (std::string& entry : node.list(folder.path + "/" + links)) {
      const std::string link = links + "/" + entry;
      const bool is_link = entry_type(folder.located + "/" + link) == S_IFLNK;
      if (is_link && !is_link_to_null(node, folder.path + "/" + link)) found.required.push_back(std::move(entry));
    }
  }
  return found;
}

std::optional<std::string> first_installed_unit(const posix::Root& node, const std::vector<std::string>& names) {
  const auto folders = present_folders(node);
  for (const std::string& name : names) {
    if (!find_unit_file(node, folders, name).empty()) return name;
  }
  return std::nullopt;
}

std::vector<std::string> manager_files(const posix::Root& node) {
  DropIns drop_ins;
  for (const char* top : {"/etc", "/run", "/usr/local/lib", "/usr/lib"}) {
    drop_ins.add(node, fmt::format("{}/systemd/system.conf.d", top));
  }
  return drop_ins.after("/etc/systemd/system.conf");
}

}  // namespace tare::kubelet
