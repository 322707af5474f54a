#pragma once

#include <string_view>
#include <vector>

namespace tare::reservation {

inline constexpr std::string_view kDefaultPreset = "vke";

/// A ReservationPolicy file from presets/, embedded at build time.
struct Preset {
  std::string_view name;
  std::string_view text;
};

/// Sorted by name.
[[nodiscard]] const std::vector<Preset>& presets();
[[nodiscard]] std::vector<std::string_view> preset_names();

/// Null if there is none of that name.
[[nodiscard]] const Preset* find_preset(std::string_view name);

}  // namespace tare::reservation
