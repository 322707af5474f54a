#include "document/digest.h"

#include <fmt/format.h>

namespace tare::document {

std::string digest(const Json& value) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : to_text(value)) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{:010x}", (hash ^ hash >> 40) & 0xFFFFFFFFFF);
}

}  // namespace tare::document
