#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "k8s/client/watcher.h"
#include "kubelet/change/transaction.h"
#include "kubelet/preflight/cluster_view.h"

namespace tare::kubelet {

/// The real node, for the length of one change. `client` may be null.
class NodeClient final : public LiveNode {
 public:
  NodeClient(posix::Root root, k8s::Client* client, std::string name)
      : root_(std::move(root)), client_(client), name_(std::move(name)) {}

  [[nodiscard]] Observation observe() override;
  void cordon() override;
  void uncordon() override;

  /// Waits until the pods that the scheduler had placed before it saw the cordon have reached the kubelet.
  void await_bound_pods(const std::stop_token& stop);

  /// From a watch, because a controller deletes a rejected pod at once. Such a pod stays, as it was last seen.
  [[nodiscard]] std::optional<BoundPods> watched_pods();

 private:
  [[nodiscard]] Observation::Instant read_lease() const;
  void patch_node(const std::function<Json(const OwnNode&)>& patch_for);

  posix::Root root_;
  k8s::Client* client_;
  std::string name_;
  std::optional<host::Process> process_;
  std::string cgroup_root_;  ///< of that process

  std::mutex mutex_;
  std::map<std::string, BoundPod> present_;
  BoundPods lost_;  ///< deleted after they had failed
  bool is_synced_ = false;
  std::unique_ptr<k8s::Watcher> watcher_;
};

/// The merge patches that cordon and uncordon `node`; null where there is nothing to do.
[[nodiscard]] Json cordon_patch(const OwnNode& node, Time now);
[[nodiscard]] Json uncordon_patch(const OwnNode& node);

}  // namespace tare::kubelet
