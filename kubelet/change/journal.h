#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "k8s/objects/time.h"
#include "kubelet/change/file_change.h"
#include "kubelet/change/verify.h"

namespace tare::kubelet {

inline constexpr std::string_view kStateFolder = "/var/lib/tare";
inline constexpr std::int64_t kJournalFormat = 1;

enum class Actor { Command, Hook, Agent };

/// A policy as it was put on the node. With no settings, it is the node as it was before Tare.
struct Applied {
  Actor by = Actor::Command;
  std::string name;
  std::string revision;
  Json policy;  ///< its resolved values, from which the hook and the agent can compute it again
  reservation::Settings settings;
  std::optional<std::int64_t> max_pods;  ///< given instead of the node's own
};

/// Everything that a confirmed change leaves behind.
struct Standing {
  std::vector<FileChange> owned;  ///< from each file as Tare found it to that file as Tare last wrote it
  std::optional<Applied> applied;
  std::optional<Applied> previous;  ///< what a rollback returns to
  bool held = false;                ///< rolled back by a person; the agent and the hook must not undo that
  std::vector<Time> repairs;        ///< when the agent last put `applied` back after something undid it
};

/// A change that is not yet confirmed or undone.
struct Change {
  std::vector<FileChange> files;
  Standing result;
  std::string unit;  ///< to restart; empty if the change ends after the write
  Expectation expect_new;
  Expectation expect_old;
  std::string summary;
  std::string grant;                       ///< the leave that the agent acts on, if it is the agent's change
  std::optional<host::ProcessId> kubelet;  ///< that was running when it was planned
};

/// Confirmed writes that a running kubelet has not loaded, and how things stood before them.
struct Unloaded {
  host::ProcessId kubelet;
  std::vector<FileChange> files;
  Expectation expected;
  Standing standing;
};

struct Failure {
  std::string revision;
  std::string message;
};

/// /var/lib/tare/journal.json
struct Journal {
  Standing standing;
  std::optional<Change> pending;
  std::optional<Failure> failure;  ///< of the agent's last change, until it is approved again
  std::string grant;               ///< the last leave that was used up
  std::string approval;            ///< the last approval that the agent has taken note of
  std::optional<Unloaded> unloaded;
};

[[nodiscard]] Json to_json(const Journal& journal);
/// Throws std::runtime_error if it is damaged or of a later format.
[[nodiscard]] Journal journal_from_json(const Json& stored);

/// Empty if there is none.
[[nodiscard]] Journal load_journal(const posix::Root& root);
/// The caller holds the lock.
void save_journal(const posix::Root& root, const Journal& journal);

}  // namespace tare::kubelet
