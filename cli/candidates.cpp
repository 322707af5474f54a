#include "cli/candidates.h"

#include <fmt/format.h>

#include "api/resource.h"
#include "cli/inputs.h"
#include "posix/file.h"
#include "reservation/presets.h"

namespace tare::cli {
namespace {

std::vector<api::ReservationPolicy> read_policies(std::string_view text, const std::string& source) {
  const auto documents = document::parse_documents(text, source);
  std::vector<api::ReservationPolicy> policies;
  for (const document::Document& each : documents) {
    const document::Field top(each);
    const bool is_list = document::text_at(each.value, {"kind"}).ends_with("List");
    for (const document::Field& object : is_list ? top["items"].items() : std::vector{top}) {
      if (object["kind"].json() != "ReservationPolicy") continue;
      object.allow_only({"apiVersion", "kind", "metadata", "spec", "status"});
      if (const auto version = object["apiVersion"]) static_cast<void>(version.choice({api::kApiVersion}));
      policies.push_back(api::read_policy(object));
      if (policies.back().strategy.mode == rollout::Mode::Restore) {
        object["spec"]["rollout"]["mode"].refuse("is Restore, and only each node knows what it would put back");
      }
    }
  }
  if (policies.empty()) policies.push_back(api::parse_policy(text, source));  // which says what is there instead
  return policies;
}

}  // namespace

std::vector<api::ReservationPolicy> load_candidates(const std::string& name, const Options& options) {
  if (reservation::find_preset(name) != nullptr || (name != "-" && !posix::exists(name))) {
    return {{load_policy(name, options)}};
  }
  auto policies = read_policies(posix::read_input(name), name == "-" ? "standard input" : name);
  for (const auto group : reservation::kGroups) {
    const std::string flag = fmt::format("--{}", names_of(group).flag);
    for (const Json spelled : options.fixed.at(static_cast<std::size_t>(group))) {
      const Json values = document::Field(spelled, flag).parse([&](const std::string& pairs) {
        return reservation::parse_flag_value(group, pairs);
      });
      for (auto& policy : policies) api::read_fixed(document::Field(values, flag), group, policy.values);
    }
  }
  return policies;
}

std::vector<std::string> candidate_names(const Options& options) {
  return options.policies.empty() ? std::vector{std::string(reservation::kDefaultPreset)} : options.policies;
}

audit::Scenario load_together(const Options& options) {
  audit::Scenario scenario("", options.max_pods);
  for (const std::string& name : candidate_names(options)) {
    for (const auto& policy : load_candidates(name, options)) scenario.add(policy.values, policy.claim);
  }
  return scenario;
}

bool tries_policies(const Options& options) { return !options.policies.empty() || chooses_values(options); }

}  // namespace tare::cli
