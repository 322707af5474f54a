#pragma once

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <filesystem>
#include <functional>
#include <string>

#include "document/yaml.h"
#include "posix/file.h"
#include "posix/root.h"
#include "reservation/units.h"

namespace tare::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline Json yaml(std::string_view text) { return document::parse_first(text, "test"); }

/// What `action` complains of; empty if it does not.
inline std::string complaint(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

/// A random number from `least` to `most`, for a property.
inline std::int64_t any(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

inline Resources amounts(Millicores cpu, Bytes memory) {
  Resources resources;
  resources[Resource::Cpu] = cpu.value;
  resources[Resource::Memory] = memory.value;
  return resources;
}

/// A scratch machine with 4 CPUs and 16Gi, removed at the end.
class Tree {
 public:
  Tree() : folder_((std::filesystem::temp_directory_path() / "tare-test.XXXXXX").string()) {
    if (::mkdtemp(folder_.data()) == nullptr) posix::fail("create", folder_);
    put("/proc/meminfo", "MemTotal:       16777216 kB\n");
    put("/proc/sys/kernel/pid_max", "32768\n");
    put("/proc/sys/kernel/random/boot_id", "first\n");
    put("/sys/devices/system/cpu/online", "0-3\n");
  }
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree() { std::filesystem::remove_all(folder_); }

  void put(const std::string& path, std::string_view text) const;
  [[nodiscard]] std::optional<std::string> get(const std::string& path) const { return posix::read_file(at(path)); }
  [[nodiscard]] std::string at(const std::string& path) const { return folder_ + path; }
  [[nodiscard]] posix::Root root() const { return posix::Root(folder_); }

 private:
  std::string folder_;
};

/// Makes one of the product's file operations fail.
struct Fault {
  enum class Kind { Kill, FullDisk, IoError };

  Kind kind = Kind::Kill;
  int at = -1;  ///< counted from 0; a full disk stays full from there on
  int seen = 0;
};
inline constexpr int kKilled = 77;
Fault& fault();

}  // namespace tare::test
