#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace tare {

using Seconds = std::chrono::seconds;
/// Kubernetes keeps time in whole seconds. The epoch stands for "never".
using Time = std::chrono::sys_seconds;

}  // namespace tare

namespace tare::k8s {

[[nodiscard]] inline Time now() { return std::chrono::floor<Seconds>(std::chrono::system_clock::now()); }

/// RFC 3339 in UTC, as the API server writes it; the epoch if it is anything else.
[[nodiscard]] Time parse_time(const std::string& text);
[[nodiscard]] std::string format_time(Time time);

/// "500ms", "90s", "5m", "1h30m" or "0". Throws std::invalid_argument.
[[nodiscard]] std::chrono::milliseconds parse_duration(std::string_view text);

/// Its two largest units: "3d4h".
[[nodiscard]] std::string describe_duration(Seconds duration);

}  // namespace tare::k8s
