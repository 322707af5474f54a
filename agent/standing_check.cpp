#include "agent/standing_check.h"

#include <exception>

#include "posix/memory.h"

namespace tare::agent {
namespace {

// Then a whole check, for the little that neither a file's time nor the machine shows, such as a unit's glob.
constexpr int kMostConfirmations = 59;

// Any other result may turn on the time, or on what the pods use.
bool depends_only_on_setup(const NodeView& view, const kubelet::PreflightFacts& facts) {
  const bool needs_nothing =
      view.state.state == rollout::State::InSync || view.state.reason == name_of(rollout::NodeReason::ObserveOnly);
  return needs_nothing && !view.is_busy && view.restart && view.restart->safe && facts.state.edited.empty();
}

}  // namespace

bool StandingCheck::stands(const Kept& kept) {
  try {
    return kept.confirmations < kMostConfirmations && kept.stamps.are_current() &&
           kubelet::is_machine_unchanged(kept.facts);
  } catch (const std::exception&) {
    return false;  // the whole check will meet it too, and report it
  }
}

bool StandingCheck::confirm(std::int64_t assignment_version) {
  if (!kept_ || assignment_version != assignment_version_ || !stands(*kept_)) return false;
  ++kept_->confirmations;
  return true;
}

void StandingCheck::begin(std::int64_t assignment_version) {
  kept_.reset();
  paths_->clear();
  kernel_files_->close_all();
  began_ = std::chrono::system_clock::now();
  assignment_version_ = assignment_version;
}

void StandingCheck::keep(const NodeView& view, kubelet::PreflightFacts facts) {
  if (!depends_only_on_setup(view, facts)) return;
  auto stamps = posix::FileStamps::take(*paths_, began_);
  if (!stamps) return;
  facts.view = {};
  kept_ = {std::move(facts), std::move(*stamps)};
  paths_->clear();
  posix::release_memory();  // what the check needed goes back to the node
}

}  // namespace tare::agent
