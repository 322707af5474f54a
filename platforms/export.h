#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reservation/plan.h"

/// A plan in each platform's own configuration.
namespace tare::platforms {

struct Subject {
  reservation::Policy policy;
  reservation::Plan plan;      ///< of that policy
  bool sets_max_pods = false;  ///< the plan's maxPods was asked for, so it goes into the configuration too
};

struct Export {
  std::string text;
  std::vector<std::string> warnings;  ///< what the target cannot express, or would reject
  std::vector<std::string> notes;     ///< where the text goes, and what it does there
};

struct Target {
  std::string_view name;
  Export (*write)(const Subject&);
  bool needs_machine = true;
};

[[nodiscard]] const std::vector<Target>& targets();
[[nodiscard]] std::vector<std::string_view> target_names();

}  // namespace tare::platforms
