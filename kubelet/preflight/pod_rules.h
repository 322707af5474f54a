#pragma once

#include <compare>
#include <optional>
#include <string>

#include "kubelet/preflight/admission.h"

namespace tare::kubelet {

struct Rejection {
  std::string cause;
  std::string way_out;

  friend bool operator<(const Rejection& a, const Rejection& b) { return a.cause < b.cause; }
};

/// The kubelet's admission handlers that look at one pod alone, in the kubelet's order.
[[nodiscard]] std::optional<Rejection> judge_alone(const Admission& admission, const BoundPod& pod);

/// Whether a device plugin provides the resource, by the device manager's checkpoint.
[[nodiscard]] bool is_plugin_resource(const Checkpoint& devices, const std::string& name);

}  // namespace tare::kubelet
