#include "telemetry/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>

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

// The length of the UTF-8 character that starts `text`; 0 if it is not one.
std::size_t character_size(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  const std::size_t size = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
  const int least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < least || byte(1) > most) return 0;
  for (std::size_t i = 2; i < size; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  return size;
}

}  // namespace

std::string escape_for_log(std::string_view message, LogFormat format) {
  std::string escaped;
  while (!message.empty()) {
    const std::size_t size = character_size(message);
    const auto first = static_cast<unsigned char>(message[0]);
    if (size == 0 || first < 0x20 || first == 0x7F) {
      escaped += fmt::format("\\u{:04x}", size == 0 ? 0xFFFD : first);
    } else {
      if (format == LogFormat::Json && (first == '"' || first == '\\')) escaped += '\\';
      escaped += message.substr(0, size);
    }
    message.remove_prefix(std::max<std::size_t>(size, 1));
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
