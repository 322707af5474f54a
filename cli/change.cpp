#include <fmt/format.h>

#include <csignal>
#include <functional>

#include "cli/commands.h"
#include "cli/diff.h"
#include "cli/inputs.h"
#include "cli/systemctl.h"
#include "cli/terminal.h"
#include "kubelet/change/transaction.h"

namespace tare::cli {
namespace {

using kubelet::Goal;
using kubelet::Outcome;

/// From the journal, once any earlier change is finished; absent if there is nothing to do.
using ChooseGoal = std::function<std::optional<Goal>(const kubelet::Standing&)>;

kubelet::Verifier::Limits read_limits(const Options& options) {
  const auto duration = [](const char* flag, const Json& text) {
    return document::Field(text, flag).parse(k8s::parse_duration);
  };
  const kubelet::Verifier::Limits limits{duration("--timeout", options.timeout), duration("--settle", options.settle)};
  if (limits.timeout <= limits.settle) throw std::invalid_argument("--timeout must be longer than --settle");
  return limits;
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
    // A first look takes no lock and writes nothing, so a refusal, or a node in sync, is left just as it was.
    const kubelet::Journal journal = kubelet::load_journal(root_);
    if (options_.dry_run && journal.pending)
      tell("warning", "an earlier change is unfinished, and would be finished first");
    if (options_.dry_run || !journal.pending) {
      const auto proposal = propose(journal, choose);
      if (!proposal) return Exit::Done;
      if (proposal->in_sync && (options_.dry_run || !has_news(journal, *proposal))) return report_in_sync();
      if (options_.dry_run) return show(*proposal);
    }

    auto transaction = kubelet::Transaction::begin(
        {root_, systemd_, [this] { return observe(); }, [](std::string_view step) { tell("step", step); }, limits_});
    if (!transaction || must_leave_to_guard(*transaction)) return step_aside();
    if (transaction->journal().pending) {
      access_.emplace(options_, read_node_kubelet(options_, root_, {}));
      const auto earlier = transaction->recover(!options_.no_restart, purpose_ != Purpose::Rollback);
      const bool is_undone = earlier && earlier->kind != Outcome::Kind::Applied;
      if (is_undone) tell("earlier change", "undone: " + earlier->message);
      if (transaction->journal().pending) return Exit::Failed;
      if (is_undone && purpose_ == Purpose::Rollback && !options_.original) {
        transaction->amend([](kubelet::Journal& edited) { edited.standing.held = true; });
        return earlier->kind == Outcome::Kind::Failed ? Exit::Failed : report("Applied", "undid the unfinished change");
      }
    }
    const auto proposal = propose(transaction->journal(), choose);
    if (!proposal) return Exit::Done;
    if (!proposal->in_sync) return change(*transaction, *proposal);
    if (has_news(transaction->journal(), *proposal)) {
      transaction->amend([&](kubelet::Journal& edited) {
        edited.standing = proposal->change.result;
        edited.failure.reset();
      });
      transaction->remove_idle_guard();
    }
    return report_in_sync();
  }

 private:
  std::optional<kubelet::Proposal> propose(const kubelet::Journal& journal, const ChooseGoal& choose) {
    const kubelet::Standing& standing = journal.standing;
    const auto goal = choose(standing);
    if (!goal) return std::nullopt;
    const kubelet::KubeletState state = read_node_kubelet(options_, root_, journal);
    kind_ = goal->kind;
    is_running_ = state.installation.process.has_value();
    access_.emplace(options_, state);
    const kubelet::Manner manner{!options_.no_restart, options_.force};
    // At boot the API server may be a pod of this very kubelet, so it is asked only if the answer matters.
    auto proposal = kubelet::propose(state, standing, *goal, manner, {}, systemd_);
    const bool needs_pods = proposal.refusal && proposal.refusal->reason() == "PodsUnknown";
    if (needs_pods || (is_running_ && !proposal.in_sync)) {
      proposal = kubelet::propose(state, standing, *goal, manner, access_->view(), systemd_);
    }
    if (!proposal.refusal) return proposal;
    const kubelet::Refusal& refusal = *proposal.refusal;
    if (refusal.reason() == "LeavesNothing") throw std::invalid_argument(refusal.what());
    if (!refusal.reason().starts_with("Pods")) throw kubelet::Refusal(refusal);
    throw kubelet::Refusal("PodsWouldNotFit", fmt::format("{} or pass --force", refusal.what()));
  }

  // The files are right, but the journal must still learn that a hold has ended or begun, or whose values they now are.
  [[nodiscard]] bool has_news(const kubelet::Journal& journal, const kubelet::Proposal& proposal) const {
    const kubelet::Standing& now = journal.standing;
    const kubelet::Standing& next = proposal.change.result;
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

  [[nodiscard]] kubelet::Observation observe() const {
    return access_ ? kubelet::observe(root_, access_->client.get(), access_->node) : kubelet::Observation();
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

  static Exit show(const kubelet::Proposal& proposal) {
    for (const kubelet::FileChange& file : proposal.change.files) print(unified_diff(file));
    for (const std::string& warning : proposal.warnings) tell("warning", warning);
    if (!proposal.change.unit.empty()) tell("note", "this would restart " + proposal.change.unit);
    return Exit::Done;
  }

  Exit change(kubelet::Transaction& transaction, const kubelet::Proposal& proposal) {
    static_cast<void>(std::signal(SIGHUP, SIG_IGN));  // a dropped SSH connection must not end it
    for (const std::string& warning : proposal.warnings) tell("warning", warning);
    tell("change", proposal.change.summary);
    const Outcome outcome = transaction.run(proposal.change);
    if (outcome.kind != Outcome::Kind::Applied) {
      const bool rolled_back = outcome.kind == Outcome::Kind::RolledBack;
      tell(rolled_back ? "rolled back" : "error", outcome.message);
      return rolled_back ? Exit::RolledBack : Exit::Failed;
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
  bool is_running_ = false;
};

bool runs_before_the_kubelet(const posix::Root& root) {
  return root.is_own() && host::own_service(root) == "kubelet.service" && !kubelet::find_kubelet_process(root);
}

}  // namespace

Exit run_apply(const Options& options) {
  const bool is_hook = options.hook || (options.no_restart && runs_before_the_kubelet(posix::Root(options.host_root)));
  std::optional<Goal> chosen;  // read once: the policy may come from standard input
  if (!is_hook) chosen = chosen_goal(options, kubelet::Actor::Command);
  return NodeChange(options, is_hook ? Purpose::Hook : Purpose::Apply).run([&](const kubelet::Standing& standing) {
    // The hook's own policy holds only until someone else has changed the node, or rolled it back.
    if (is_hook && standing.applied && (standing.held || standing.applied->by != kubelet::Actor::Hook)) {
      return standing_goal(*standing.applied);
    }
    if (!chosen) chosen = chosen_goal(options, kubelet::Actor::Hook);
    const bool is_again = is_hook && standing.applied && standing.applied->revision == chosen->record.revision;
    chosen->kind = is_again ? Goal::Kind::Repair : Goal::Kind::Apply;
    return *chosen;
  });
}

Exit run_rollback(const Options& options) {
  return NodeChange(options, Purpose::Rollback).run([&](const kubelet::Standing& standing) -> std::optional<Goal> {
    if (options.original && standing.applied) return kubelet::original_goal(kubelet::Actor::Command);
    if (!options.original && standing.previous) return kubelet::rollback_goal(*standing.previous);
    tell("note", standing.owned.empty() ? "Tare has no change on this node; nothing to do"
                                        : "the last change is undone already; --original undoes all of them");
    return std::nullopt;
  });
}

}  // namespace tare::cli
