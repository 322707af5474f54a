#pragma once

#include <set>
#include <string>
#include <vector>

#include "advice/pool.h"

/// Nodes that steadily need more than the rest of their pool are no outliers: they get a rule of their own.
namespace tare::advice {

struct NodeGroup {
  enum class Kind { Main, MachineTypes, Nodes };

  Kind kind = Kind::Main;
  std::set<MachineType> types;
  std::set<std::string> nodes;
};

/// The main group comes first. A node belongs to the last group that names it or its type, or else to that one.
[[nodiscard]] std::vector<NodeGroup> find_groups(const Members& members, const std::vector<Size>& sizes);

[[nodiscard]] std::size_t group_of(const std::vector<NodeGroup>& groups, const std::string& node,
                                   const MachineType& type);
[[nodiscard]] Members members_of(const std::vector<NodeGroup>& groups, std::size_t group, const Members& members);

}  // namespace tare::advice
