#include "advice_world.h"
#include "reporter/rollout/recommendation.h"
#include "rollout_simulation_world.h"

namespace tare::test {
namespace {

TEST(Simulation, TheReporterAndTheAgentsKeepTheirPromisesThroughRandomHistories) {
  const char* asked = std::getenv("SIMULATIONS");
  const unsigned long histories = asked != nullptr ? std::stoul(asked) : 80;
  for (unsigned seed = 1; seed <= histories && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    simulation::Cluster(seed * 7919).run();
  }
}

TEST(Simulation, AnAdaptivePolicyMakesRevisionsInTheMidstOfAllThat) {
  std::vector<advice::Evidence> evidence;
  for (const double base : {500, 2500}) {
    advice::PoolHistory pool = pools::pool_of(pools::alike(1, pools::linear(base)));
    evidence.push_back(advice::gather_evidence(pool));
  }
  std::map<advice::Reason, int> reasons;
  for (unsigned seed = 1; seed <= 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    pools::Adapting policy("memory: {base: 4Gi}");
    simulation::Cluster cluster(seed * 104'729);
    int looks = 0;
    bool has_learned = false;
    cluster.adapts = [&](const simulation::Cluster::Look& look) {
      const advice::Evidence& now = evidence.at(++looks / 25 % 2);
      const advice::Reason reason = policy.look(now, pools::kMidnight + std::chrono::days(2 * looks),
                                                reporter::rollout_state(look.policy, look.progress));
      ++reasons[reason];
      const bool may_change = !look.is_halted && !look.policy.spec.strategy.paused;
      if (reason != advice::Reason::Raised && reason != advice::Reason::Lowered) {
        const bool is_short = static_cast<double>(policy.mebibytes()) < pools::needed(now.recommendation);
        EXPECT_TRUE(!is_short || !may_change || !look.progress.halts.empty() || !look.policy.failures.empty())
            << "only a halt or a pause holds up a raise";
        return false;
      }
      EXPECT_TRUE(may_change) << "a learned revision ends no halt and no pause";
      EXPECT_TRUE(reason == advice::Reason::Raised || !has_learned || look.has_run)
          << "a step counts once a node has run it";
      has_learned = true;
      return true;
    };
    cluster.run();
  }
  for (const advice::Reason reason : {advice::Reason::Raised, advice::Reason::Lowered, advice::Reason::RolloutBusy})
    EXPECT_GT(reasons[reason], 2);
}

}  // namespace
}  // namespace tare::test
