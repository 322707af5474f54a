#include <random>

#include "rollout/choice.h"
#include "rollout/fleet.h"
#include "support.h"

namespace tare::test {
namespace {

using rollout::Mode;
using rollout::State;

TEST(Choice, GoesToTheHighestPriorityAndReportsATie) {
  const k8s::Selector gpu = k8s::selector_of({{"gpu", "yes"}});
  std::map<std::string, rollout::Claim> claims{{"all", {{}, -1}}, {"gpu", {gpu, 0}}};
  EXPECT_THAT(rollout::choose(claims, {}), ElementsAre("all"));
  EXPECT_THAT(rollout::choose(claims, k8s::LabelSet(Labels{{"a", ""}, {"gpu", "yes"}})), ElementsAre("gpu"));
  claims["twin"] = {gpu, 0};
  EXPECT_THAT(rollout::choose(claims, k8s::LabelSet(Labels{{"gpu", "yes"}})), ElementsAre("gpu", "twin"));
}

TEST(Rollout, TakesNodesThatJoinedWhileItOnlyWatchedForExistingOnes) {
  const auto at = [](int second) { return Time(Seconds(second)); };
  const auto watching = rollout::adopt({}, "a", Mode::Observe, at(10));
  const auto acting = rollout::adopt(watching, "a", Mode::NewNodes, at(30));
  const rollout::Report pending{"", State::Pending, "a", "", 0, at(40)};
  const auto wishes = [&](int joined) {
    return rollout::classify({.created = at(joined), .ready = true}, pending, Mode::NewNodes, acting.revision, at(40))
        .candidate.has_value();
  };
  EXPECT_FALSE(wishes(20));
  EXPECT_FALSE(wishes(30));
  EXPECT_TRUE(wishes(31));
}

TEST(Rollout, CountsAnOldReportAsUnknownButStaysHaltedByIt) {
  const rollout::Report failed{"", State::Failed, "a"};
  const auto member = rollout::classify({}, failed, Mode::AllNodes, {"a"}, Time(std::chrono::minutes(12)));
  EXPECT_EQ(member.state, State::Unknown);
  EXPECT_TRUE(member.failed);
}

// A cluster whose nodes, agents and people do things at random. It checks each grant against what really happened,
// not against the rollout's own books.
class Simulation {
 public:
  explicit Simulation(unsigned seed) : random_(seed) {
    strategy_ = {chance(2) ? Mode::NewNodes : Mode::AllNodes, pick(3) + 1, false, Seconds(pick(3) * 20)};
    if (chance(4)) strategy_.max_unavailable = 30, strategy_.is_percentage = true;
    for (int i = pick(8) + 2; i > 0; --i) join(false);
    edit_policy();
  }

  void run() {
    for (int i = 0; i < 120; ++i) {
      disturb();
      tick(true);
    }
    strategy_.paused = false;
    for (int i = 0; i < 400 && !is_complete(); ++i) {
      for (auto& [name, machine] : machines_) {
        machine.node.ready = true;
        machine.node.held = machine.blocked = false;
        approve(machine);
      }
      tick(false);
    }
    EXPECT_TRUE(is_complete());
  }

 private:
  struct Machine {
    k8s::Node node;
    rollout::Report report;
    std::string applied, failed, joined_under, approved;
    std::optional<rollout::Grant> changing;
    bool drifted = false, blocked = false;
    std::int64_t attempt = 0;
  };

  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  bool chance(int one_in) { return pick(one_in) == 0; }

  void join(bool tainted, const std::string& name = "") {
    const std::string uid = std::to_string(++serial_);
    Machine machine{
        .node = {.name = name.empty() ? "n" + uid : name, .uid = uid, .created = now_ += Seconds(1), .ready = true},
        .joined_under = revision_};
    if (tainted) machine.node.taints.push_back({std::string(rollout::kStartupTaint)});
    machines_[machine.node.name] = machine;
  }

  void edit_policy() {
    revision_ = "r" + std::to_string(++serial_);
    progress_ = rollout::adopt(progress_, revision_, strategy_.mode, now_ += Seconds(1));
  }

  void approve(Machine& machine) const {
    machine.approved = revision_;
    machine.failed.clear();
  }

  void disturb() {
    Machine& machine = std::next(machines_.begin(), pick(static_cast<int>(machines_.size())))->second;
    const std::string name = machine.node.name;
    const int event = pick(24);
    if (event == 0 && machines_.size() < 14) join(chance(2));
    if (event == 1) join(chance(2), name);
    if (event == 2 && machines_.size() > 2) fleet_.erase(name), machines_.erase(name);
    if (event == 3 || event == 4) machine.node.ready = event == 4 || chance(2);
    if (event == 5) machine.node.held = !machine.node.held;
    if (event == 6) machine.blocked = !machine.blocked;
    if (event == 7) machine.drifted = !machine.applied.empty();
    if (event == 8 && chance(3)) edit_policy();
    if (event == 9) strategy_.paused = chance(3);
    if (event == 10) fleet_ = {};  // the reporter restarts
    if (event > 10 && event < 15) approve(machine);
  }

  void run_agent(Machine& m, bool faults) {
    if (m.changing) {
      if (faults && chance(6)) {
        m.failed = m.changing->revision;
      } else {
        m.applied = m.changing->revision;
        m.drifted = false;
        succeeded_.insert(m.applied);
      }
      m.attempt = std::exchange(m.changing, std::nullopt)->attempt;
    }
    for (const rollout::Grant& grant : progress_.grants) {
      if (grant.node_uid != m.node.uid || grant.attempt <= m.attempt) continue;
      if (m.blocked || (grant.revision != revision_ && grant.revision != m.applied)) {
        m.attempt = grant.attempt;
      } else {
        m.changing = grant;
      }
    }
    const State state = m.changing                             ? State::Applying
                        : m.applied == revision_ && !m.drifted ? State::InSync
                        : m.failed == revision_                ? State::Failed
                        : m.blocked                            ? State::Blocked
                        : m.drifted                            ? State::Drifted
                                                               : State::Pending;
    m.report = {m.node.uid, state, revision_, m.applied, m.attempt, now_, m.approved};
  }

  void tick(bool faults) {
    now_ += Seconds(pick(15) + 1);
    for (auto& [name, m] : machines_) {
      if (!faults || chance(2)) run_agent(m, faults);
      fleet_.set(name, rollout::classify(m.node, m.report, strategy_.mode, progress_.revision, now_));
      if (rollout::may_lift_taint(m.node, fleet_.find(name), strategy_.mode, Seconds(300), now_)) m.node.taints.clear();
      EXPECT_TRUE(m.node.taints.empty() || now_ - m.node.created < Seconds(300));
      fleet_.set(name, rollout::classify(m.node, m.report, strategy_.mode, progress_.revision, now_));
    }
    const auto before = progress_.grants;
    progress_ = rollout::advance(
        progress_, strategy_, fleet_,
        [&](const rollout::Grant& grant) {
          const auto found = machines_.find(grant.node);
          const bool ended =
              found == machines_.end() || rollout::has_ended(grant, &found->second.node, found->second.report);
          if (ended && !grant.outside_budget) last_end_ = now_;
          return ended;
        },
        now_);
    for (const rollout::Grant& grant : progress_.grants) {
      if (std::find(before.begin(), before.end(), grant) == before.end()) check(grant);
    }
  }

  void check(const rollout::Grant& grant) const {
    const Machine& m = machines_.at(grant.node);
    EXPECT_FALSE(strategy_.paused || m.node.held);
    EXPECT_TRUE(grant.revision == m.report.applied || strategy_.mode == Mode::AllNodes ||
                m.approved == grant.revision || m.joined_under == grant.revision)
        << "an existing node would change unapproved";
    EXPECT_TRUE(succeeded_.contains(revision_) || progress_.grants.size() == 1) << "the first node goes alone";
    std::int64_t unavailable = 0;
    for (const auto& [name, other] : machines_) {
      EXPECT_FALSE(other.report.state == State::Failed && other.report.observed == revision_) << "a failure halts";
      const auto is_its = [&, &uid = other.node.uid](const rollout::Grant& each) {
        return each.node_uid == uid && !each.outside_budget;
      };
      const bool is_granted = std::any_of(progress_.grants.begin(), progress_.grants.end(), is_its);
      if (is_granted || (other.node.taints.empty() && (other.changing || !other.node.ready))) ++unavailable;
    }
    if (grant.outside_budget) {
      EXPECT_FALSE(m.node.taints.empty());
      return;
    }
    const auto size = static_cast<std::int64_t>(machines_.size());
    EXPECT_LE(unavailable,
              strategy_.is_percentage ? std::max<std::int64_t>(size * 30 / 100, 1) : strategy_.max_unavailable);
    EXPECT_GE(now_ - last_end_, strategy_.min_ready);
  }

  [[nodiscard]] bool is_complete() const {
    return progress_.grants.empty() && std::all_of(machines_.begin(), machines_.end(), [&](const auto& each) {
             return each.second.applied == revision_ && !each.second.drifted;
           });
  }

  std::minstd_rand random_;
  Time now_{Seconds(1'000'000)}, last_end_;
  int serial_ = 0;
  std::string revision_;
  std::set<std::string> succeeded_;
  std::map<std::string, Machine> machines_;
  rollout::Strategy strategy_;
  rollout::Progress progress_;
  rollout::Fleet fleet_;
};

TEST(Rollout, KeepsItsPromisesThroughRandomHistories) {
  for (unsigned seed = 1; seed <= 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Simulation(seed * 7919).run();
  }
}

}  // namespace
}  // namespace tare::test
