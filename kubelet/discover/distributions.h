#pragma once

#include "kubelet/discover/installation.h"

/// Programs that start the kubelet themselves, with flags that they make from their own configuration.
namespace tare::kubelet {

/// By the unit and the process in `found`; with neither, by the folders on the node.
[[nodiscard]] Distribution recognise_distribution(const Files& files, const Installation& found);

/// Each fills in the kubelet's flags, and what else the distribution decides.
void describe_rancher(const Files& files, Installation& found);
void describe_k0s(const Files& files, Installation& found);
void describe_microk8s(const Files& files, Installation& found);

}  // namespace tare::kubelet
