#pragma once

#include <optional>
#include <string>

#include "k8s/client/client.h"
#include "sizing/values.h"

namespace tare::reporter {

/// The ValdRelease or ValdOperatorRelease that would undo a direct write.
struct Owner {
  std::string path;
  std::string version;
  sizing::Renderer renderer = sizing::Renderer::Chart;
  Json values;
  bool is_shared = false;  ///< its values go to several releases
};

/// A group's workload, read live. Every path is in the sizing's own namespace.
struct Target {
  std::string kind;
  std::string uid;
  std::int64_t generation = 0;
  std::size_t container = 0;
  std::optional<sizing::Workload> workload;
  std::optional<sizing::Finding> problem;  ///< why there is no `workload`
  std::optional<Owner> owner;
};

[[nodiscard]] std::string collection_path(const std::string& namespace_, const std::string& kind);
[[nodiscard]] Target read_target(k8s::Client& client, const std::string& namespace_, const sizing::Group& group);

/// What a write would replace: the group's part of the owner's values, or else the workload's fields.
[[nodiscard]] const Json& written_state(const sizing::Group& group, const Target& target);

/// The members of that state which `changes` would alter.
[[nodiscard]] std::vector<std::string> keys_to_write(const sizing::Group& group, const Target& target,
                                                     const Json& changes);

/// Writes only what differs, and only over the version that was read. Updates `target` to the result.
void write_target(k8s::Client& client, const std::string& namespace_, const sizing::Group& group, const Json& changes,
                  Target& target);

}  // namespace tare::reporter
