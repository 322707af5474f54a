#pragma once

#include <map>
#include <string>
#include <vector>

#include "kubelet/preflight/loaded.h"

namespace tare::kubelet {

/// A file that a start of the kubelet would load.
struct StartInput {
  std::string digest;      ///< of its meaning, with Tare's own keys taken out
  bool is_newer = false;   ///< it may have changed since the process started
  bool is_proven = false;  ///< the process itself shows that it has this content
  bool is_unit = false;
};

/// All that a start would load, beside what the running process has.
struct StartInputs {
  host::ProcessId kubelet;
  std::map<std::string, StartInput> files;
  std::vector<std::string> removed;  ///< of the files in the record
  std::vector<std::string> changed_flags;
  std::vector<std::string> changed_variables;
  std::string program;                   ///< its path, which is among the files; empty if it cannot be seen
  std::vector<std::string> overwritten;  ///< files in which others have changed Tare's own values

  /// Of the unit's files alone; and of the process and all files.
  [[nodiscard]] std::string unit_digest() const;
  [[nodiscard]] std::string digest() const;
};

/// `known` spares reading a program again that was found equal before. Needs a running kubelet.
[[nodiscard]] StartInputs read_start_inputs(const KubeletState& state, const std::optional<Loaded>& known);

}  // namespace tare::kubelet
