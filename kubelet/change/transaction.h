#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "kubelet/change/guard.h"
#include "kubelet/change/outcome.h"
#include "posix/descriptor.h"

namespace tare::kubelet {

/// The node's kubelet and its Node, as a change sees and acts on them. Calls throw std::runtime_error.
class LiveNode {
 public:
  LiveNode() = default;
  LiveNode(const LiveNode&) = delete;
  LiveNode& operator=(const LiveNode&) = delete;
  virtual ~LiveNode() = default;

  [[nodiscard]] virtual Observation observe() = 0;
  /// Leaves a Node that someone else has cordoned as it is. Throws Refusal.
  virtual void cordon() = 0;
  /// Lifts only a cordon that is still Tare's own.
  virtual void uncordon() = 0;
};

/// What a change needs of the world, besides files.
struct Surroundings {
  posix::Root root;
  Systemd& systemd;
  LiveNode& node;
  std::function<void(std::string_view)> report;  ///< is told each step
  Verifier::Limits limits;
  std::stop_token stop;  ///< ends a wait by throwing Interrupted, and leaves the change to the next process
  CordonNote cordon_note;
  std::string program;  ///< the `tare` command, for the guard to copy
};

class Interrupted : public std::exception {};

/// The sole right to change a node. Empty while another process has it. Throws Refusal if the node is read-only.
[[nodiscard]] posix::Descriptor lock_node(const posix::Root& root);

/// The lock, and the journal. The command and the agent both go through here.
class Transaction {
 public:
  /// Absent while another process has the lock.
  [[nodiscard]] static std::optional<Transaction> begin(Surroundings surroundings);

  [[nodiscard]] const Journal& journal() const { return journal_; }
  [[nodiscard]] Marker marker() const { return guard_.marker(); }

  /// Finishes the change that an earlier process left, if it left one. Without `may_restart`, a change that
  /// awaits its restart is undone; without `may_complete`, any that is not confirmed.
  std::optional<Outcome> recover(bool may_restart, bool may_complete = true);

  /// Makes the change, and confirms it or rolls it back. One that cordons is planned again under the cordon by
  /// `recheck`, which may throw Refusal.
  Outcome run(Change change, const std::function<Change()>& recheck = {});

  /// Changes the journal and no other file.
  void amend(const std::function<void(Journal&)>& edit);

  /// Lifts the cordon that an earlier process left, if no change is pending. Throws std::runtime_error.
  void lift_leftover_cordon();

  /// Takes the guard off a node that Tare no longer owns anything on.
  void remove_idle_guard(bool spares_reload);

 private:
  Transaction(Surroundings surroundings, posix::Descriptor lock);

  struct Run;
  Outcome drive(Run& run, Step step);
  void perform(Run& run, Step step);
  void undo(Run& run);
  void verify(Run& run, Verifier::Direction direction);
  void close(Run& run, bool confirmed);
  void tidy_up(const Run& run);
  [[nodiscard]] Verifier verifier_for(const Run& run, Verifier::Direction direction) const;

  Surroundings world_;
  posix::Descriptor lock_;
  Guard guard_;
  Journal journal_;
};

}  // namespace tare::kubelet
