#include "kubelet/preflight/facts.h"

#include <system_error>

#include "host/totals.h"
#include "kubelet/preflight/needed_files.h"
#include "kubelet/preflight/pending_edits.h"
#include "kubelet/preflight/static_pods.h"
#include "posix/subprocess.h"

namespace tare::kubelet {
namespace {

// Only the command asks: in the agent's small container, a kubelet could run out of memory just by starting.
std::optional<Release> release_on_disk(const Facts& facts) {
  if (!facts.state.root().is_own()) return std::nullopt;
  try {
    return parse_release(posix::run_program({facts.inputs.program, "--version"}, std::chrono::seconds(20)));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void read_what_is_loaded(Facts& facts, std::optional<Loaded> known) {
  const KubeletState& state = facts.state;
  if (!known || known->kubelet != state.installation.process.value().id) {
    if (auto stored = read_loaded_record(state.root())) known = std::move(stored);
  }
  facts.inputs = read_start_inputs(state, known);
  facts.loaded = note_loaded(known, facts.inputs);
  if (find_pending_edits(*facts.loaded, facts.inputs, {}).has_program) facts.next_release = release_on_disk(facts);
}

}  // namespace

Facts read_facts(KubeletState kubelet, ClusterView cluster, const std::optional<Loaded>& known) {
  Facts facts{std::move(kubelet), std::move(cluster)};
  const KubeletState& state = facts.state;
  const Installation& installation = state.installation;
  const StartSettings& start = state.configured.start;
  ClusterView& view = facts.view;

  if (view.node) facts.next_release = view.node->release;
  try {
    if (installation.process) read_what_is_loaded(facts, known);
    facts.checkpoints = read_checkpoints(state.root(), installation.state_folder, start);
    facts.missing_files = check_needed_files(state);
    if (view.pods && view.node) {
      add_unmirrored(*view.pods, state.original_files.widest(), start.static_pod_path, view.node->name);
    }
  } catch (const std::system_error& error) {
    facts.missing_files.push_back(
        {Reason::Unreadable, std::string(error.what()) + ", so a restart cannot be judged; run as root"});
  }
  const host::Cgroups cgroups(state.root(), start.cgroup_root);
  if (const auto pods = cgroups.pods()) facts.pid_limit = cgroups.pid_limit(*pods);
  facts.load = read_load(state, cgroups, facts.next_release);
  facts.host = read_host_conditions(state, cgroups);
  facts.huge_pages = host::read_huge_page_sizes(state.root().kernel_path(host::kHugePagesFolder));
  return facts;
}

}  // namespace tare::kubelet
