#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/systemctl.h"
#include "cli/terminal.h"
#include "kubelet/change/node_client.h"

namespace tare::cli {
namespace {

// A pod that is scheduled by the undone values could be rejected, so the Node should show the old ones first.
bool is_rolling_back(const kubelet::Guard& guard, const kubelet::Journal& journal, kubelet::NodeClient& node) {
  constexpr std::chrono::minutes kPatience{2};
  const kubelet::Marker marker = guard.marker();
  if (marker == kubelet::Marker::Armed) return true;
  if (marker == kubelet::Marker::Undoing && journal.pending && journal.pending->grows) return true;
  const bool is_undo = marker == kubelet::Marker::Undoing || marker == kubelet::Marker::Undone;
  if (!is_undo || !journal.pending || guard.marker_age() > kPatience) return false;
  const kubelet::Observation seen = node.observe();
  return marker == kubelet::Marker::Undoing || kubelet::find_difference(journal.pending->expect_old, seen).has_value();
}

}  // namespace

Exit run_uncordon(const Options& given) {
  const posix::Root root(given.host_root);
  Systemctl systemd(root);
  kubelet::Guard guard(root, systemd);
  const posix::Descriptor lock = kubelet::lock_node(root);
  const auto refuse = [] {
    tell("refused", "a change of this node is in progress, and lifts its own cordon");
    return Exit::Refused;
  };
  if (!lock) return refuse();

  Options options = given;
  if (const auto note = guard.cordon_note()) {
    if (options.node_name.empty()) options.node_name = note->node;
    if (options.kubeconfig.empty() && root.exists(note->kubeconfig) && !note->kubeconfig.empty()) {
      options.kubeconfig = note->kubeconfig;
      options.context = note->context;
    }
  }
  const NodeAccess access(options, find_kubelet(options, root));
  if (!access.client) throw std::runtime_error(access.error);
  kubelet::NodeClient node(root, access.client.get(), access.node);
  if (is_rolling_back(guard, read_journal_or_warn(root), node)) return refuse();
  node.uncordon();
  guard.forget_cordon();
  print("the node has no cordon of Tare's\n");
  return Exit::Done;
}

}  // namespace tare::cli
