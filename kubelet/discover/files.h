#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "posix/root.h"

namespace tare::kubelet {

/// A file's bytes, or its absence.
using Content = std::optional<std::string>;

/// A node's files as they are, or as they would be after some writes. Reading the second tells what a change
/// would do before it is made.
class Files {
 public:
  explicit Files(posix::Root root) : root_(std::move(root)), whole_(root_.whole()) {}

  void suppose(const std::string& path, Content content) { supposed_[root_.follow(path)] = std::move(content); }

  [[nodiscard]] Content read(const std::string& path) const;

  /// Every *.conf below `folder`, in the order in which the kubelet reads them.
  [[nodiscard]] std::vector<std::string> drop_ins(const std::string& folder) const;

  /// Where Tare writes. The agent has only some of the node's folders below it.
  [[nodiscard]] const posix::Root& root() const { return root_; }
  /// The most that this process can read of the node.
  [[nodiscard]] const posix::Root& widest() const { return whole_ ? *whole_ : root_; }
  [[nodiscard]] bool sees_all() const { return whole_.has_value(); }
  /// Whether a file that cannot be found at `path` is really absent from the node.
  [[nodiscard]] bool sees(const std::string& path) const;

 private:
  posix::Root root_;
  std::optional<posix::Root> whole_;
  std::map<std::string, Content> supposed_;
};

}  // namespace tare::kubelet
