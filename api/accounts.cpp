#include "api/accounts.h"

#include "reservation/quantity.h"

namespace tare::api {
namespace {

using reservation::Accounts;

constexpr std::array<std::pair<const char*, Resources Accounts::*>, 5> kParts{
    {{"capacity", &Accounts::capacity},
     {"kubeReserved", &Accounts::kube},
     {"systemReserved", &Accounts::system},
     {"evictionHard", &Accounts::eviction},
     {"allocatable", &Accounts::allocatable}}};

}  // namespace

Json write_resources(const Resources& resources) {
  Json object = Json::object();
  for (const Resource resource : kResources) {
    if (resources[resource]) object[names_of(resource).json] = resources.of(resource);
  }
  return object;
}

Resources read_resources(const Json& object) {
  Resources resources;
  for (const Resource resource : kResources) {
    const std::int64_t amount = document::integer_at(object, {names_of(resource).json}, -1);
    if (amount >= 0 && amount <= reservation::kMaxAmount) resources[resource] = amount;
  }
  return resources;
}

Json write_accounts(const Accounts& accounts, std::string_view policy) {
  Json object{{"policy", policy}};
  for (const auto& [key, part] : kParts) object[key] = write_resources(accounts.*part);
  if (accounts.huge_pages > Bytes()) object["hugePages"]["memoryBytes"] = accounts.huge_pages.value;
  return object;
}

Accounts read_accounts(const Json& object) {
  Accounts accounts{.huge_pages = read_resources(document::at(object, {"hugePages"})).memory()};
  for (const auto& [key, part] : kParts) accounts.*part = read_resources(document::at(object, {key}));
  return accounts;
}

}  // namespace tare::api
