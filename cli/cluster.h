#pragma once

#include "cli/options.h"
#include "k8s/client/config.h"

namespace tare::cli {

/// The cluster and the identity that the flags name, as kubectl would find them.
[[nodiscard]] inline k8s::Config cluster_config(const Options& options) {
  return k8s::find_config(options.kubeconfig, options.context, {options.as_user, options.as_uid, options.as_groups});
}

}  // namespace tare::cli
