#pragma once

#include <string>

#include "kubelet/preflight/bound_pod.h"
#include "posix/root.h"

namespace tare::kubelet {

/// The pod that a kubelet makes of a manifest, with the defaults that its admission depends on.
[[nodiscard]] BoundPod static_pod(Json manifest, const std::string& node);

/// Adds the static pods at `path`, a file or a folder, that have no live mirror Pod among `pods`. They take room all
/// the same. Like the kubelet, it passes over hidden files and what it cannot read.
void add_unmirrored(BoundPods& pods, const posix::Root& root, const std::string& path, const std::string& node);

}  // namespace tare::kubelet
