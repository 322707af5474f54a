#pragma once

#include <string_view>

#include "document/json.h"
#include "reservation/accounts.h"

namespace tare::api {

/// {"cpuMillis", "memoryBytes", "pids", "storageBytes"}, less what is unknown; and back.
[[nodiscard]] Json write_resources(const Resources& resources);
[[nodiscard]] Resources read_resources(const Json& object);

/// A whole plan, as `tare plan -o json` prints it; and back.
[[nodiscard]] Json write_accounts(const reservation::Accounts& accounts, std::string_view policy);
[[nodiscard]] reservation::Accounts read_accounts(const Json& object);

}  // namespace tare::api
