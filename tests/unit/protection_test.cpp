#include "agent/protection.h"

#include <cstdint>
#include <vector>

#include "support.h"

namespace tare::test {
namespace {

Bytes mebibytes(std::int64_t count) { return {count * kMi}; }

// Whether the daemons count as over a reservation of 1000Mi after each of these samples.
std::vector<bool> overuse_after(const std::vector<std::int64_t>& samples) {
  agent::Overuse overuse;
  std::vector<bool> holds;
  for (const std::int64_t daemons : samples) {
    overuse = agent::after_sample(overuse, mebibytes(daemons), mebibytes(1000));
    holds.push_back(overuse.holds);
  }
  return holds;
}

TEST(Protection, NeverBeginsForASpikeOrForDaemonsThatJustFillTheirReservation) {
  EXPECT_THAT(overuse_after({900, 3000, 900, 3000, 1000, 1050, 1050, 1050}), testing::Each(false));
}

TEST(Protection, EndsOnlyOnceTheDaemonsHaveStayedWithinTheirReservation) {
  EXPECT_THAT(overuse_after({1100, 1100, 900, 900, 900, 1010, 900, 900, 900, 1000}),
              ElementsAre(false, true, true, true, true, true, true, true, true, false));
}

TEST(Protection, IsEnforcedOnlyIfEverythingAllowsIt) {
  const auto why = [](const agent::Permissions& permissions) { return agent::why_not_enforced(permissions); };
  EXPECT_EQ(why({false, true, false, true}), "");
  EXPECT_THAT(why({true, true, false, true}), HasSubstr("only observes"));
  EXPECT_THAT(why({false, false, false, true}), HasSubstr("does not enforce"));
  EXPECT_THAT(why({false, true, true, true}), HasSubstr("tare.dev/hold"));
  EXPECT_THAT(why({false, true, false, false}), HasSubstr("has not taken its policy"));
}

TEST(Protection, ChoosesThePodsLimit) {
  struct Case {
    const char* what;
    std::int64_t in_force, daemons, pods, expected;
  };
  for (const Case& each : std::vector<Case>{
           {"gives the daemons their use and a tenth", 8000, 2000, 1000, 6800},
           {"takes a quarter at most", 8000, 6000, 1000, 6000},
           {"stops above the pods' use", 8000, 2000, 7000, 7070},
           {"does not follow pods that grow", 7070, 2000, 7060, 7070},
           {"goes on once a pod has gone", 7070, 2000, 3000, 6800},
           {"gives back what the daemons have freed", 6800, 1200, 1000, 7680},
           {"lets a small change pass", 6800, 2050, 1000, 6800},
           {"leaves pods that fill the node alone", 8000, 2000, 7990, 8000},
       }) {
    const Bytes chosen = agent::choose_pods_limit({mebibytes(8000), mebibytes(each.in_force)},
                                                  {mebibytes(1000), mebibytes(each.daemons), mebibytes(each.pods)});
    EXPECT_EQ(chosen.value / kMi, each.expected) << each.what;
  }
}

void choose_limits_for_any_use() {
  const Bytes kubelets{any(256, 1 << 20) * kMi + any(0, 255) * 4 * kKi};
  agent::PodsLimit limit{kubelets, kubelets};
  const Bytes reserved{any(0, kubelets.value / 4)};
  for (int sample = 0; sample < 20; ++sample) {
    const agent::MemoryFacts facts{reserved, {any(0, kubelets.value)}, {any(0, limit.in_force.value)}};
    const Bytes chosen = agent::choose_pods_limit(limit, facts);
    RC_ASSERT(chosen.value <= kubelets.value);
    RC_ASSERT(chosen.value * 4 >= kubelets.value * 3);
    RC_ASSERT(chosen.value >= limit.in_force.value || chosen.value >= facts.pods.value + 64 * kMi);
    limit.in_force = chosen;
    RC_ASSERT(agent::choose_pods_limit(limit, facts).value == chosen.value);
  }
}

TEST(Protection, StaysWithinItsBoundsAndComesToRest) { EXPECT_TRUE(rc::check(choose_limits_for_any_use)); }

}  // namespace
}  // namespace tare::test
