#pragma once

#include <string>
#include <string_view>

namespace tare::telemetry {

enum class Level { Debug, Info, Warn, Error };
enum class LogFormat { Text, Json };

/// Call before any other thread starts. Logs go to standard error, one line each.
void set_up_logging(Level least, LogFormat format);

void log(Level level, std::string_view message);
inline void log_info(std::string_view message) { log(Level::Info, message); }
inline void log_warning(std::string_view message) { log(Level::Warn, message); }

/// `message` as the inside of a JSON string, or with only its control characters escaped.
[[nodiscard]] std::string escape_for_log(std::string_view message, LogFormat format);

}  // namespace tare::telemetry
