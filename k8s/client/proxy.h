#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "k8s/client/connection.h"

namespace tare::k8s {

/// Throws std::invalid_argument, which names `source` and not the URL, as that may hold a password.
[[nodiscard]] Url parse_proxy(std::string_view url, std::string_view source);

/// Whether a server is reached directly, by Go's rules for NO_PROXY. Loopback always is.
[[nodiscard]] bool bypasses_proxy(const Endpoint& server, std::string_view no_proxy);

/// What HTTPS_PROXY, or HTTP_PROXY for a server without TLS, and NO_PROXY say. Their lower-case names come second.
[[nodiscard]] std::optional<Url> proxy_from_environment(const Endpoint& server);

}  // namespace tare::k8s
