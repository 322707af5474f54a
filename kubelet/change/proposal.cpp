#include "kubelet/change/proposal.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/disk.h"
#include "kubelet/change/checks.h"
#include "kubelet/change/guard.h"
#include "kubelet/change/writes.h"
#include "posix/file.h"

namespace tare::kubelet {
namespace {

using reservation::Accounts;

class Proposer {
 public:
  Proposer(const KubeletState& state, const Standing& standing, const Goal& goal, Manner manner,
           const ClusterView& view)
      : state_(state),
        standing_(standing),
        goal_(goal),
        manner_(manner),
        view_(view),
        cgroups_(state.root()),
        pods_cgroup_(cgroups_.pods()),
        pid_limit_(pods_cgroup_ ? cgroups_.pid_limit(*pods_cgroup_) : std::nullopt),
        now_(reservation::account(state.machine, state.running.values)) {
    proposal_.plan = plan_for(state, goal);
  }

  Proposal propose(const Systemd& systemd) {
    Change& change = proposal_.change;
    const reservation::KubeletValues& planned = proposal_.plan.kubelet;
    change.expect_old = expectation(state_.configured.values);
    change.expect_new = expectation(planned);
    if (const auto& process = state_.installation.process) change.kubelet = process->id;
    change.summary = reservation::describe_change(state_.running.values.settings, planned.settings);
    change.result = standing_after(standing_.owned);

    const bool is_loaded = running_agrees(change.expect_old);
    // An undo is exact; a policy may be 1% off, so that a kernel update restarts nothing.
    const bool is_undo = goal_.kind == Goal::Kind::Rollback || goal_.kind == Goal::Kind::Original;
    const bool is_written = !is_undo && reservation::in_sync(state_.configured.values.settings, planned.settings);
    try {
      if (is_written) {
        change.expect_new = change.expect_old;
      } else {
        find_writes();
      }
      proposal_.in_sync = change.files.empty() && is_loaded;
      if (proposal_.in_sync) return proposal_;
      const bool changes_values = !is_loaded || change.expect_new.values.settings != change.expect_old.values.settings;
      check(systemd, changes_values && manner_.restart && state_.installation.process.has_value());
    } catch (const Refusal& refusal) {
      proposal_.refusal = refusal;
    }
    return proposal_;
  }

 private:
  [[nodiscard]] Expectation expectation(const reservation::KubeletValues& values) const {
    Expectation expected{.values = values, .has_node = !state_.installation.kubeconfig.empty()};
    if (state_.configured.limits_pods && state_.machine.capacity[Resource::Pid] && pid_limit_) {
      expected.pid_limit = Pids{reservation::account(state_.machine, values).pods_limit(Resource::Pid)};
    }
    return expected;
  }

  // A file that was written again with the same values needs no restart, if the Node can vouch for that.
  [[nodiscard]] bool running_agrees(const Expectation& configured) const {
    if (state_.edited.empty()) return true;
    if (state_.running.values != state_.configured.values || !view_.node) return false;
    return !find_difference(configured, {.node = view_.node, .pid_limit = pid_limit_});
  }

  [[nodiscard]] Standing standing_after(std::vector<FileChange> owned) const {
    Standing after = standing_;
    after.owned = std::move(owned);
    after.applied = goal_.record;
    after.applied->settings = proposal_.plan.own;
    if (goal_.kind == Goal::Kind::Repair) return after;
    after.repairs.clear();
    after.held =
        goal_.kind == Goal::Kind::Rollback || (goal_.kind == Goal::Kind::Original && goal_.record.by != Actor::Agent);
    if (goal_.kind != Goal::Kind::Apply) {
      after.previous.reset();
    } else if (!standing_.applied || !reservation::in_sync(standing_.applied->settings, proposal_.plan.own)) {
      // The same values again are no new change, and must not become what a rollback returns to.
      after.previous = standing_.applied.value_or(Applied());
    }
    return after;
  }

  void find_writes() {
    auto owned = plan_writes(state_.original_files, state_.original_installation, proposal_.plan);
    for (FileChange& file : owned) file.after = keeping_comments(file, state_.root().read(file.path));
    Files target = state_.original_files;
    for (const FileChange& file : owned) target.suppose(file.path, file.after);
    require_effect(target);

    auto& files = proposal_.change.files;
    for (const auto* list : {&std::as_const(owned), &standing_.owned}) {
      for (const FileChange& file : *list) {
        const FileChange step{file.kind, file.path, state_.root().read(file.path), target.read(file.path)};
        const bool listed = std::any_of(files.begin(), files.end(), [&](const auto& f) { return f.path == file.path; });
        if (step.before != step.after && !listed) files.push_back(step);
      }
    }
    proposal_.change.result = standing_after(owned);
  }

  // Reads the files as they would be, as the kubelet would.
  void require_effect(const Files& target) const {
    const Installation installation = find_installation(target, state_.hints, state_.installation.process);
    Configuration result = read_configuration(target, installation, installation.flags);
    const reservation::Settings& planned = proposal_.plan.kubelet.settings;
    if (result.values.settings == planned) return;
    for (const auto group : reservation::kGroups) {
      for (const auto& [key, value] : planned[group]) {
        if (!result.values.settings[group].contains(key) || result.values.settings[group][key] == value) continue;
        throw Refusal("Overridden", fmt::format("{} sets {}.{} and would override Tare's value; remove the key there",
                                                result.origins[group][key], names_of(group).field, key));
      }
    }
    throw Refusal("Overridden", "the kubelet would not read what Tare writes (" +
                                    reservation::describe_change(planned, result.values.settings) +
                                    "); look for a later drop-in or a flag");
  }

  [[nodiscard]] Load read_load() const {
    Load load{view_.pods, view_.error};
    if (pods_cgroup_) load.pods_usage = cgroups_.charged(*pods_cgroup_);
    for (const auto& [group, cgroup] : state_.configured.enforced) {
      // Under the systemd driver "/runtime" means runtime.slice.
      const host::Usage usage = cgroups_.charged(cgroup);
      const host::Usage found = usage.memory ? usage : cgroups_.charged(cgroup + ".slice");
      if (found.memory || state_.installation.process) load.enforced_usage[group] = found;
    }
    if (state_.configured.static_cpu_manager) {
      const auto text = state_.root().read(state_.installation.state_folder + "/cpu_manager_state");
      const Json checkpoint = Json::parse(text.value_or(""), nullptr, false);
      load.has_pinned_cpus = !document::at(checkpoint, {"entries"}).empty();
      // The files tell what the checkpoint was made with only while a kubelet runs on them.
      if (!state_.installation.process || !state_.edited.empty()) {
        load.reserved_cores = checkpointed_cores(state_.configured, text ? &checkpoint : nullptr,
                                                 state_.machine.capacity.cpu(), puts_back());
      }
      if (!load.reserved_cores && !state_.edited.empty()) load.reserved_cores = cores_held_back(view_.node);
    }
    load.node_disk = host::read_disk(state_.root(), state_.installation.state_folder);
    load.image_disk = host::read_image_disk(state_.root()).value_or(load.node_disk);
    const host::Usage all = cgroups_.usage("");
    const Resources& capacity = state_.machine.capacity;
    if (all.memory) load.memory = {capacity.memory().value, (capacity.memory() - all.memory->working_set()).value};
    if (all.tasks) load.pids = {capacity.pids().value, (capacity.pids() - *all.tasks).value};
    return load;
  }

  // Whether this restores, before a start, the settings that the kubelet most likely ran on.
  [[nodiscard]] bool puts_back() const {
    return !state_.installation.process && goal_.kind == Goal::Kind::Repair && standing_.applied &&
           standing_.applied->settings == proposal_.plan.own;
  }

  // Pods outlive their kubelet.
  void check_pods(const Accounts& next, Load load) const {
    if (manner_.force || !(state_.installation.process || load.pods_usage.tasks > Pids{0})) return;
    // An API server that is away must not cost the node its reservation. What the pods use is still checked.
    if (puts_back() && !load.pods && !load.pods_error.empty()) load.pods.emplace();
    if (auto refusal = check_fit(allocatable_in_force(), next.allocatable, load)) throw Refusal(*refusal);
    // After an edit, any threshold may be one that rises.
    const auto now = state_.edited.empty() ? state_.running.values.settings : reservation::Settings();
    if (auto refusal = check_thresholds(now, proposal_.change.expect_new.values.settings, load))
      throw Refusal(*refusal);
  }

  // A rollback cannot mend someone else's file, so a restart must not be the first to try it.
  void check_edited_files() const {
    const auto& files = proposal_.change.files;
    for (const std::string& path : state_.edited) {
      const auto flaw = state_.configured.flaws.find(path);
      const auto replaces = [&](const FileChange& f) { return f.path == path && f.kind == FileChange::Kind::DropIn; };
      if (flaw == state_.configured.flaws.end() || std::any_of(files.begin(), files.end(), replaces)) continue;
      throw Refusal("BrokenConfiguration",
                    fmt::format("{} {}, which would stop the kubelet at a restart; mend it", path, flaw->second));
    }
  }

  void check(const Systemd& systemd, bool restarts) {
    const Accounts next = reservation::account(state_.machine, proposal_.change.expect_new.values);
    const Load load = read_load();
    // After an edit, any enforced limit may be one that falls.
    const Accounts now = state_.edited.empty() ? now_ : Accounts();
    if (auto refusal = check_start(state_.configured, now, next, load)) throw Refusal(*refusal);
    if (const auto excess = reservation::over_limit(next, goal_.policy.max_reserved); !excess.empty()) {
      throw Refusal("TooMuchReserved", excess[0] + "; reserve less, or raise that limit");
    }
    if (restarts) check_edited_files();
    check_host(systemd, restarts);
    check_pods(next, load);
    for (const std::string& hint : state_.installation.unread_hints) {
      proposal_.warnings.push_back(fmt::format("the kubelet is not started with {}, so it will not read that", hint));
    }
    if (restarts) proposal_.change.unit = state_.installation.unit;
    if (restarts && !state_.edited.empty()) {
      proposal_.warnings.push_back(fmt::format("the restart also loads what was edited since the kubelet started: {}",
                                               fmt::join(state_.edited, ", ")));
    }
    warn_of_karpenter(next);
  }

  // After an edit the files no longer tell what the kubelet runs on, so without the Node all of it may be in use.
  [[nodiscard]] Resources allocatable_in_force() const {
    Resources amounts = state_.edited.empty() ? now_.allocatable : now_.capacity;
    for (const Resource resource : kResources) {
      if (view_.node && view_.node->allocatable[resource]) amounts[resource] = view_.node->allocatable[resource];
    }
    return amounts;
  }

  void check_host(const Systemd& systemd, bool restarts) const {
    std::vector<std::string> paths{fmt::format("{}/journal.json", kStateFolder)};
    for (const FileChange& file : proposal_.change.files) paths.push_back(file.path);
    if (restarts) paths.push_back(fmt::format("{}/tare-guard.timer", Guard::kUnitFolder));
    for (const std::string& path : paths) {
      if (posix::can_create(state_.root().locate(path))) continue;
      throw Refusal("ReadOnly", fmt::format("{} is not writable, so Tare can only observe this node; set the values "
                                            "from `tare plan -o kubelet` by the node's own means",
                                            posix::parent_of(path)));
    }
    if (!restarts) return;
    const auto obstacle =
        state_.installation.unit.empty() ? "the kubelet is not a systemd service" : systemd.obstacle();
    if (obstacle) {
      throw Refusal("NoSystemd", *obstacle +
                                     ", so Tare cannot restart it and guard the change; use `tare apply "
                                     "--no-restart` on the node and restart the kubelet yourself");
    }
  }

  // Karpenter plans with the reservation that it launched the node with.
  void warn_of_karpenter(const Accounts& next) {
    if (!view_.node || !view_.node->labels.find("karpenter.sh/nodepool")) return;
    const Resources expected = reservation::account(state_.machine, state_.original.values).allocatable;
    for (const Resource resource : {Resource::Cpu, Resource::Memory, Resource::Storage}) {
      if (next.allocatable.of(resource) >= expected.of(resource)) continue;
      proposal_.warnings.push_back(fmt::format(
          "Karpenter made this node and expects {} of allocatable {}, but the plan leaves {}; put the output of `tare "
          "plan -o karpenter` in its node class, or it will buy nodes that pods do not fit",
          reservation::describe_amount(resource, expected.of(resource)), names_of(resource).policy,
          reservation::describe_amount(resource, next.allocatable.of(resource))));
      return;
    }
  }

  const KubeletState& state_;
  const Standing& standing_;
  const Goal& goal_;
  Manner manner_;
  const ClusterView& view_;
  host::Cgroups cgroups_;
  std::optional<std::string> pods_cgroup_;
  std::optional<Pids> pid_limit_;
  Accounts now_;
  Proposal proposal_;
};

}  // namespace

Goal rollback_goal(const Applied& previous) {
  return {Goal::Kind::Rollback,
          {.name = previous.name, .fixed = previous.settings, .max_reserved = {reservation::Percent::kWhole}},
          previous};
}

Goal original_goal(Actor by, const std::string& revision) {
  Goal goal = rollback_goal({.by = by, .revision = revision});
  goal.kind = Goal::Kind::Original;
  return goal;
}

reservation::Plan plan_for(const KubeletState& state, const Goal& goal) {
  reservation::KubeletValues before = state.original.values;
  if (goal.record.max_pods) before.max_pods = goal.record.max_pods;
  return reservation::make_plan(goal.policy, state.machine, before);
}

Proposal propose(const KubeletState& state, const Standing& standing, const Goal& goal, Manner manner,
                 const ClusterView& view, const Systemd& systemd) {
  return Proposer(state, standing, goal, manner, view).propose(systemd);
}

}  // namespace tare::kubelet
