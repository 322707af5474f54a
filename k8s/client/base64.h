#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tare::k8s {

[[nodiscard]] std::string to_base64(std::string_view bytes);

/// For text, such as PEM. Blanks and line breaks are skipped. Absent if it is not base64.
[[nodiscard]] std::optional<std::string> from_base64(std::string encoded);

/// The value of an Authorization header.
[[nodiscard]] inline std::string basic_authorization(const std::string& user, const std::string& password) {
  return "Basic " + to_base64(user + ":" + password);
}

}  // namespace tare::k8s
