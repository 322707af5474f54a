#include "kubelet/change/closing.h"
#include "simulated_node.h"
#include "support.h"

namespace tare::test {
namespace node_step {

using kubelet::Action;
using kubelet::Phase;
using Kind = kubelet::Outcome::Kind;
using Trouble = SimulatedNode::Trouble;

class NodeStep : public testing::Test {
 protected:
  NodeStep() { node_.node.ready = true; }

  std::optional<kubelet::Outcome> run(kubelet::Request request = {}) {
    node_.begin(std::move(request));
    std::optional<kubelet::Outcome> outcome;
    for (; node_.is_running_step(); now_ += Seconds(1)) outcome = node_.advance(now_);
    return outcome;
  }

  std::optional<kubelet::Outcome> change(kubelet::Request request = {}) {
    request.change = node_.plan("new", now_);
    request.grant = "uid/1";
    return run(std::move(request));
  }

  void on(Action action, const std::function<void()>& event) {
    node_.before_action = [action, event](Action each) {
      if (each == action) event();
    };
  }

  void fail(Action action) {
    node_.action_fails = [action](Action each) { return each == action; };
  }

  [[nodiscard]] std::string retry_reason() const { return node_.journal.retry.value_or(kubelet::Retry()).reason; }

  SimulatedNode node_;
  Time now_{std::chrono::days(9)};
};

TEST_F(NodeStep, GoesThroughItsPhasesUnderATaintAndNoCordon) {
  std::vector<Phase> phases;
  node_.before_action = [&](Action action) {
    if (phases.empty() || phases.back() != node_.journal.phase) phases.push_back(node_.journal.phase);
    EXPECT_TRUE(action != Action::Restart || node_.node.has_taint(k8s::kChangeTaint));
    EXPECT_FALSE(node_.node.cordoned);
  };
  EXPECT_EQ(change({.min_ready = Seconds(30), .drain_timeout = Seconds(60)}).value().kind, Kind::Applied);
  EXPECT_FALSE(node_.is_blocked());
  run();
  EXPECT_EQ(node_.journal.grant, "");
  now_ += Seconds(31);
  run();
  EXPECT_THAT(phases, ElementsAre(Phase::Draining, Phase::Changing, Phase::Watching, Phase::Idle));
  EXPECT_EQ(node_.journal.grant, "uid/1");
}

TEST_F(NodeStep, AnAgentThatReturnsLateBlamesOnlyWhatHappenedWithinTheGate) {
  for (const int seconds_after : {10, 600}) {
    for (const bool is_eviction : {true, false}) {
      node_ = {};
      node_.node.ready = true;
      change({.min_ready = Seconds(30)});
      (is_eviction ? node_.pod.value().evicted_at : node_.node.unhealthy_since) = now_ + Seconds(seconds_after);
      node_.node.memory_pressure = !is_eviction;
      now_ += std::chrono::hours(1);
      run();
      const bool is_within = seconds_after < 30;
      EXPECT_EQ(node_.journal.phase, is_within ? Phase::Failed : Phase::Idle);
      EXPECT_EQ(node_.running, is_within ? "" : "new");
      EXPECT_EQ(node_.journal.grant, "uid/1");
    }
  }
}

TEST_F(NodeStep, ANodeThatAnAutoscalerRemovesDoesNotFailItsGate) {
  change({.min_ready = Seconds(30)});
  node_.node.taints.push_back({"karpenter.sh/disrupted"});
  node_.node.ready = false;
  run();
  EXPECT_EQ(node_.journal.phase, Phase::Watching);
}

TEST_F(NodeStep, WhatFailsBeforeAnyKubeletSawItIsTriedAgainAndHaltsNothing) {
  for (const Action action : {Action::ClearGuard, Action::ArmGuard, Action::Write, Action::Restart}) {
    fail(action);
    EXPECT_EQ(change().value().kind, Kind::NotApplied);
    EXPECT_EQ(node_.journal.phase, Phase::Idle);
    EXPECT_EQ(retry_reason(), "NotApplied");
    EXPECT_TRUE(node_.restarts == 0 && node_.files.empty() && !node_.is_blocked());
  }
}

TEST_F(NodeStep, AFullDiskLeavesTheGrantAndTheWaitInMemory) {
  node_.disk_fails = [] { return true; };
  EXPECT_EQ(change().value().kind, Kind::NotApplied);
  const rollout::AgentMemory memory = agent::recall(node_.journal, node_.unstored, "uid", {}, true);
  EXPECT_TRUE(memory.attempt == 1 && memory.retry && !memory.failure);
}

TEST_F(NodeStep, OnlyHarmFailsAtOnce) {
  const std::vector<std::tuple<Trouble, Kind, Phase>> cases{
      {Trouble::PodCrashes, Kind::Applied, Phase::Idle},
      {Trouble::PodLosesItsBackend, Kind::RolledBack, Phase::Idle},
      {Trouble::PodUnreadyOnNewValues, Kind::RolledBack, Phase::Idle},
      {Trouble::PodRejected, Kind::RolledBack, Phase::Failed},
      {Trouble::KubeletExits, Kind::RolledBack, Phase::Failed}};
  for (const auto& [trouble, kind, phase] : cases) {
    node_ = {};
    node_.trouble = trouble;
    EXPECT_EQ(change().value().kind, kind);
    EXPECT_EQ(node_.journal.phase, phase);
    EXPECT_EQ(retry_reason(), kind == Kind::RolledBack && phase == Phase::Idle ? "Inconclusive" : "");
  }
}

TEST_F(NodeStep, ADoubtThatRepeatsIsAFailure) {
  node_.trouble = Trouble::PodUnreadyOnNewValues;
  change();
  EXPECT_THAT(change().value().message, HasSubstr("not Ready again: default/web; 2 attempts have now ended in doubt"));
  EXPECT_EQ(node_.journal.phase, Phase::Failed);
}

TEST_F(NodeStep, APodThatTheRollbackDidNotHelpIsNoSuspectButTheAttemptsAreLimited) {
  node_.trouble = Trouble::PodLosesItsBackend;
  for (int attempt = 1; attempt <= kubelet::kMostInconclusiveAttempts; ++attempt) {
    EXPECT_EQ(node_.journal.phase, Phase::Idle);
    node_.pod = SimulatedNode::healthy_pod();
    change();
  }
  EXPECT_EQ(node_.journal.phase, Phase::Failed);
}

// The agent is killed at each moment in turn, and the next one comes before or after the guard's deadline.
TEST_F(NodeStep, AnyCrashEndsWithTheVerdictOfAnUndisturbedChangeOrWithTheGuardsRollback) {
  for (const Trouble trouble : {Trouble::None, Trouble::PodUnreadyOnNewValues, Trouble::PodRejected}) {
    for (const Seconds away : {Seconds(0), Seconds(3600)}) {
      bool has_died = true;
      for (int moment = 0; has_died; ++moment) {
        SCOPED_TRACE(moment);
        node_ = {};
        node_.trouble = trouble;
        int left = moment;
        node_.dies_at = [&](Action) { return left-- == 0; };
        change();
        has_died = left < 0;
        left = -1;
        const bool knew_the_cause = node_.journal.phase == Phase::RollingBack;
        now_ += away;
        node_.run_guard(now_);
        run();

        ASSERT_TRUE(!node_.journal.pending && !node_.is_blocked());
        ASSERT_EQ(node_.running, node_.files);
        ASSERT_EQ(node_.running, node_.journal.committed.applied.value_or(kubelet::Applied()).revision);
        ASSERT_TRUE(trouble == Trouble::None || node_.running.empty());
        const bool was_left_to_guard = node_.guard_rollbacks > 0 && !knew_the_cause;
        const bool must_fail = node_.restarts > 0 && (trouble == Trouble::PodRejected || was_left_to_guard);
        ASSERT_EQ(node_.journal.phase, must_fail ? Phase::Failed : Phase::Idle);
        ASSERT_EQ(node_.journal.grant.empty(), node_.restarts == 0);
      }
    }
  }
}

TEST_F(NodeStep, ADrainCordonsAndIsCalledOffOrTimesOut) {
  node_.drains_pod = true;
  int looks = 0;
  const std::vector<std::tuple<std::function<void()>, std::string, std::string>> cases{
      {[] {}, "had not removed default/web", "DrainTimedOut"},
      {[&] { node_.pod.value().deleting = true; }, "waited for default/web to terminate", "DrainTimedOut"},
      {[&] { node_.is_still_granted = false; }, "stopped or edited", ""},
      {[&] { node_.node.cordoned = false; }, "someone uncordoned", "CannotCordon"},
      {[&] { node_.node.deleting = true; }, "being deleted", "NodeBeingRemoved"},
      {[&] { node_.pod.value().disruption.protected_until = Time::max(); }, "not to be disrupted", "PodsWouldNotFit"}};
  for (const auto& each : cases) {
    node_.pod = SimulatedNode::healthy_pod();
    node_.is_still_granted = true;
    node_.node.deleting = false;
    looks = 0;
    on(Action::AwaitEvictions, [&] {
      EXPECT_TRUE(looks > 0 || node_.node.cordoned);
      if (++looks == 3) std::get<0>(each)();
    });
    EXPECT_THAT(change({.drain_timeout = Seconds(60)}).value().message, HasSubstr(std::get<1>(each)));
    EXPECT_EQ(retry_reason(), std::get<2>(each));
    EXPECT_TRUE(node_.restarts == 0 && !node_.is_blocked() && node_.journal.grant == "uid/1");
  }
}

TEST_F(NodeStep, AfterADrainHasTimedOutTheNodeWaitsAsLongAsItWasTold) {
  node_.drains_pod = true;
  change({.drain_timeout = Seconds(60), .wait_after_drain_timeout = Seconds(600)});
  EXPECT_THAT((node_.journal.retry.value().not_before - now_).count(),
              testing::AllOf(testing::Gt(590), testing::Le(600)));
}

TEST_F(NodeStep, WaitingForATerminatingPodNeedsNoCordon) {
  node_.drains_pod = true;
  node_.pod.value().deleting = true;
  on(Action::AwaitEvictions, [&] {
    EXPECT_FALSE(node_.node.cordoned);
    node_.pod.reset();
  });
  EXPECT_EQ(change({.drain_timeout = Seconds(60)}).value().kind, Kind::Applied);
}

TEST_F(NodeStep, TheJournalKeepsEveryPhaseThroughAFile) {
  std::set<Phase> seen;
  node_.before_action = [&](Action action) {
    if (action == Action::Restart) node_.node.ready = true;
    const Json stored = kubelet::to_json(node_.journal);
    ASSERT_EQ(kubelet::to_json(kubelet::journal_from_json(stored)), stored);
    seen.insert(node_.journal.phase);
  };
  node_.trouble = Trouble::PodLosesItsBackend;
  change();
  change({.min_ready = Seconds(30)});
  node_.node.ready = false;
  EXPECT_EQ(run().value().message, "the node reported NotReady within minReadySeconds");
  EXPECT_EQ(seen.size(), 6);
}

}  // namespace node_step
}  // namespace tare::test
