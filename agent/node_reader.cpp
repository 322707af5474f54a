#include "agent/node_reader.h"

#include <algorithm>
#include <system_error>

#include "api/policy.h"
#include "reservation/presets.h"
#include "telemetry/log.h"

namespace tare::agent {
namespace {

using kubelet::Goal;

kubelet::Finding no_kubelet() {
  return {kubelet::Reason::NoKubelet, "the agent sees no kubelet process; it needs hostPID and the host's /proc"};
}

Goal goal_for(Goal::Kind kind, const kubelet::Applied& record) {
  return {kind, api::read_values(document::Field(record.policy, "policy"), record.name), record};
}

// With no policy, a node shows what its own last policy would change, or else the default one.
Goal assigned_goal(const api::ReportSpec& spec, const std::optional<kubelet::Applied>& applied) {
  const bool has_own = applied && !applied->policy.is_null();
  if (!spec.policy) {
    if (has_own) return goal_for(Goal::Kind::Repair, *applied);
    return goal_for(Goal::Kind::Apply, {.name = std::string(reservation::kDefaultPreset),
                                        .policy = {{"preset", reservation::kDefaultPreset}}});
  }
  const api::Assignment& policy = *spec.policy;
  if (policy.revision == api::kRestoreRevision) return kubelet::original_goal(kubelet::Actor::Agent, policy.revision);
  if (!policy.values.is_object()) throw std::invalid_argument("the NodeReport's policy has no values");
  const bool is_again = has_own && applied->revision == policy.revision;
  return goal_for(is_again ? Goal::Kind::Repair : Goal::Kind::Apply,
                  {kubelet::Actor::Agent, policy.name, policy.revision, policy.values});
}

// An observing agent sees only its mounts, so the digest that one agent leaves for the next covers no more than those.
kubelet::StartInputs mounted_inputs(const kubelet::PreflightFacts& facts) {
  kubelet::StartInputs inputs = facts.inputs;
  std::erase_if(inputs.files, [&](const auto& each) { return !facts.state.root().exists(each.first); });
  return inputs;
}

std::vector<kubelet::SparedPods> spared_pods(const std::vector<api::Measure>& measure) {
  std::vector<kubelet::SparedPods> spared;
  for (const api::Measure& each : measure) {
    if (!each.forbids_restart) continue;
    try {
      spared.push_back({each.namespace_, k8s::read_selector(document::Field(each.selector))});
    } catch (const std::invalid_argument&) {
      spared.push_back({each.namespace_, {}});  // to spare every pod there errs on the safe side
    }
  }
  return spared;
}

}  // namespace

kubelet::ChangeOptions Assignment::change_options() const {
  const api::Assignment given = policy();
  kubelet::ChangeOptions options{.accept_pending_edits = given.accept_pending_edits};
  if (given.always_cordons) options.block = kubelet::SchedulingBlock::Cordon;
  if (given.drain.when != rollout::Drain::When::Never) {
    options.drain = {given.drain.when == rollout::Drain::When::Always, given.drain.delete_empty_dir_data,
                     spared_pods(spec.measure)};
  }
  return options;
}

rollout::Option Candidate::option() const {
  rollout::Option option{goal.record.revision, goal.kind == Goal::Kind::Repair, proposal.in_sync,
                         proposal.change.summary};
  if (const auto& refusal = proposal.refusal)
    option.refusal = {std::string(name_of(refusal->reason())), refusal->what()};
  return option;
}

api::RestartCheck to_restart_check(const kubelet::Findings& findings) {
  api::RestartCheck check{findings.empty()};
  for (const kubelet::Finding& each : findings) {
    check.findings.push_back({std::string(name_of(each.reason)), each.message, each.pods});
  }
  return check;
}

kubelet::PreflightFacts NodeReader::read_facts(const kubelet::Journal& journal, kubelet::ClusterView view,
                                               bool is_final) {
  auto state = kubelet::read_kubelet_state(root_, hints_, journal.own_writes(), is_final ? std::nullopt : kubelet_);
  kubelet_ = state.installation.process;
  kubelet::PreflightFacts facts = kubelet::read_facts(std::move(state), std::move(view), loaded_);
  const kubelet::StartInputs inputs = mounted_inputs(facts);
  mounted_digest_ = inputs.digest();
  if (facts.loaded && mounted_digest_ == reported_digest_) {
    for (const auto& [path, file] : inputs.files) facts.loaded->digests[path] = file.digest;
  }
  kubelet::ask_about_unit(facts, systemd_);
  keep_loaded(facts, is_final);
  return facts;
}

// Installing the agent leaves no file on a node, so until Tare has a folder there, the record is stored only once the
// files' times no longer show what the kubelet has loaded.
void NodeReader::keep_loaded(const kubelet::PreflightFacts& facts, bool is_final) {
  const auto& files = facts.inputs.files;
  const bool is_needed = std::any_of(files.begin(), files.end(), [&](const auto& each) {
    return each.second.is_newer && loaded_ && loaded_->digests.contains(each.first) &&
           !loaded_->digests.at(each.first).empty();
  });
  loaded_ = facts.loaded;
  if (!may_write_ || !loaded_ || !(is_final || is_needed || root_.is_folder(kubelet::kStateFolder))) return;
  try {
    kubelet::save_loaded_record(root_, *loaded_);
  } catch (const std::system_error& error) {
    telemetry::log(telemetry::Level::Debug, error.what());
  }
}

std::optional<api::RestartCheck> NodeReader::check_restart(const kubelet::PreflightFacts& facts) {
  if (!facts.view.node || !facts.view.pods) return std::nullopt;
  kubelet::Preflight preflight = kubelet::run_preflight(facts, kubelet::plain_restart(facts.state));
  if (!facts.state.installation.process) preflight.findings.push_back(no_kubelet());
  if (facts.loaded && preflight.pending.items.empty()) reported_digest_ = mounted_digest_;
  return to_restart_check(preflight.findings);
}

Reading NodeReader::read(const Assignment& assignment, const kubelet::Journal& journal,
                         const kubelet::PreflightFacts& facts) {
  const kubelet::KubeletState& state = facts.state;
  const auto consider = [&](const Goal& goal) {
    kubelet::ChangeOptions options = assignment.change_options();
    options.force = !facts.view.pods;  // Blocked for want of a pod list would only be wrong a moment later
    Candidate candidate{goal, kubelet::propose(facts, journal.committed, goal, options, systemd_)};
    if (!state.installation.process) candidate.proposal.refusal = kubelet::Refusal({no_kubelet()});
    return candidate;
  };
  const auto& applied = journal.committed.applied;
  Reading reading{reservation::account(state.machine, state.running.values),
                  consider(assigned_goal(assignment.spec, applied))};
  if (reading.assigned.goal.kind == Goal::Kind::Repair) {
    reading.own = reading.assigned;
  } else if (applied && applied->by == kubelet::Actor::Agent && !applied->policy.is_null()) {
    reading.own = consider(goal_for(Goal::Kind::Repair, *applied));
  }
  reading.has_startup_taint = facts.view.node && facts.view.node->has_taint(rollout::kStartupTaint);
  return reading;
}

}  // namespace tare::agent
