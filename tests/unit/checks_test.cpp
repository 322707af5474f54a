#include "kubelet/change/checks.h"

#include "agent/standing.h"
#include "kubelet/change/verify.h"
#include "support.h"

namespace tare::test {
namespace {

reservation::Accounts reserving(const std::string& groups) {
  return reservation::account({amounts({8000}, {16 * kGi})}, {kubelet::from_groups(yaml(groups))});
}

std::string reason(const std::optional<kubelet::Refusal>& refusal) { return refusal ? refusal->reason() : ""; }

TEST(Checks, RefusePodsThatWouldNotFitOnlyWhereAllocatableShrinks) {
  kubelet::Load load{{{{.namespace_ = "search", .name = "big", .requests = amounts({100}, {9 * kGi})}}}};
  const auto fit = [&](std::int64_t from, std::int64_t to) {
    return kubelet::check_fit(amounts({}, {from * kGi}), amounts({}, {to * kGi}), load);
  };
  EXPECT_STREQ(fit(10, 8).value().what(),
               "pods request 9Gi of memory, but this policy leaves 8Gi; drain 1Gi (largest: search/big, 9Gi)");
  EXPECT_FALSE(fit(10, 9));
  EXPECT_FALSE(fit(7, 8));
  load.pods_usage.memory = host::MemoryUse{.anon = {10 * kGi}, .cache = {4 * kGi}, .inactive_file = {4 * kGi}};
  EXPECT_THAT(fit(12, 9).value().what(), HasSubstr("pods use 10Gi"));
  EXPECT_FALSE(fit(12, 11));
  load.pods.reset();
  EXPECT_EQ(reason(fit(12, 11)), "PodsUnknown");
}

TEST(Checks, RefuseWhatWouldStopTheStaticCpuManager) {
  kubelet::Configuration configuration{.static_cpu_manager = true};
  kubelet::Load load;
  const auto go_to = [&](const std::string& cpu) {
    return reason(kubelet::check_start(configuration, reserving("kubeReserved: {cpu: 1500m}"),
                                       reserving("kubeReserved: {cpu: " + cpu + "}"), load));
  };
  EXPECT_EQ(go_to("0"), "CpuManager");
  EXPECT_EQ(go_to("3"), "");
  load.has_pinned_cpus = true;
  EXPECT_EQ(go_to("2001m"), "CpuManager");
  EXPECT_EQ(go_to("2") + go_to("1"), "");
  configuration.strict_cpu_reservation = true;
  EXPECT_EQ(go_to("1"), "CpuManager");
}

TEST(Checks, TakeAStoppedKubeletsReservedCoresFromItsCheckpoint) {
  const Json checkpoint = yaml("{defaultCpuSet: '4-7', entries: {pod: {main: '2,3'}}}");
  const kubelet::Configuration strict{.strict_cpu_reservation = true};
  EXPECT_EQ(kubelet::checkpointed_cores(strict, &checkpoint, {8000}, true), 2);
  EXPECT_EQ(kubelet::checkpointed_cores(strict, nullptr, {8000}, false), 0);
  EXPECT_EQ(kubelet::checkpointed_cores({}, &checkpoint, {8000}, true), 0);
  EXPECT_EQ(kubelet::checkpointed_cores({}, &checkpoint, {8000}, false), std::nullopt);
}

TEST(Checks, RefuseAnEnforcedReservationBelowTheDaemonsUse) {
  const kubelet::Configuration configuration{.enforced = {{reservation::Group::System, "/system.slice"}}};
  const kubelet::Load load{.enforced_usage = {{reservation::Group::System, {host::MemoryUse{.anon = {kGi}}}}}};
  const auto now = reserving("systemReserved: {memory: 3Gi}");
  EXPECT_EQ(reason(kubelet::check_start(configuration, now, reserving("systemReserved: {memory: 1Gi}"), load)),
            "DaemonsWouldNotFit");
  EXPECT_EQ(reason(kubelet::check_start(configuration, now, reserving("systemReserved: {memory: 2Gi}"), load)), "");
}

TEST(Verifier, WantsOneNewProcessThatStaysUpAndThePlannedNode) {
  using Verdict = kubelet::Verifier::Verdict;
  using std::chrono::seconds;
  const kubelet::Expectation expected{{kubelet::from_groups(yaml("kubeReserved: {memory: 1Gi}"))}, Pids{100}};
  const auto seen = [](std::int64_t pid, std::int64_t gibibytes, std::int64_t pids = 100) {
    const k8s::Node node{
        .capacity = amounts({2000}, {8 * kGi}), .allocatable = amounts({2000}, {gibibytes * kGi}), .ready = true};
    return kubelet::Observation{host::ProcessId{pid}, node, "", Pids{pids}};
  };
  kubelet::Verifier verifier(expected, host::ProcessId{1}, {seconds(60), seconds(10)}, true);
  EXPECT_EQ(verifier.observe(seen(1, 7), seconds(20)), Verdict::Wait);
  EXPECT_EQ(verifier.observe(seen(2, 7), seconds(21)), Verdict::Wait);
  EXPECT_EQ(verifier.observe(seen(2, 8), seconds(31)), Verdict::Wait);
  EXPECT_EQ(verifier.observe(seen(2, 7, 99), seconds(32)), Verdict::Wait);
  EXPECT_EQ(kubelet::Verifier(verifier).observe(seen(2, 8), seconds(60)), Verdict::Bad);
  EXPECT_EQ(kubelet::Verifier(verifier).observe(seen(3, 7), seconds(33)), Verdict::Bad);
  EXPECT_EQ(verifier.observe(seen(2, 7), seconds(33)), Verdict::Good);
}

TEST(Standing, RepairsDriftABoundedNumberOfTimesAndRespectsARollback) {
  const Time now(Seconds(1'000'000));
  const agent::Option own{{kubelet::Goal::Kind::Repair, {}, {.revision = "a"}}};
  kubelet::Journal journal;
  EXPECT_EQ(agent::judge(journal, own, own, now).state, rollout::State::Drifted);
  journal.standing.repairs.assign(agent::kMaxRepairs, now);
  EXPECT_EQ(agent::judge(journal, own, own, now).reason, "KeepsBeingUndone");
  EXPECT_EQ(agent::choose_option(journal, "a", own, own, now), nullptr);
  EXPECT_EQ(agent::judge(journal, own, own, now + std::chrono::hours(25)).state, rollout::State::Drifted);
  journal.standing = {.held = true};
  EXPECT_EQ(agent::judge(journal, own, own, now).reason, "RolledBackByHand");
}

TEST(Standing, SendsADriftedNodeBackToItsOwnRevision) {
  const std::optional own = agent::Option{{kubelet::Goal::Kind::Repair, {}, {.revision = "a"}}};
  agent::Option assigned{{kubelet::Goal::Kind::Apply, {}, {.revision = "b"}}};
  EXPECT_EQ(agent::choose_option({}, "a", assigned, own, {}), &*own);
  EXPECT_EQ(agent::choose_option({}, "b", assigned, own, {}), &assigned);
  EXPECT_EQ(agent::choose_option({}, "c", assigned, own, {}), nullptr);
  assigned.proposal.refusal = kubelet::Refusal("PodsWouldNotFit", "");
  EXPECT_EQ(agent::choose_option({}, "b", assigned, own, {}), &*own);
}

}  // namespace
}  // namespace tare::test
