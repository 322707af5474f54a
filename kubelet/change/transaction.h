#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "kubelet/change/guard.h"
#include "posix/descriptor.h"

namespace tare::kubelet {

struct Outcome {
  enum class Kind {
    Applied,
    RolledBack,
    Failed,  ///< it never took effect, or the node is not known to be well
  };

  Kind kind = Kind::Applied;
  std::string message;
};

/// What a change needs of the world, besides files.
struct Surroundings {
  posix::Root root;
  Systemd& systemd;
  std::function<Observation()> observe;
  std::function<void(std::string_view)> report;  ///< is told each step
  Verifier::Limits limits;
  std::stop_token stop;  ///< ends a wait by throwing Interrupted, and leaves the change to the next process
};

class Interrupted : public std::exception {};

/// The sole right to change this node, and its journal. The command and the agent both go through here.
class Transaction {
 public:
  /// Absent while another process has the right. Throws Refusal if the journal's folder is read-only.
  [[nodiscard]] static std::optional<Transaction> begin(Surroundings surroundings);

  [[nodiscard]] const Journal& journal() const { return journal_; }
  [[nodiscard]] Marker marker() const { return guard_.marker(); }

  /// Finishes the change that an earlier process left, if it left one. Without `may_restart`, a change that
  /// awaits its restart is undone; without `may_complete`, any that is not confirmed.
  std::optional<Outcome> recover(bool may_restart, bool may_complete = true);

  /// Records, arms, writes, restarts, verifies, and confirms or rolls back.
  Outcome run(Change change);

  /// Changes the journal and no other file.
  void amend(const std::function<void(Journal&)>& edit);

  /// Takes the guard off a node that Tare no longer owns anything on.
  void remove_idle_guard();

 private:
  Transaction(Surroundings surroundings, posix::Descriptor lock);

  struct Run;
  Outcome drive(Run& run, Step step);
  void perform(Run& run, Step step);
  void verify(Run& run, bool is_new);
  void close(Run& run, bool confirmed);

  Surroundings world_;
  posix::Descriptor lock_;
  Guard guard_;
  Journal journal_;
};

}  // namespace tare::kubelet
