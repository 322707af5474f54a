#include "telemetry/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "document/json.h"

namespace tare::telemetry {
namespace {

struct Logging {
  spdlog::logger logger{"tare", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  LogFormat format = LogFormat::Text;
};

Logging& logging() {
  static Logging instance;
  return instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels.at(static_cast<std::size_t>(level));
}

}  // namespace

std::string escape_for_log(std::string_view message, LogFormat format) {
  const std::string quoted = document::to_text(Json(message));
  if (format == LogFormat::Json) return quoted.substr(1, quoted.size() - 2);
  std::string escaped;
  // The way through JSON has replaced what is not UTF-8.
  for (const char c : document::text_at(document::parse_json(quoted, "a log message"), {})) {
    const auto byte = static_cast<unsigned char>(c);
    escaped += byte < 0x20 || byte == 0x7F ? fmt::format("\\u{:04x}", byte) : std::string(1, c);
  }
  return escaped;
}

void set_up_logging(Level least, LogFormat format) {
  logging().format = format;
  logging().logger.set_level(to_spdlog(least));
  logging().logger.set_pattern(format == LogFormat::Json
                                   ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":"%v"})"
                                   : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                               spdlog::pattern_time_type::utc);
}

void log(Level level, std::string_view message) {
  const std::string escaped = escape_for_log(message, logging().format);
  logging().logger.log(to_spdlog(level), spdlog::string_view_t(escaped));
}

}  // namespace tare::telemetry
