#include <array>
#include <chrono>
#include <random>

#include "advice/adapt.h"
#include "api/policy.h"
#include "sized_cluster.h"

namespace tare::test {
namespace {

/// An adaptive policy and a sizing with shrinkToFit, on the same three nodes.
class BothLoops {
 public:
  explicit BothLoops(unsigned seed) : random_(seed) {
    cluster.now = std::chrono::sys_days(std::chrono::days(20'000));
    began_ = cluster.now;
    cluster.size("resourceRatio: 0.9, inPlace: true, shrinkToFit: true", "5m");
    roll_out();
  }

  /// The daemons also take a hundredth of what the sized pod requests, so that each loop feeds the other.
  void run(int days, Bytes need) {
    constexpr std::chrono::hours kTurn{12};
    for (const Time end = cluster.now + std::chrono::days(days); cluster.now < end; cluster.now += kTurn) {
      for (std::size_t i = 0; i < recorders_.size(); ++i) {
        advice::Sample sample{cluster.now, kTurn, kPods};
        const auto percent = static_cast<std::int64_t>(97 + random_() % 7);
        sample.used[Resource::Memory] = need.value * percent / 100 + cluster.requested_on(i).value / 100;
        recorders_.at(i).add(sample);
      }
      adapt();
      roll_out();
    }
  }

  [[nodiscard]] Bytes reserved() const {
    const auto rules = advice::with_rules(policy_.written, policy_.adaptive.value(), accepted_.rules).rules;
    return {advice::reserved_by(rules.at(Resource::Memory), Resource::Memory, {capacity(), kPods})};
  }

  SizedCluster cluster{"resources: {requests: {memory: 28800M}}"};
  int revisions = 0;

 private:
  static constexpr std::int64_t kPods = 30;

  [[nodiscard]] advice::Amounts capacity() const { return advice::Amounts(cluster.machines[0].node.capacity); }

  void adapt() {
    advice::PoolHistory pool(cluster.now);
    for (std::size_t i = 0; i < recorders_.size(); ++i)
      pool.add_node({cluster.machines[i].node.name, capacity(), kPods, began_, recorders_.at(i).history()});
    const advice::Adaptive& adaptive = policy_.adaptive.value();
    const advice::Evidence evidence = advice::gather_evidence(pool);
    const advice::Adaptation step = advice::adapt(accepted_, {policy_.written, adaptive, {}, evidence}, cluster.now);
    revisions += step.reason == advice::Reason::Raised || step.reason == advice::Reason::Lowered ? 1 : 0;
    accepted_ = step.next;
  }

  // A turn a minute, until both have been still for longer than the sizing waits.
  void roll_out() {
    const Bytes allocatable = cluster.machines[0].node.capacity.memory() - reserved();
    cluster.plan_allocatable(allocatable);
    const bool is_new = cluster.machines[0].reservation.planned_memory > Bytes();
    for (int turn = 0; turn < (is_new ? 24 : 1); ++turn, cluster.now += std::chrono::minutes(1)) {
      cluster.settle(1);
      cluster.plan_allocatable(allocatable);
      cluster.change_a_node();
      for (std::size_t i = 0; i < cluster.machines.size(); ++i)
        ASSERT_LE(cluster.requested_on(i), cluster.machines[i].node.allocatable.memory());
    }
    for (const auto& machine : cluster.machines) ASSERT_EQ(machine.node.allocatable.memory(), allocatable);
  }

  api::ReservationPolicy policy_ = api::parse_policy(
      "{apiVersion: tare.dev/v1alpha1, kind: ReservationPolicy, metadata: {name: workers}, spec: {memory: {percent: "
      "6}, adaptive: {mode: Apply, minHistory: 48h, memory: {min: 500Mi, max: 12Gi}}}}",
      "test");
  advice::Accepted accepted_;
  std::array<advice::Recorder, 3> recorders_;
  std::mt19937 random_;
  Time began_;
};

TEST(SizingLoop, AnAdaptivePolicyAndShrinkToFitComeToRestAfterEachChangeOfNeed) {
  for (const unsigned seed : {1U, 2U}) {
    BothLoops loops(seed);
    const auto rest = [&](Bytes need) {
      const auto before = std::pair(loops.revisions, loops.cluster.resizes);
      loops.run(15, need);
      EXPECT_EQ(std::pair(loops.revisions, loops.cluster.resizes), before) << need.value;
    };
    loops.run(10, {5 * SizedCluster::kG});
    EXPECT_GT(loops.reserved(), Bytes{5 * SizedCluster::kG});
    EXPECT_LT(loops.cluster.requested_on(0), Bytes{27 * SizedCluster::kG});
    rest({5 * SizedCluster::kG});

    loops.run(35, {SizedCluster::kG});
    EXPECT_EQ(loops.cluster.sizes(), "28800M 28800M 28800M / 28800M");
    rest({SizedCluster::kG});
    EXPECT_LE(loops.cluster.resizes, 3 * loops.revisions);
    EXPECT_EQ(loops.cluster.replaced, 0);
  }
}

TEST(SizingLoop, PodsDoNotFollowAReservationThatComesAndGoes) {
  SizedCluster cluster;
  cluster.size("resourceRatio: 0.5, inPlace: true, shrinkToFit: true", "5m");
  for (int round = 0; round < 4; ++round) {
    for (const std::int64_t gigabytes : {15, 32}) {
      cluster.plan_allocatable({gigabytes * SizedCluster::kG});
      cluster.settle();
    }
  }
  EXPECT_EQ(cluster.resizes, 3);
  EXPECT_THAT(cluster.said["Stabilizing"], HasSubstr("RoomAppeared"));
  cluster.now += std::chrono::minutes(5);
  cluster.settle();
  EXPECT_EQ(cluster.sizes(), "16G 16G 16G / 16G");
}

}  // namespace
}  // namespace tare::test
