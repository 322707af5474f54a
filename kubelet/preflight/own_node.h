#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "kubelet/preflight/bound_pod.h"

namespace tare::kubelet {

/// A release of Kubernetes 1.
struct Release {
  std::int64_t minor = 0;
  std::int64_t patch = 0;

  friend constexpr auto operator<=>(Release, Release) = default;
};

/// From "v1.34.3+k3s1", or from any text that holds such a version.
[[nodiscard]] std::optional<Release> parse_release(std::string_view text);

inline constexpr std::string_view kCordonAnnotation = "tare.dev/cordon";

/// The Node of the kubelet that Tare runs beside.
struct OwnNode : k8s::Node {
  std::string resource_version;
  std::optional<Release> release;
  NamedAmounts named_allocatable;
  bool memory_pressure = false;
  bool disk_pressure = false;
  bool pid_pressure = false;
  bool supports_strict_groups = false;
  bool has_cordon_annotation = false;
  bool cordon_is_shared = false;  ///< a field manager other than Tare has set spec.unschedulable
  Labels all_labels;              ///< `labels`, in a form that can be listed and changed

  bool operator==(const OwnNode&) const = default;
};

/// Whether they differ in more than their resourceVersion, which moves at each of the kubelet's heartbeats.
[[nodiscard]] bool has_changed(OwnNode before, const OwnNode& now);

[[nodiscard]] OwnNode read_own_node(const Json& object);

}  // namespace tare::kubelet
