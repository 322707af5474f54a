#include "kubelet/preflight/facts.h"

#include <system_error>

#include "host/totals.h"
#include "kubelet/preflight/pending_edits.h"
#include "kubelet/preflight/static_pods.h"

namespace tare::kubelet {
namespace {

// Says whether a restart would load anything that the running kubelet has not.
bool read_what_is_loaded(PreflightFacts& facts, std::optional<Loaded> known) {
  const KubeletState& state = facts.state;
  if (!known || known->kubelet != state.installation.process.value().id) {
    if (auto stored = read_loaded_record(state.root())) known = std::move(stored);
  }
  facts.inputs = read_start_inputs(state, known);
  facts.loaded = note_loaded(known, facts.inputs);
  const PendingEdits pending = find_pending_edits(*facts.loaded, facts.inputs, {});
  if (pending.has_program) {
    facts.new_program = ask_new_program(state, facts.inputs.program);
    facts.next_release = facts.new_program.release;
  }
  return !pending.items.empty();
}

bool lacks_config_folder(const KubeletState& state) {
  const Files& files = state.original_files;
  const std::string& folder = state.installation.config_folder;
  const bool is_named = flag_value(state.installation.flags, "config-dir") && state.hints.config_folder.empty();
  return is_named && !state.installation.is_rancher() && files.sees(folder) && !files.widest().exists(folder);
}

}  // namespace

PreflightFacts read_facts(KubeletState kubelet, ClusterView cluster, const std::optional<Loaded>& known) {
  PreflightFacts facts{std::move(kubelet), std::move(cluster)};
  const KubeletState& state = facts.state;
  const Installation& installation = state.installation;
  const StartSettings& start = state.configured.start;
  ClusterView& view = facts.view;

  if (view.node) facts.next_release = view.node->release;
  try {
    const bool has_pending_edits = installation.process && read_what_is_loaded(facts, known);
    facts.listening = read_listening(state, has_pending_edits);
    facts.unit_start = read_unit_start(state);
    facts.lacks_config_folder = lacks_config_folder(state);
    facts.checkpoints = read_checkpoints(state.root(), installation.state_folder, start);
    facts.needed_files = check_needed_files(state);
    if (view.pods && view.node) {
      add_unmirrored(*view.pods, state.original_files.widest(), start.static_pod_path, view.node->name);
    }
  } catch (const std::system_error& error) {
    facts.needed_files.findings.push_back(
        {Reason::Unreadable, std::string(error.what()) + ", so a restart cannot be judged; run as root"});
  }
  const host::Cgroups cgroups(state.root(), start.cgroup_root);
  if (const auto pods = cgroups.pods()) facts.pid_limit = cgroups.pid_limit(*pods);
  facts.load = read_load(state, cgroups, facts.next_release);
  facts.host = read_host_conditions(state, cgroups);
  facts.huge_pages = host::read_huge_page_sizes(state.root());
  return facts;
}

bool is_machine_unchanged(const PreflightFacts& facts) {
  const KubeletState& state = facts.state;
  const auto& process = state.installation.process;
  if (!process || !host::cpu_time_of(state.root(), process->id)) return false;
  // Only systemd knows how those units are.
  if (!facts.unit_start.required.empty()) return false;

  reservation::Machine machine = host::read_totals(state.root(), state.installation.state_folder);
  if (!state.configured.start.isolates_storage) machine.capacity[Resource::Storage].reset();
  if (machine.capacity != state.machine.capacity || machine.huge_pages != state.machine.huge_pages) return false;

  const host::Cgroups cgroups(state.root(), state.configured.start.cgroup_root);
  return read_host_conditions(state, cgroups) == facts.host && read_listening(state, false) == facts.listening &&
         are_still_in_order(facts.needed_files.perishables, state);
}

}  // namespace tare::kubelet
