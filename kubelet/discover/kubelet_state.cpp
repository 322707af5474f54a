#include "kubelet/discover/kubelet_state.h"

#include "host/cgroups.h"
#include "host/totals.h"
#include "kubelet/change/writes.h"
#include "posix/file.h"

namespace tare::kubelet {
namespace {

// k3s writes these for the kubelet inside it, at each start and well after its process began.
bool is_written_at_start(const Installation& installation, const std::string& path) {
  if (!installation.process || !installation.process->name.starts_with("k3s")) return false;
  const auto is_named = [&](const char* prefix) { return path.starts_with(installation.config_folder + prefix); };
  return is_named("/00-k3s-") || is_named("/10-cli-") || is_named("/20-cli-");
}

std::vector<std::string> edited_since_start(const KubeletState& state) {
  // A start time is known only to a hundredth of a second, and the kubelet reads its files later than this.
  constexpr std::chrono::milliseconds kSlack{30};
  std::vector<std::string> edited;
  const Installation& installation = state.installation;
  if (!installation.process) return edited;
  std::vector<std::string> paths = state.configured.files;
  for (const Flag& flag : installation.flags) {
    if (flag.source.starts_with('/')) paths.push_back(flag.source);
  }
  const auto started = installation.process->started_at;
  const auto time_of = [&](const std::string& path) {
    return posix::modified_at(state.root().locate(path)).value_or(started);
  };
  auto folder_settled = started;
  for (const std::string& path : paths) {
    if (is_written_at_start(installation, path)) {
      folder_settled = std::max(folder_settled, time_of(path));
    } else if (std::find(edited.begin(), edited.end(), path) == edited.end() && time_of(path) > started + kSlack) {
      edited.push_back(path);
    }
  }
  // A drop-in that was removed shows only in its folder's time.
  if (edited.empty() && !installation.config_folder.empty() &&
      time_of(installation.config_folder) > folder_settled + kSlack) {
    edited.push_back(installation.config_folder);
  }
  if (edited.empty() && state.running.values != state.configured.values) edited.push_back(installation.unit);
  return edited;
}

// Tare's own drop-in counts as absent once it cannot be read, so that Tare can still replace or remove it.
Files without_damage(const posix::Root& root, const std::vector<FileChange>& owned) {
  Files files(root);
  for (const FileChange& file : owned) {
    if (file.kind != FileChange::Kind::DropIn) continue;
    const Content content = root.read(file.path);
    try {
      if (content && content != file.after)
        static_cast<void>(read_configuration(files, {.config_file = file.path}, {}));
    } catch (const std::invalid_argument&) {
      files.suppose(file.path, std::nullopt);
    }
  }
  return files;
}

// Absent if what Tare replaced was damaged, for then the kubelet did not load that either.
std::optional<Configuration> read_loaded(Files files, const Installation& installation, const Unloaded& unloaded) {
  for (const FileChange& file : unloaded.files) files.suppose(file.path, file.before);
  try {
    return read_configuration(files, installation, installation.running_flags);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

k8s::Node get_node(k8s::Client& client, const std::string& name) {
  const auto node = client.get("/api/v1/nodes/" + k8s::escape(name));
  if (!node) throw k8s::ApiError("there is no Node named " + name, k8s::ApiError::kNotFound);
  return k8s::read_node(*node);
}

}  // namespace

KubeletState read_kubelet_state(const posix::Root& root, const Hints& hints, const Journal& journal,
                                const std::optional<host::Process>& last_seen) {
  const Standing& standing = journal.standing;
  const Files files = without_damage(root, standing.owned);
  const auto process = last_seen && host::cpu_time_of(root, last_seen->id) ? last_seen : find_kubelet_process(root);
  KubeletState state{.hints = hints,
                     .installation = find_installation(files, hints, process),
                     .original_files = without_tare(root, standing.owned)};
  const Installation& now = state.installation;
  state.machine = host::read_totals(root, now.state_folder);
  state.configured = read_configuration(files, now, now.flags);
  const bool runs_as_configured =
      !process || std::equal(now.flags.begin(), now.flags.end(), now.running_flags.begin(), now.running_flags.end(),
                             [](const Flag& a, const Flag& b) { return a.name == b.name && a.value == b.value; });
  state.running = runs_as_configured ? state.configured : read_configuration(files, now, now.running_flags);
  if (process && journal.unloaded && journal.unloaded->kubelet == process->id) {
    state.running = read_loaded(files, now, *journal.unloaded).value_or(state.running);
  }
  state.original_installation = standing.owned.empty() ? now : find_installation(state.original_files, hints, process);
  state.original = standing.owned.empty() ? state.configured
                                          : read_configuration(state.original_files, state.original_installation,
                                                               state.original_installation.flags);
  state.edited = edited_since_start(state);
  return state;
}

std::string pods_path(const std::string& node) {
  return k8s::with_query("/api/v1/pods", "fieldSelector", "spec.nodeName=" + node);
}

ClusterView view_cluster(k8s::Client& client, const std::string& node) {
  ClusterView view;
  try {
    view.node = get_node(client, node);
    std::vector<k8s::Pod> pods;
    client.list(pods_path(node), [&](const Json& pod) { pods.push_back(k8s::read_pod(pod)); });
    view.pods = std::move(pods);
  } catch (const k8s::ApiError& error) {
    view.error = error.what();
  }
  return view;
}

Observation observe(const posix::Root& root, k8s::Client* client, const std::string& node) {
  Observation seen{.node_error = "there is no kubeconfig"};
  try {
    if (client != nullptr) seen.node = get_node(*client, node);
  } catch (const k8s::ApiError& error) {
    seen.node_error = error.what();
  }
  const host::Cgroups cgroups(root);
  if (const auto pods = cgroups.pods()) seen.pid_limit = cgroups.pid_limit(*pods);
  if (const auto process = find_kubelet_process(root)) seen.process = process->id;
  return seen;
}

}  // namespace tare::kubelet
