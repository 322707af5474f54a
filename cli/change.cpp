#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <thread>

#include "cli/commands.h"
#include "cli/diff.h"
#include "cli/inputs.h"
#include "cli/systemctl.h"
#include "cli/terminal.h"
#include "kubelet/change/node_client.h"

namespace tare::cli {
namespace {

using kubelet::Goal;
using kubelet::Outcome;

/// From the journal, once any earlier change is finished; absent if there is nothing to do.
using ChooseGoal = std::function<std::optional<Goal>(const kubelet::Committed&)>;

kubelet::Verifier::Limits read_limits(const Options& options) {
  const auto duration = [](const char* flag, const Json& text) {
    return document::Field(text, flag).parse(k8s::parse_duration);
  };
  return kubelet::checked({duration("--timeout", options.timeout), duration("--settle", options.settle)});
}

enum class Purpose { Apply, Hook, Rollback };

class NodeChange {
 public:
  NodeChange(const Options& options, Purpose purpose)
      : options_(options),
        purpose_(purpose),
        root_(options.host_root),
        systemd_(root_),
        limits_(read_limits(options)) {}

  Exit run(const ChooseGoal& choose) {
    try {
      return reach(choose);
    } catch (const kubelet::Refusal& refusal) {
      for (const kubelet::Finding& each : refusal.findings()) {
        tell("refused", each.message + (concerns_pods(each.reason) ? ", or pass --force" : ""));
      }
      return Exit::Refused;
    }
  }

 private:
  Exit reach(const ChooseGoal& choose) {
    // A first look takes no lock and writes nothing, so a refusal, or a node in sync, is left just as it was.
    const kubelet::Journal journal = options_.dry_run ? read_journal_or_warn(root_) : kubelet::load_journal(root_);
    if (options_.dry_run && journal.pending)
      tell("warning", "an earlier change is unfinished, and would be finished first");
    if (options_.dry_run || !journal.pending) {
      const auto proposal = propose(journal, choose);
      if (!proposal) return Exit::Done;
      if (proposal->in_sync && (options_.dry_run || !has_news(journal, *proposal))) return report_in_sync();
      if (options_.dry_run) return show(*proposal);
    }

    auto transaction = begin();
    if (!transaction || must_leave_to_guard(*transaction)) return step_aside();
    const kubelet::Request finish_earlier{
        .limits = limits_, .may_restart = !options_.no_restart, .may_complete = purpose_ != Purpose::Rollback};
    if (const auto earlier = transaction->run(finish_earlier).outcome) {
      if (earlier->kind == Outcome::Kind::RollbackFailed)
        tell("earlier change", "rollback failed: " + earlier->message);
      const bool is_undone = earlier->kind == Outcome::Kind::RolledBack || earlier->kind == Outcome::Kind::NotApplied;
      if (is_undone) tell("earlier change", "undone: " + earlier->message);
      for (const std::string& note : earlier->notes) tell("warning", note);
      if (transaction->journal().pending || earlier->kind == Outcome::Kind::RollbackFailed) return Exit::Failed;
      if (is_undone && purpose_ == Purpose::Rollback && !options_.original) {
        transaction->amend([](kubelet::Journal& edited) { edited.committed.held = true; });
        return report("Applied", "undid the unfinished change");
      }
    }
    const auto proposal = propose(transaction->journal(), choose);
    if (!proposal) return Exit::Done;
    if (!proposal->in_sync) return change(*transaction, *proposal, choose);
    if (has_news(transaction->journal(), *proposal)) {
      transaction->amend([&](kubelet::Journal& edited) {
        edited.committed = proposal->change.result;
        if (loaded_ || (edited.failure && !edited.failure->rollback_failed)) edited.failure.reset();
      });
      transaction->remove_idle_guard(proposal->change.spares_reload);
    }
    return report_in_sync();
  }

  std::optional<kubelet::Transaction> begin() {
    if (!access_) access_.emplace(options_, find_kubelet(options_, root_));
    node_.emplace(root_, access_->client.get(), access_->node);
    const kubelet::CordonNote note{access_->node,
                                   options_.kubeconfig.empty() ? "" : std::filesystem::absolute(options_.kubeconfig),
                                   options_.context};
    const kubelet::Dependencies world{.root = root_,
                                      .systemd = systemd_,
                                      .node = *node_,
                                      .report = [](std::string_view step) { tell("step", step); },
                                      .cordon_note = note,
                                      .program = "/proc/self/exe"};
    // The guard takes the lock for a moment, every few seconds, while a dead Tare's cordon or taint is there.
    for (int tries = kubelet::Guard(root_, systemd_).has_cordon_note() ? 8 : 0; tries > 0; --tries) {
      if (auto transaction = kubelet::Transaction::begin(world)) return transaction;
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return kubelet::Transaction::begin(world);
  }

  std::optional<kubelet::Proposal> propose(const kubelet::Journal& journal, const ChooseGoal& choose,
                                           bool is_second_check = false) {
    const auto goal = choose(journal.committed);
    if (!goal) return std::nullopt;
    const kubelet::KubeletState state = read_node_kubelet(options_, root_, journal);
    kind_ = goal->kind;
    if (!access_) {
      access_.emplace(options_, state);
      say_which_machine(state.installation);
    }
    kubelet::ChangeOptions change_options{.restart = !options_.no_restart,
                                          .force = options_.force,
                                          .accept_pending_edits = options_.accept_pending_edits,
                                          .is_second_check = is_second_check};
    const kubelet::EditPlan edit = kubelet::plan_edit(state, *goal, systemd_);
    const auto decide_with = [&](kubelet::ClusterView view) {
      kubelet::PreflightFacts facts = kubelet::read_facts(state, std::move(view));
      if (change_options.restart && facts.view.node) change_options.block = choose_block();
      if (change_options.restart) kubelet::ask_about_unit(facts, systemd_);
      loaded_ = facts.loaded;
      return kubelet::decide(facts, edit, journal.committed, *goal, change_options, k8s::now());
    };
    // At boot the API server may be a pod of this very kubelet, so it is asked only if the answer matters.
    auto proposal = decide_with({});
    const bool needs_pods = proposal.refusal && proposal.refusal->reason() == kubelet::Reason::PodsUnknown;
    if (needs_pods || (state.installation.process && !proposal.in_sync)) proposal = decide_with(access_->view());
    if (!proposal.refusal) return proposal;
    if (proposal.refusal->reason() == kubelet::Reason::LeavesNothing)
      throw std::invalid_argument(proposal.refusal->what());
    throw kubelet::Refusal(*proposal.refusal);
  }

  // Whoever knows `kubectl apply` may expect a whole cluster to change.
  void say_which_machine(const kubelet::Installation& installation) const {
    if (purpose_ == Purpose::Hook) return;
    if (installation.found()) {
      tell("this machine", access_.value().node);
    } else {
      tell("note", "this command changes only this machine; a cluster's nodes take a ReservationPolicy, from kubectl");
    }
  }

  kubelet::SchedulingBlock choose_block() {
    if (!may_taint_) {
      const NodeAccess& access = access_.value();
      may_taint_ = kubelet::NodeClient(root_, access.client.get(), access.node).may_taint();
    }
    if (*may_taint_) return kubelet::SchedulingBlock::Taint;
    return options_.no_cordon ? kubelet::SchedulingBlock::None : kubelet::SchedulingBlock::Cordon;
  }

  // Only a later look at the same kubelet needs it, so it is not worth failing for.
  void save_loaded(const kubelet::Journal& journal, bool reads_again) {
    try {
      if (reads_again) {
        kubelet::PreflightFacts facts = kubelet::read_facts(read_node_kubelet(options_, root_, journal), {});
        kubelet::ask_about_unit(facts, systemd_);
        loaded_ = facts.loaded;
      }
      if (loaded_) kubelet::save_loaded_record(root_, *loaded_);
    } catch (const std::exception& error) {
      tell("note", fmt::format("could not note what the kubelet has loaded: {}", error.what()));
    }
  }

  // The files are right, but the journal must still learn that a hold has ended or begun, or whose values they now are.
  [[nodiscard]] bool has_news(const kubelet::Journal& journal, const kubelet::Proposal& proposal) const {
    const kubelet::Committed& now = journal.committed;
    const kubelet::Committed& next = proposal.change.result;
    const bool is_another_policy =
        now.applied && next.applied &&
        (now.applied->revision != next.applied->revision || now.applied->max_pods != next.applied->max_pods);
    return kind_ != Goal::Kind::Repair &&
           (now.held != next.held || journal.failure || now.owned != next.owned || is_another_policy);
  }

  // Without a restart, ending an unverified change would only disarm its guard.
  [[nodiscard]] bool must_leave_to_guard(const kubelet::Transaction& transaction) const {
    const auto& pending = transaction.journal().pending;
    return options_.no_restart && pending && !pending->unit.empty() && transaction.marker() == kubelet::Marker::Armed &&
           (purpose_ == Purpose::Hook || kubelet::find_kubelet_process(root_));
  }

  [[nodiscard]] Exit step_aside() const {
    const bool is_hook = purpose_ == Purpose::Hook;
    tell(is_hook ? "note" : "refused", "another change of this node is in progress; nothing was changed");
    return is_hook ? Exit::Done : Exit::Refused;
  }

  [[nodiscard]] Exit report(std::string_view result, const std::string& text) const {
    options_.output == "json" ? print_json({{"result", result}, {"message", text}}) : print(text + "\n");
    return Exit::Done;
  }

  [[nodiscard]] Exit report_in_sync() const {
    if (!options_.dry_run) return report("InSync", "in sync; nothing to do");
    tell("note", "in sync; nothing would change");
    return Exit::Done;
  }

  static void tell_warnings(const kubelet::Proposal& proposal) {
    for (const std::string& warning : proposal.warnings) tell("warning", warning);
    for (const std::string& warning : proposal.cordon_warnings) {
      tell("warning", warning + "; to avoid the cordon, pass a --kubeconfig that may taint the Node, or --no-cordon");
    }
  }

  static Exit show(const kubelet::Proposal& proposal) {
    for (const kubelet::FileChange& file : proposal.change.files) print(unified_diff(file));
    tell_warnings(proposal);
    if (proposal.change.unit.empty()) return Exit::Done;
    std::string_view first;
    if (proposal.change.block == kubelet::SchedulingBlock::Taint) first = "taint the node and ";
    if (proposal.change.block == kubelet::SchedulingBlock::Cordon) first = "cordon the node and ";
    tell("note", fmt::format("this would {}restart {}", first, proposal.change.unit));
    return Exit::Done;
  }

  [[nodiscard]] Exit report_failure(const Outcome& outcome) const {
    if (outcome.refusal) throw kubelet::Refusal(*outcome.refusal);
    const bool rolled_back = outcome.kind == Outcome::Kind::RolledBack;
    const bool is_stranded = outcome.kind == Outcome::Kind::RollbackFailed;
    const char* label = "error";
    if (rolled_back) label = "rolled back";
    if (is_stranded) label = "ROLLBACK FAILED";
    tell(label, outcome.message);
    if (is_stranded) tell("note", "this node needs a person: see `journalctl -u kubelet` and `tare check`");
    if (options_.output == "json" && (rolled_back || is_stranded)) {
      print_json({{"result", rolled_back ? "RolledBack" : "RollbackFailed"}, {"message", outcome.message}});
    }
    return rolled_back ? Exit::RolledBack : Exit::Failed;
  }

  Exit change(kubelet::Transaction& transaction, const kubelet::Proposal& proposal, const ChooseGoal& choose) {
    static_cast<void>(std::signal(SIGHUP, SIG_IGN));  // a dropped SSH connection must not end it
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    tell_warnings(proposal);
    tell("change", proposal.change.summary);
    save_loaded(transaction.journal(), false);
    const auto check_again = [&](const kubelet::ChangeProgress&) {
      return kubelet::ActionResult{.plan = propose(transaction.journal(), choose, true).value().change};
    };
    const Outcome outcome =
        transaction.run({.change = proposal.change, .limits = limits_}, check_again).outcome.value();
    if (!proposal.change.unit.empty()) save_loaded(transaction.journal(), true);
    for (const std::string& note : outcome.notes) tell("warning", note);
    if (outcome.kind != Outcome::Kind::Applied) return report_failure(outcome);
    for (const kubelet::CgroupLimit& limit : proposal.change.limits_on_confirm) {
      if (outcome.notes.empty()) tell("note", fmt::format("set {} back to {}", limit.file, limit.value));
    }
    std::vector<std::string> paths;
    for (const kubelet::FileChange& file : proposal.change.files) paths.push_back(file.path);
    const std::string wrote = paths.empty() ? "no file changed" : fmt::format("changed {}", fmt::join(paths, ", "));
    return report("Applied", wrote + (proposal.change.unit.empty() ? "; the kubelet reads the values at its next start"
                                                                   : "; the kubelet was restarted and verified"));
  }

  const Options& options_;
  Purpose purpose_;
  posix::Root root_;
  Systemctl systemd_;
  kubelet::Verifier::Limits limits_;
  std::optional<NodeAccess> access_;
  Goal::Kind kind_ = Goal::Kind::Apply;
  std::optional<kubelet::NodeClient> node_;
  std::optional<kubelet::Loaded> loaded_;
  std::optional<bool> may_taint_;
};

bool runs_before_the_kubelet(const posix::Root& root) {
  return root.is_own() && host::own_service(root) == "kubelet.service" && !kubelet::find_kubelet_process(root);
}

}  // namespace

Exit run_apply(const Options& options) {
  const bool is_hook = options.hook || (options.no_restart && runs_before_the_kubelet(posix::Root(options.host_root)));
  std::optional<Goal> chosen;  // read once: the policy may come from standard input
  if (!is_hook) chosen = chosen_goal(options, kubelet::Actor::Command);
  return NodeChange(options, is_hook ? Purpose::Hook : Purpose::Apply).run([&](const kubelet::Committed& committed) {
    // The hook's own policy holds only until someone else has changed the node, or rolled it back.
    if (is_hook && committed.applied && (committed.held || committed.applied->by != kubelet::Actor::Hook)) {
      return repair_goal(*committed.applied);
    }
    if (!chosen) chosen = chosen_goal(options, kubelet::Actor::Hook);
    const bool is_again = is_hook && committed.applied && committed.applied->revision == chosen->record.revision;
    chosen->kind = is_again ? Goal::Kind::Repair : Goal::Kind::Apply;
    return *chosen;
  });
}

Exit run_rollback(const Options& options) {
  return NodeChange(options, Purpose::Rollback).run([&](const kubelet::Committed& committed) -> std::optional<Goal> {
    if (options.original && committed.applied) return kubelet::original_goal(kubelet::Actor::Command);
    if (!options.original && committed.previous) return kubelet::rollback_goal(*committed.previous);
    tell("note", committed.owned.empty() ? "Tare has no change on this node; nothing to do"
                                         : "the last change is undone already; --original undoes all of them");
    return std::nullopt;
  });
}

}  // namespace tare::cli
