#include "k8s/client/base64.h"

#include <openssl/evp.h>

namespace tare::k8s {

std::string to_base64(std::string_view bytes) {
  std::string encoded((bytes.size() + 2) / 3 * 4 + 1, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size())));
  return encoded;
}

std::optional<std::string> from_base64(std::string encoded) {
  std::erase_if(encoded, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
  std::string decoded(encoded.size(), '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()),
                      reinterpret_cast<const unsigned char*>(encoded.data()), static_cast<int>(encoded.size())) < 0) {
    return std::nullopt;
  }
  decoded.erase(decoded.find_last_not_of('\0') + 1);
  return decoded;
}

}  // namespace tare::k8s
