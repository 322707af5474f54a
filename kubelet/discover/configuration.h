#pragma once

#include <optional>
#include <string>
#include <vector>

#include "document/json.h"
#include "kubelet/discover/start_settings.h"
#include "reservation/accounts.h"

namespace tare::kubelet {

/// What a kubelet makes of its flags, drop-ins and main file.
struct Configuration {
  reservation::KubeletValues values = reservation::default_kubelet();
  reservation::Settings origins;   ///< for each key of the values, the file or flag that sets it
  std::vector<std::string> files;  ///< every file that was read
  Labels flaws;                    ///< by file, what would stop the kubelet in it
  StartSettings start;
};

/// The kubelet's file is in a folder that this process cannot see.
class HiddenFile : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Throws std::invalid_argument, naming the file or flag, on what cannot be read.
[[nodiscard]] Configuration read_configuration(const Files& files, const Installation& installation,
                                               const std::vector<Flag>& flags);

/// Settings in the shape of a configuration file. Empty groups are left out.
[[nodiscard]] Json to_groups(const reservation::Settings& settings);
[[nodiscard]] reservation::Settings from_groups(const Json& groups);

/// A whole KubeletConfiguration that holds these settings and nothing else.
[[nodiscard]] std::string to_config_file(const reservation::Settings& settings);

}  // namespace tare::kubelet
