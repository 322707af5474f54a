#include <fmt/format.h>

#include <cmath>
#include <random>

#include "api/history.h"
#include "api/policy.h"
#include "api/recommendation.h"
#include "support.h"

namespace tare::test {
namespace {

using advice::NodeHistory;
using advice::Verdict;
using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;

constexpr Time kMidnight{days(20'000)};
constexpr Resource kMemory = Resource::Memory;

advice::Sample sample_at(Time at, std::int64_t pods, std::int64_t mebibytes, std::int64_t millicores = 100) {
  advice::Sample sample{at, Seconds(15), pods};
  sample.used[kMemory] = mebibytes * kMi;
  sample.used[Resource::Cpu] = sample.peak_cpu.value = millicores;
  return sample;
}

// Whole days up to `now`, at each of `counts` pods. `use` takes pods and the day from 0, and gives Mi.
NodeHistory node_with(const std::string& name, const std::vector<std::int64_t>& counts,
                      const std::function<double(std::int64_t, int)>& use, Time now = kMidnight, int length = 8) {
  NodeHistory node{name, advice::Amounts(amounts({8000}, {32 * kGi})), 110, now - days(length)};
  for (int day = 0; day <= length; ++day) {
    for (const std::int64_t pods : counts) {
      advice::Summary& summary = node.summaries.emplace_back(
          advice::Summary{std::chrono::floor<days>(now) - days(length - day), pods, hours(4)});
      summary.used[kMemory] = std::llround(use(pods, day) * kMi);
    }
  }
  return node;
}

std::function<double(std::int64_t, int)> linear(double base, double per_pod = 4) {
  return [=](std::int64_t pods, int) { return base + per_pod * static_cast<double>(pods); };
}

advice::Pool pool_of(const std::vector<NodeHistory>& nodes, Time now = kMidnight) {
  advice::Pool pool(now);
  for (const NodeHistory& node : nodes) pool.add_node(node);
  return pool;
}

advice::Fit memory_fit(const std::vector<NodeHistory>& nodes) {
  return advice::recommend(pool_of(nodes), 25).fits.at(kMemory);
}

std::vector<NodeHistory> alike(int count, double base, Time now = kMidnight, int length = 8) {
  std::vector<NodeHistory> nodes;
  nodes.reserve(count);
  for (int i = 0; i < count; ++i)
    nodes.push_back(node_with(fmt::format("n{}", i), {10, 50}, linear(base), now, length));
  return nodes;
}

TEST(Recorder, KeepsFourteenDaysAndGoesOnFromWhatItWrote) {
  advice::Recorder recorder;
  for (Time at = kMidnight; at < kMidnight + days(20); at += hours(1)) {
    recorder = advice::Recorder(api::read_history(api::write_history(recorder.history())));
    recorder.add(sample_at(at, 20, at == kMidnight + days(19) + hours(3) ? 900 : 600));
  }
  const auto history = recorder.history();
  ASSERT_EQ(history.size(), 15U);
  EXPECT_EQ(history.back().used[kMemory], 900 * kMi);
  EXPECT_EQ(history.back().observed, 24 * Seconds(15));
  EXPECT_NEAR(static_cast<double>(history.back().used[Resource::Cpu]), 100, 3);
  EXPECT_LT(api::write_history(history).dump().size(), 2500U);
}

TEST(Recorder, ChargesMemoryToThePodsThatHaveJustGone) {
  advice::Recorder recorder;
  recorder.add(sample_at(kMidnight, 100, 1000));
  recorder.add(sample_at(kMidnight + minutes(5), 5, 950));
  recorder.add(sample_at(kMidnight + minutes(11), 5, 550));
  const auto history = recorder.history();
  ASSERT_EQ(history.size(), 2U);
  EXPECT_EQ(std::pair(history[1].pods, history[1].used[kMemory]), std::pair(std::int64_t{5}, 550 * kMi));
}

TEST(Recommendation, OfCpuIgnoresABurstOfPodStartsButNotLastingLoad) {
  const auto cpu_with = [](minutes busy, minutes all) {
    advice::Recorder recorder;
    for (Seconds at{}; at < all; at += Seconds(15)) {
      const bool is_busy = at >= all - busy;
      recorder.add(sample_at(kMidnight + at, is_busy ? 40 : 5, 600, is_busy ? 1200 : 200));
    }
    NodeHistory node = node_with("a", {}, {});
    node.summaries = recorder.history();
    return static_cast<double>(advice::recommend(pool_of({node}), 25).fits.at(Resource::Cpu).used);
  };
  EXPECT_NEAR(cpu_with(minutes(1), minutes(3)), 200, 10);
  EXPECT_NEAR(cpu_with(minutes(8), minutes(60)), 200, 10);
  EXPECT_NEAR(cpu_with(minutes(60), minutes(1400)), 200, 10);
  EXPECT_NEAR(cpu_with(minutes(180), minutes(1400)), 1200, 60);
}

TEST(Fit, FindsTheLineUnderNoiseAndCoversEveryDay) {
  EXPECT_TRUE(rc::check([] {
    std::minstd_rand random(any(1, 1000));
    const auto base = static_cast<double>(any(300, 900));
    const auto per_pod = static_cast<double>(any(3, 15));
    const auto use = [&](std::int64_t pods, int) {
      return (base + per_pod * static_cast<double>(pods)) * (1 + static_cast<double>(random() % 30) / 1000);
    };
    const std::vector nodes{node_with("a", {6, 25, 50}, use), node_with("b", {12, 45}, use)};
    const advice::Recommendation found = advice::recommend(pool_of(nodes), 25);
    const advice::Fit& line = found.fits.at(kMemory);
    RC_ASSERT(line.slope == advice::Fit::Slope::Measured);
    RC_ASSERT(std::abs(line.at(found.shapes[0]) / kMi / (base + 110 * per_pod) - 1) < 0.1);
    for (const advice::Summary& each : nodes[0].summaries)
      RC_ASSERT(line.at(nodes[0].capacity, each.pods) + 1 >= static_cast<double>(each.used[kMemory]));
    const auto reserved = static_cast<double>(reserved_by(found.rules.at(kMemory), kMemory, found.shapes[0]));
    RC_ASSERT(std::abs(reserved - 1.25 * line.at(found.shapes[0]) - 8 * kMi) <= 9 * kMi);
  }));
}

TEST(Fit, UsesThePriorWherePodCountsAreAlikeAndSaysSo) {
  const advice::Fit line = memory_fit({node_with("a", {20}, linear(500)), node_with("b", {24}, linear(500))});
  EXPECT_EQ(line.per_pod, 11 * kMi);
  EXPECT_THAT(describe(line), HasSubstr("prior"));
  // 11Mi for each of 100 pods is more than all that is used.
  const advice::Fit full = memory_fit({node_with("a", {100}, linear(300))});
  EXPECT_NEAR(full.at({}, 100) / kMi, 700, 1);
}

TEST(Fit, TellsMachineSizeFromPodCount) {
  std::vector<NodeHistory> nodes;
  for (const std::int64_t size : {8, 32, 128}) {
    nodes.push_back(node_with(fmt::format("n{}", size), {size / 4 + 3, size / 4 + 35},
                              linear(400 + 0.005 * 1024 * static_cast<double>(size))));
    nodes.back().capacity[kMemory] = size * kGi;
  }
  const advice::Fit line = memory_fit(nodes);
  EXPECT_NEAR(line.per_pod / kMi, 4, 0.01);
  EXPECT_NEAR(line.share, 0.005, 1e-5);
  EXPECT_THAT(line.outliers, IsEmpty());
}

TEST(Fit, SplitsByTheMeasuredServices) {
  NodeHistory node = node_with("a", {10, 50}, linear(560));
  for (advice::Summary& each : node.summaries) each.kube[kMemory] = each.used[kMemory] - 300 * kMi;
  EXPECT_EQ(format_percent(advice::recommend(pool_of({node}), 25).rules.at(kMemory).kube_share), "70");
}

TEST(Fit, LeavesOutOneLeakButNotAHeavyPartOfThePoolOrGrowthOnAll) {
  const auto growing = [](double a_day) {
    return [=](std::int64_t pods, int day) { return 500 + 4 * static_cast<double>(pods) + a_day * day; };
  };
  for (const int others : {1, 2, 9, 500}) {
    auto nodes = alike(others, 500);
    nodes.push_back(node_with("leaks", {10, 50}, growing(20)));
    const advice::Fit line = memory_fit(nodes);
    ASSERT_EQ(line.outliers.size(), 1U) << others;
    EXPECT_EQ(line.outliers[0].node, "leaks");
    EXPECT_NEAR(line.base / kMi, 500, 1);
  }
  auto heavy = alike(6, 500);
  for (const char* name : {"x", "y", "z"}) heavy.push_back(node_with(name, {10, 50}, linear(1500)));
  EXPECT_NEAR(memory_fit(heavy).base / kMi, 1500, 1);
  EXPECT_THAT(memory_fit({node_with("a", {10}, growing(20)), node_with("b", {10}, growing(35))}).outliers, IsEmpty());
}

TEST(Pool, HasAHistoryThatOutlivesNodesOfAnHour) {
  std::vector<NodeHistory> kept;
  advice::Recommendation last;
  for (int hour = 0; hour < 9 * 24; hour += 3) {
    const Time now = kMidnight + hours(hour);
    NodeHistory node =
        node_with(fmt::format("n{}", hour), {hour % 2 == 0 ? 10 : 60}, linear(hour == 48 ? 600 : 500), now, 0);
    advice::Pool pool = pool_of({node}, now);
    for (NodeHistory& each : api::read_pool_history(api::write_pool_history(kept))) pool.add_kept(std::move(each));
    last = advice::recommend(pool, 25);
    kept = advice::to_keep(pool, last.fits);
  }
  EXPECT_GT(last.history, days(8));
  EXPECT_NEAR(last.fits.at(kMemory).at(last.shapes[0]) / kMi, 1040, 1);
  EXPECT_LT(api::write_pool_history(kept).dump().size(), 12'000U);
}

// An adaptive policy that starts at `start`, and the reporter's looks at its pool.
class Adapting {
 public:
  explicit Adapting(const std::string& start, const std::string& adaptive = "")
      : policy_(api::parse_policy(fmt::format("kind: ReservationPolicy\nmetadata: {{name: p}}\n"
                                              "spec: {{memory: {{base: {}}}, adaptive: {{mode: Apply, {}}}}}",
                                              start, adaptive),
                                  "test")) {}

  Verdict look(const advice::Pool& pool, const std::string& busy = "") {
    const advice::Evidence evidence = advice::weigh(pool, 25);
    const advice::Step next =
        advice::step(stored_, {policy_.written, policy_.adaptive.value(), evidence, busy}, pool.now());
    const Json written = api::write_accepted(next.next);
    stored_ = api::read_accepted(document::Field(written));
    return next.verdict;
  }

  [[nodiscard]] std::int64_t mebibytes() const {
    const auto rules = with_rules(policy_.written, policy_.adaptive.value(), stored_.rules).rules;
    return advice::reserved_by(rules.at(kMemory), kMemory, {advice::Amounts(amounts({8000}, {32 * kGi})), 110}) / kMi;
  }

 private:
  api::ReservationPolicy policy_;
  advice::Accepted stored_;
};

TEST(Adaptive, LowersByAQuarterAWeekAtMostAndThenStays) {
  Adapting policy("3000Mi");
  std::vector<std::pair<int, std::int64_t>> changes;
  for (int day = 0; day < 60; ++day) {
    const Time now = kMidnight + days(day);
    if (policy.look(pool_of(alike(2, 500, now, std::min(day, 14)), now)) == Verdict::Lowered)
      changes.emplace_back(day, policy.mebibytes());
  }
  using testing::Pair;
  EXPECT_THAT(changes, ElementsAre(Pair(7, 2262), Pair(14, 1702), Pair(21, 1286)));
}

TEST(Adaptive, RaisesWithinHoursButNotOnAPriorOrIntoAHalt) {
  const auto young = [](const std::vector<std::int64_t>& counts) {
    NodeHistory node = node_with("a", counts, linear(500), kMidnight + hours(2), 0);
    node.since = kMidnight;
    return pool_of({node}, kMidnight + hours(2));
  };
  Adapting policy("800Mi");
  EXPECT_EQ(policy.look(young({10})), Verdict::TooLittleHistory);
  EXPECT_EQ(policy.look(young({10, 50}), "the rollout is halted"), Verdict::RolloutBusy);
  EXPECT_EQ(policy.mebibytes(), 800);
  EXPECT_EQ(policy.look(young({10, 50})), Verdict::Raised);
  EXPECT_EQ(policy.mebibytes(), 1190);
}

TEST(Adaptive, KeepsWithinTheBoundsAndDoesNotPushAgainstThem) {
  for (const auto& [start, bounds, expected] : std::vector<std::tuple<std::string, std::string, std::int64_t>>{
           {"600Mi", "max: 1000Mi", 1000}, {"2000Mi", "min: 5%", 1638}, {"1200Mi", "min: 2Gi", 2048}}) {
    Adapting policy(start, "memory: {" + bounds + "}");
    EXPECT_THAT(policy.look(pool_of(alike(3, 500))), testing::AnyOf(Verdict::Raised, Verdict::Lowered)) << bounds;
    EXPECT_EQ(policy.mebibytes(), expected);
    const Time later = kMidnight + days(8);
    EXPECT_EQ(policy.look(pool_of(alike(3, 500, later), later)), Verdict::WithinDeadBand) << bounds;
  }
}

TEST(Adaptive, IsNotLoweredWhileAReportIsMissingOrAbsurd) {
  const std::vector<std::function<void(NodeHistory&)>> faults{
      [](NodeHistory& node) { node.summaries.clear(); },
      [](NodeHistory& node) { node.summaries.resize(4); },
      [](NodeHistory& node) { node.summaries[3].used[kMemory] = 1; },
      [](NodeHistory& node) { node.summaries[3].used[kMemory] = 64 * kGi; },
      [](NodeHistory& node) { node.summaries[3].pods = 100'000; },
      [](NodeHistory& node) { node.summaries[3].date += days(400); },
      [](NodeHistory& node) { node.summaries.push_back(node.summaries[3]); }};
  for (const auto& fault : faults) {
    auto nodes = alike(4, 500);
    fault(nodes[2]);
    EXPECT_EQ(Adapting("3000Mi").look(pool_of(nodes)), Verdict::ReportsMissing) << &fault - faults.data();
  }
}

TEST(Adaptive, IsNeverLoweredFurtherForWhatOneAgentSays) {
  EXPECT_TRUE(rc::check([] {
    const int length = any(0, 3) == 0 ? 1 : 8;
    std::vector<NodeHistory> nodes;
    for (std::int64_t i = any(1, 3); i > 0; --i) {
      nodes.push_back(node_with(fmt::format("n{}", i), {any(8, 15), any(16, 40)},
                                linear(static_cast<double>(any(400, 1200))), kMidnight, length));
    }
    nodes.push_back(node_with("liar", {any(0, 60), any(64, 110)}, linear(static_cast<double>(any(40, 600)), 0)));
    Adapting told("2000Mi");
    told.look(pool_of(nodes));
    const advice::Recommendation truth = advice::recommend(pool_of({nodes.begin(), nodes.end() - 1}), 25);
    const std::int64_t justified =
        length == 1 ? 2000 : std::llround(1.25 * truth.fits.at(kMemory).at(truth.shapes[0]) / kMi);
    RC_ASSERT(told.mebibytes() + 1 >= std::min<std::int64_t>(justified, 2000));
  }));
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

}  // namespace
}  // namespace tare::test
