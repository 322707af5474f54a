#include "kubelet/change/verify.h"

#include "kubelet/change/cgroup_limits.h"
#include "kubelet/discover/configuration.h"
#include "support.h"

namespace tare::test {
namespace {

using std::chrono::seconds;
using Judgement = kubelet::Verifier::Result;
using Direction = kubelet::Verifier::Direction;

kubelet::Observation::Instant at_second(int second) { return kubelet::Observation::Instant(seconds(second)); }

/// The process `pid`, which started at second 100, with its Lease last renewed at `renewed`.
kubelet::Observation kubelet_seen(std::int64_t pid, int renewed, std::int64_t gibibytes = 7, std::int64_t pids = 100) {
  const k8s::Node node{
      .capacity = amounts({2000}, {8 * kGi}), .allocatable = amounts({2000}, {gibibytes * kGi}), .ready = true};
  return {host::ProcessId{pid}, node, "", Pids{pids}, at_second(100), at_second(renewed), kubelet::BoundPods()};
}

kubelet::Verifier verifier_of(Direction direction, kubelet::ExpectedPods pods = {}) {
  const kubelet::Expectation expected{{kubelet::from_groups(yaml("kubeReserved: {memory: 1Gi}"))}, Pids{100}};
  return {expected, std::move(pods), host::ProcessId{1}, {seconds(60), seconds(10), seconds(90)}, direction};
}

TEST(Verifier, WantsOneNewProcessThatStaysUpAndThePlannedNode) {
  kubelet::Verifier verifier = verifier_of(Direction::Forward);
  EXPECT_EQ(verifier.observe(kubelet_seen(1, 90), seconds(20)), Judgement::Wait);
  EXPECT_EQ(verifier.observe(kubelet_seen(2, 90), seconds(21)), Judgement::Wait);
  EXPECT_EQ(verifier.observe(kubelet_seen(2, 101, 8), seconds(31)), Judgement::Wait);
  EXPECT_EQ(verifier.observe(kubelet_seen(2, 101, 7, 99), seconds(32)), Judgement::Wait);
  EXPECT_EQ(kubelet::Verifier(verifier).observe(kubelet_seen(2, 101, 8), seconds(60)), Judgement::Bad);
  EXPECT_EQ(kubelet::Verifier(verifier).observe(kubelet_seen(3, 101), seconds(33)), Judgement::Bad);
  EXPECT_EQ(verifier.observe(kubelet_seen(2, 101), seconds(33)), Judgement::Good);
}

TEST(Verifier, TakesNoLeaseOfTheOldKubeletForTheNewOnes) {
  // The second has a clock that stepped back; the third a last write that was slow to land.
  for (const auto& [first, then] : {std::pair{90, 90}, {500, 500}, {80, 90}}) {
    kubelet::Verifier verifier = verifier_of(Direction::Forward);
    EXPECT_EQ(verifier.observe(kubelet_seen(2, first), seconds(1)), Judgement::Wait);
    EXPECT_EQ(verifier.observe(kubelet_seen(2, then), seconds(60)), Judgement::Bad);
    EXPECT_THAT(verifier.doubt(), HasSubstr("has not heard"));
  }
}

TEST(Verifier, GivesPodsTimeToBeReportedAndThenTimeForTheirProbes) {
  kubelet::Verifier verifier = verifier_of(Direction::Forward, {{"default/web", "uid", true, seconds(30)}});
  kubelet::Observation seen = kubelet_seen(2, 101);
  kubelet::BoundPod& web = seen.pods->emplace_back();
  web.name = "default/web";
  web.uid = "uid";
  web.phase = kubelet::BoundPod::Phase::Running;
  web.ready = true;
  EXPECT_EQ(verifier.observe(kubelet_seen(2, 90), seconds(1)), Judgement::Wait);
  EXPECT_EQ(verifier.observe(seen, seconds(20)), Judgement::Wait);
  EXPECT_EQ(kubelet::Verifier(verifier).observe(seen, seconds(23)), Judgement::Wait);
  EXPECT_EQ(kubelet::Verifier(verifier).observe(seen, seconds(33)), Judgement::Good);
  const kubelet::Observation back = seen;
  web.ready = false;
  EXPECT_EQ(verifier.observe(seen, seconds(21)), Judgement::Wait);
  EXPECT_EQ(kubelet::Verifier(verifier).observe(back, seconds(23)), Judgement::Good);
  EXPECT_EQ(verifier.observe(seen, seconds(85)), Judgement::Wait);
  EXPECT_EQ(verifier.observe(seen, seconds(95)), Judgement::Bad);
  EXPECT_EQ(verifier.doubt(), "not Ready again: default/web");
  EXPECT_EQ(verifier.cause().blame, kubelet::Blame::Unclear);
}

TEST(Verifier, CallsAKubeletBackUnlessSomethingSpeaksAgainstIt) {
  const auto is_back = [](const kubelet::Observation& seen) {
    kubelet::Verifier verifier = verifier_of(Direction::Back);
    EXPECT_EQ(verifier.observe(seen, seconds(1)), Judgement::Wait);
    EXPECT_EQ(verifier.observe(seen, seconds(90)), Judgement::Bad);
    return verifier.kubelet_is_back();
  };
  EXPECT_FALSE(is_back({}));
  EXPECT_FALSE(is_back(kubelet_seen(2, 90)));
  EXPECT_TRUE(is_back({.process = host::ProcessId{2}, .node_error = "timed out"}));
}

TEST(Verifier, WantsAPluginsDevicesBackAndTakesNoStaleCountForThem) {
  const auto with_gpus = [](int renewed, std::int64_t count) {
    kubelet::Observation seen = kubelet_seen(2, renewed);
    seen.named_allocatable = {{"nvidia.com/gpu", count}};
    return seen;
  };
  const kubelet::Expectation expected{.values = {kubelet::from_groups(yaml("kubeReserved: {memory: 1Gi}"))},
                                      .devices = {{"nvidia.com/gpu", 8}}};
  kubelet::Verifier verifier(expected, {}, host::ProcessId{1}, {seconds(60), seconds(1)}, Direction::Forward);
  EXPECT_EQ(verifier.observe(with_gpus(90, 8), seconds(1)), Judgement::Wait);
  EXPECT_EQ(verifier.observe(with_gpus(101, 8), seconds(3)), Judgement::Wait);
  EXPECT_EQ(kubelet::Verifier(verifier).observe(with_gpus(101, 8), seconds(16)), Judgement::Good);
  EXPECT_EQ(verifier.observe(with_gpus(101, 0), seconds(4)), Judgement::Wait);
  EXPECT_EQ(kubelet::Verifier(verifier).observe(with_gpus(101, 8), seconds(5)), Judgement::Good);
  EXPECT_EQ(verifier.observe(with_gpus(101, 7), seconds(80)), Judgement::Bad);
  EXPECT_THAT(verifier.doubt(), HasSubstr("7 of its 8 nvidia.com/gpu"));
  EXPECT_EQ(verifier.cause().blame, kubelet::Blame::Change);
}

TEST(CgroupLimits, GoBackToWhatTheyWereBeforeTareSetThem) {
  const auto key = [](const char* value) {
    return std::vector<kubelet::EnforcedKey>{{reservation::Group::System, "pid", {"pids.max", value}, "max"}};
  };
  const auto set = kubelet::from_groups(yaml("systemReserved: {pid: '1000'}"));
  const auto first = kubelet::plan_limits(key("5000"), {}, set, {});
  EXPECT_EQ(first.on_undo.at(0).value, "5000");
  const auto second = kubelet::plan_limits(key("1000"), set, set, first.displaced);
  const auto last = kubelet::plan_limits(key("1000"), set, {}, second.displaced);
  EXPECT_EQ(last.on_confirm.at(0).value, "5000");
  EXPECT_THAT(last.displaced, IsEmpty());
  EXPECT_EQ(kubelet::plan_limits(key("1000"), set, {}, {}).on_confirm.at(0).value, "max");
}

}  // namespace
}  // namespace tare::test
