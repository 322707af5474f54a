#pragma once

#include <string>
#include <vector>

namespace tare::cli {

struct PrometheusOptions {
  std::string url;  ///< or "auto"
  std::string token_file;
  std::string ca_file;
  std::string user;
  std::string password_file;
  std::vector<std::string> headers;  ///< "NAME: VALUE", or "@FILE"
  std::vector<std::string> selectors;
  std::string window = "7d";

  [[nodiscard]] bool is_auto() const { return url == "auto"; }
};

}  // namespace tare::cli
