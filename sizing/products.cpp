#include "sizing/products.h"

namespace tare::sizing {

const std::map<std::string_view, std::string_view>& products() {
  static const std::map<std::string_view, std::string_view> kProducts{
#include "products.inc"
  };
  return kProducts;
}

}  // namespace tare::sizing
