#pragma once

#include <string>
#include <vector>

#include "document/json.h"
#include "kubelet/discover/edit.h"
#include "kubelet/discover/files.h"

namespace tare::kubelet {

inline constexpr std::string_view kDropInName = "90-tare.conf";
inline constexpr std::string_view kStateFolder = "/var/lib/tare";

/// One file before and after a write of Tare's.
struct FileChange {
  enum class Kind { DropIn, MainFile, Environment };

  Kind kind = Kind::DropIn;
  std::string path;  ///< as the node sees it, with no link left to follow
  Content before;
  Content after;

  bool operator==(const FileChange&) const = default;
};

/// Applies a merge patch of reservation groups to a file of that kind. Throws UnsafeEdit.
[[nodiscard]] std::string patch_file(FileChange::Kind kind, const std::string& text, const Json& patch);

/// `current` with `change` taken out of it. The old bytes go back only over Tare's own write: if the file has changed
/// since, only the keys that still hold Tare's values are restored. A file that has lost most of them was written
/// afresh by someone else, and stays as it is. Throws UnsafeEdit.
[[nodiscard]] Content take_back(const FileChange& change, const Content& current);

/// A text with the values of `change.after`, made from `current` so that comments among Tare's keys stay.
[[nodiscard]] Content keeping_comments(const FileChange& change, const Content& current);

/// Makes the file at `path` hold `content`, atomically.
void write_content(const posix::Root& root, const std::string& path, const Content& content);

/// The node's files with all of `owned` taken out. Throws Refusal.
[[nodiscard]] Files without_tare(const posix::Root& root, const std::vector<FileChange>& owned);

/// Throws the Refusal for a file that cannot be edited.
[[noreturn]] void refuse_edit(const std::string& path, const UnsafeEdit& cause);

}  // namespace tare::kubelet
