#include "advice_world.h"

namespace tare::test::pools {
namespace {

std::vector<NodeHistory> usual_pool(Time now = kMidnight, int length = 8) { return alike(3, linear(500), now, length); }

TEST(Adaptive, LowersByAQuarterAWeekAtMostAndThenStays) {
  Adapting policy("memory: {base: 3000Mi}");
  std::vector<std::pair<int, std::int64_t>> changes;
  for (int day = 0; day < 40; ++day) {
    const Time now = kMidnight + days(day);
    if (policy.look(usual_pool(now, std::min(day, 8)), now) == advice::Reason::Lowered)
      changes.emplace_back(day, policy.mebibytes());
  }
  using testing::Pair;
  EXPECT_THAT(changes, ElementsAre(Pair(7, 2262), Pair(14, 1702), Pair(21, 1286)));
}

TEST(Adaptive, LowersAgainOnlyOnceANodeHasRunTheLastStep) {
  Adapting policy("memory: {base: 3000Mi}");
  EXPECT_EQ(policy.look(usual_pool(), kMidnight, {.is_proven = false}), advice::Reason::Lowered);
  const Time later = kMidnight + days(30);
  EXPECT_EQ(policy.look(usual_pool(later), later, {.is_proven = false}), advice::Reason::RolloutBusy);
  EXPECT_EQ(policy.look(usual_pool(later), later, {.has_waiting_nodes = true}), advice::Reason::RolloutBusy);
  EXPECT_EQ(policy.look(usual_pool(later), later), advice::Reason::Lowered);
}

TEST(Adaptive, RaisesWithinHoursAndPastWaitingNodesButNotOnAnAssumptionOrIntoAHalt) {
  const Time now = kMidnight + hours(3);
  const auto young = [&](const std::vector<std::int64_t>& counts) {
    auto nodes = std::vector{node_with("a", counts, linear(500), now, 0), node_with("b", counts, linear(500), now, 0)};
    for (NodeHistory& node : nodes) node.since = kMidnight;
    return nodes;
  };
  Adapting policy("memory: {base: 800Mi}");
  EXPECT_EQ(policy.look(young({10}), now), advice::Reason::TooLittleHistory);
  EXPECT_EQ(policy.look(young({10, 50}), now, {.is_halted = true}), advice::Reason::RolloutBusy);
  EXPECT_EQ(policy.mebibytes(), 800);
  EXPECT_EQ(policy.look(young({10, 50}), now, {.is_proven = false, .has_waiting_nodes = true}), advice::Reason::Raised);
  EXPECT_NEAR(static_cast<double>(policy.mebibytes()), 1190, 20);
}

TEST(Adaptive, KeepsWithinTheBoundsAndDoesNotPushAgainstThem) {
  for (const auto& [start, bounds, expected] : std::vector<std::tuple<std::string, std::string, std::int64_t>>{
           {"600Mi", "max: 1000Mi", 1000}, {"2000Mi", "min: 5%", 1638}, {"1200Mi", "min: 2Gi", 2048}}) {
    Adapting policy("memory: {base: " + start + "}", "memory: {" + bounds + "}");
    EXPECT_THAT(policy.look(usual_pool()), testing::AnyOf(advice::Reason::Raised, advice::Reason::Lowered)) << bounds;
    EXPECT_EQ(policy.mebibytes(), expected);
    const Time later = kMidnight + days(8);
    EXPECT_EQ(policy.look(usual_pool(later), later), advice::Reason::WithinDeadBand) << bounds;
  }
}

TEST(Adaptive, IsNotLoweredWhileAReportIsMissingOrAbsurdUnlessThePoolIsLarge) {
  const std::vector<std::function<void(NodeHistory&)>> faults{
      [](NodeHistory& node) { node.summaries.clear(); },
      [](NodeHistory& node) { node.summaries.resize(4); },
      [](NodeHistory& node) { node.summaries[3].used[kMemory] = 1; },
      [](NodeHistory& node) { node.summaries[3].used[kMemory] = 64 * kGi; },
      [](NodeHistory& node) { node.summaries[3].pods = 100'000; },
      [](NodeHistory& node) { node.summaries[3].date += days(400); },
      [](NodeHistory& node) { node.summaries.push_back(node.summaries[3]); }};
  for (std::size_t i = 0; i < faults.size(); ++i) {
    auto nodes = alike(4, linear(500));
    faults[i](nodes[2]);
    EXPECT_EQ(Adapting("memory: {base: 3000Mi}").look(nodes), advice::Reason::ReportsMissing) << i;
  }
  auto many = alike(20, linear(500));
  faults[0](many[2]);
  EXPECT_EQ(Adapting("memory: {base: 3000Mi}").look(many), advice::Reason::Lowered);
}

TEST(Adaptive, IsNeverLoweredFurtherForWhatOneAgentSays) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const auto some = [&](std::int64_t least, std::int64_t most) {
      return least + static_cast<std::int64_t>(random() % (most - least + 1));
    };
    const int length = seed % 4 == 0 ? 1 : 8;
    std::vector<NodeHistory> nodes;
    for (std::int64_t i = some(1, 3); i > 0; --i) {
      const Use use = linear(static_cast<double>(some(400, 1200)));
      nodes.push_back(node_with(fmt::format("n{}", i), {some(8, 15), some(16, 40)}, use, kMidnight, length));
    }
    const double justified = length == 1 ? 2000 : std::min(1.25 * needed(recommend_for(nodes)), 2000.0);
    const Use lie = linear(static_cast<double>(some(40, 600)), 0);
    nodes.push_back(node_with("liar", {some(0, 60), some(64, 110)}, lie));
    Adapting told("memory: {base: 2000Mi}");
    told.look(nodes);
    EXPECT_GE(static_cast<double>(told.mebibytes() + 1), justified) << seed;
  }
}

TEST(Adaptive, NeitherLowersHeavierNodesBelowTheirNeedNorRaisesTheRestForThem) {
  auto nodes = alike(8, linear(500));
  nodes.push_back(node_with("gpu", {10, 50}, linear(4300)));
  nodes.back().instance_type = "gpu";
  EXPECT_EQ(Adapting("memory: {base: 6000Mi}").look(nodes), advice::Reason::WithinDeadBand);
  EXPECT_EQ(Adapting("memory: {base: 1200Mi}").look(nodes), advice::Reason::WithinDeadBand);
}

TEST(Adaptive, GivesWayToAnEditOfTheRuleAndWaitsBeforeItMovesAgain) {
  Adapting policy("memory: {base: 600Mi}");
  EXPECT_EQ(policy.look(usual_pool()), advice::Reason::Raised);
  policy.object()["spec"]["memory"]["base"] = "700Mi";
  EXPECT_EQ(policy.mebibytes(), 700);
  EXPECT_EQ(policy.look(usual_pool(), kMidnight + hours(2)), advice::Reason::ChangedRecently);
  EXPECT_EQ(policy.look(usual_pool(), kMidnight + hours(20)), advice::Reason::ChangedRecently);
  EXPECT_EQ(policy.mebibytes(), 700);
  EXPECT_EQ(policy.look(usual_pool(), kMidnight + hours(27)), advice::Reason::Raised);
}

TEST(Adaptive, TakesOverARuleThatAReleaseLearnedAndBringsItUnderTheLimit) {
  const Shape small = shape_of(2, 4, 29);
  Adapting policy("preset: eks", "memory: {min: 512Mi, max: 8Gi}");
  const std::string rule = "base: 2300Mi, perPod: 5Mi, round: {mode: Nearest}, split: {kube: 70, system: 30}";
  policy.object()["status"] =
      yaml("recommendation: {applied: {since: '2024-10-03T12:00:00Z', memory: {" + rule + "}}}");
  const Adapting written("preset: eks, memory: {min: 512Mi, max: 8Gi, " + rule + "}");
  EXPECT_EQ(api::revision_of(policy.policy().values), api::revision_of(written.policy().values));
  EXPECT_EQ(policy.look({node_with("a", {7, 25}, linear(500), kMidnight, 8, small)}), advice::Reason::Lowered);
  EXPECT_NEAR(static_cast<double>(policy.mebibytes(small)), 2048 - 100 - 2, 2);
}

TEST(Adaptive, KeepsAPolicysRevisionUntilARuleIsAccepted) {
  const auto revision = [](const std::string& more, const std::string& status = "{}") {
    const std::string text =
        "kind: ReservationPolicy\nmetadata: {name: p}\nspec: {preset: eks, " + more + "}\nstatus: ";
    return api::revision_of(api::parse_policy(text + status, "test").values);
  };
  const std::string learned = "{recommendation: {applied: {memory: {base: 1Gi, split: {kube: 60, system: 40}}}}}";
  EXPECT_EQ(revision("adaptive: {mode: Apply, memory: {min: 2Gi}}"), revision(""));
  EXPECT_EQ(revision("adaptive: {mode: Recommend}", learned), revision(""));
  EXPECT_NE(revision("adaptive: {mode: Apply}", learned), revision(""));
  const std::string fixed = "kubeReserved: {memory: 3Gi}";
  EXPECT_EQ(revision(fixed + ", adaptive: {mode: Apply}", learned), revision(fixed));
}

class NinetyDays : public testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(Seeds, NinetyDays, testing::Range(0U, 6U));

void expect_step_to_keep_the_rules(advice::Reason reason, const reservation::Rule& before,
                                   const reservation::Rule& after, const Shape& shape) {
  const std::int64_t had = advice::reserved_by(before, kMemory, shape);
  const std::int64_t has = advice::reserved_by(after, kMemory, shape);
  const std::int64_t limit = shape.capacity[kMemory] / 2 - 100 * kMi;
  if (reason != advice::Reason::Raised) {
    EXPECT_LE(has, had) << "only a raise raises any size";
  }
  if (reason != advice::Reason::Lowered) {
    EXPECT_GE(has + 4 * kMi, std::min(had, limit)) << "only a lowering lowers any size";
  }
  if (has != had) {
    EXPECT_LE(has, limit) << "no learned value passes maxReservedPercent";
  }
}

TEST_P(NinetyDays, KeepTheRulesAtEveryStepOnSizesSeenOrNot) {
  const MixedPool pool(GetParam());
  Adapting policy(std::array{"preset: eks", "preset: gke", "memory: {base: 700Mi}"}.at(GetParam() % 3));
  const auto factor = [](advice::Date date) {
    return date >= kMidnight + days(40) && date < kMidnight + days(55) ? 1.7 : 1;
  };
  const std::vector unseen{shape_of(1, 2, 110), shape_of(2, 8, 250), shape_of(192, 768, 110)};
  Time last_lowering;
  for (int day = 0; day < 90 && !HasFailure(); ++day) {
    SCOPED_TRACE(day);
    const Time now = kMidnight + days(day);
    advice::PoolHistory history = pool_of(pool.nodes(eks_shapes(), 1, now, factor), now);
    const advice::Evidence evidence{advice::recommend(history), {}, days(8)};
    const reservation::Rule before = policy.rule();
    const advice::Reason reason = policy.look(evidence, now);
    const reservation::Rule after = policy.rule();
    for (const Shape& shape : unseen) expect_step_to_keep_the_rules(reason, before, after, shape);
    for (const Shape& shape : eks_shapes()) {
      expect_step_to_keep_the_rules(reason, before, after, shape);
      const double had = static_cast<double>(advice::reserved_by(before, kMemory, shape)) / kMi;
      const double has = static_cast<double>(advice::reserved_by(after, kMemory, shape)) / kMi;
      const double need = needed(evidence.recommendation, shape);
      EXPECT_GE(has + 2, std::min(had, std::max(0.75 * had, 1.25 * need)))
          << "a quarter at most, and never into the headroom";
      EXPECT_LE(has, had > 1.1 * need ? 1.03 * had : 1.5 * need) << "a raise touches only what is short";
      const double lasting = std::min(factor(advice::date_of(now)), factor(advice::date_of(now) - days(1)));
      EXPECT_GE(has, 0.95 * pool.truth(shape, shape.max_pods, lasting)) << "a full node is covered from the second day";
    }
    if (reason == advice::Reason::Lowered) {
      EXPECT_GE(now - std::exchange(last_lowering, now), days(7));
    }
  }
  const Shape largest = eks_shapes().back();
  EXPECT_LT(static_cast<double>(policy.mebibytes(largest)), 1.6 * pool.truth(largest, largest.max_pods));
}

}  // namespace
}  // namespace tare::test::pools
