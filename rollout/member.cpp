#include "rollout/member.h"

namespace tare::rollout {
namespace {

bool may_take(const k8s::Node& node, const Report& report, Mode mode, const Revision& revision) {
  if (mode != Mode::NewNodes) return true;
  // A node that joined in the same second may be the older of the two.
  return report.approved == revision.id || (revision.since != Time() && node.created > revision.since);
}

}  // namespace

Member classify(const k8s::Node& node, const Report& report, Mode mode, const Revision& revision, Time now) {
  const bool is_relevant = report.node_uid == node.uid && report.observed == revision.id;
  const bool is_changing = report.node_uid == node.uid && report.state == State::Applying;
  const bool is_new = node.has_taint(kStartupTaint);
  Member member{.state = is_relevant && now - report.at <= kReportLifetime ? report.state : State::Unknown,
                .unavailable = (!node.ready || is_changing) && !is_new,
                .failed = is_relevant && report.state == State::Failed,
                .succeeded = is_relevant && report.state == State::InSync && report.applied == revision.id};

  const bool differs = member.state == State::Pending || member.state == State::Drifted;
  if (!differs || mode == Mode::Observe || !node.ready || node.held || node.deleting) return member;
  const bool takes_this = may_take(node, report, mode, revision);
  if (takes_this || member.state == State::Drifted) {
    member.candidate = {node.name, node.uid, takes_this ? revision.id : report.applied, report.attempt + 1,
                        is_new && takes_this};
  }
  return member;
}

bool has_ended(const Grant& grant, const k8s::Node* node, const Report& report) {
  return node == nullptr || node->uid != grant.node_uid ||
         (report.node_uid == grant.node_uid && report.attempt >= grant.attempt);
}

bool may_lift_taint(const k8s::Node& node, const Member* member, Mode mode, Seconds deadline, Time now) {
  if (member == nullptr || mode == Mode::Observe || now - node.created >= deadline) return true;
  if (member->state == State::Unknown || member->state == State::Applying) return false;
  const bool differs = member->state == State::Pending || member->state == State::Drifted;
  return !differs || (node.ready && !member->candidate);
}

}  // namespace tare::rollout
