#pragma once

#include <string_view>

#include "document/field.h"
#include "sizing/spec.h"

/// WorkloadSizing. Each mistake throws std::invalid_argument, with its place.
namespace tare::api {

[[nodiscard]] sizing::Spec read_sizing(const document::Field& object);

/// From a file, which may hold other objects too.
[[nodiscard]] sizing::Spec parse_sizing(std::string_view text, std::string_view source);

}  // namespace tare::api
