#include "kubelet/change/drain.h"
#include "kubelet/change/pod_survival.h"
#include "kubelet/change/scheduling_block.h"
#include "support.h"

namespace tare::test {
namespace disruption {

const Time kNow = k8s::parse_time("2026-01-02T05:00:00Z");

/// A Running and Ready pod of a ReplicaSet, which started five hours ago; `patch` is merged into it.
kubelet::BoundPod running_pod(const std::string& name, const std::string& patch = "{}",
                              const std::string& memory = "1Gi") {
  Json pod = yaml(R"(
    metadata: {namespace: default, ownerReferences: [{kind: ReplicaSet, controller: true}]}
    spec: {containers: [{name: main}]}
    status:
      phase: Running
      startTime: "2026-01-02T00:00:00Z"
      conditions: [{type: Ready, status: "True"}]
      containerStatuses: [{name: main, ready: true, containerID: "containerd://1", state: {running: {}}}])");
  pod["metadata"]["name"] = pod["metadata"]["uid"] = name;
  pod["spec"]["containers"][0]["resources"]["requests"]["memory"] = memory;
  pod.merge_patch(yaml(patch));
  return kubelet::read_bound_pod(pod);
}

/// The names of the pods that a drain takes from a node of 16Gi, for a reservation of `memory`.
std::vector<std::string> drained(const kubelet::BoundPods& pods, const std::string& memory,
                                 const kubelet::DrainRules& rules) {
  kubelet::PreflightFacts facts{{.original_files = kubelet::Files(posix::Root())}};
  kubelet::KubeletState& state = facts.state;
  state.installation = {.process = host::Process(), .kubeconfig = "/kubeconfig"};
  state.machine.capacity = amounts({8000}, {16 * kGi});
  state.configured.values = {kubelet::from_groups(yaml("kubeReserved: {memory: 2Gi}")), 110};
  state.running = state.configured;
  facts.view = {kubelet::read_own_node(yaml("status: {allocatable: {cpu: '8', memory: 14Gi}}")), pods};
  kubelet::PlannedState next = kubelet::plain_restart(state);
  next.values.settings = kubelet::from_groups(yaml("kubeReserved: {memory: " + memory + "}"));
  std::vector<std::string> names;
  for (const auto& pod : kubelet::choose_pods_to_drain(facts, next, rules, kNow)) names.push_back(pod.name.substr(8));
  EXPECT_TRUE(names.empty() || kubelet::drain_would_do(facts, next, rules, kNow));
  return names;
}

TEST(Drain, EvictsOnlyAsManyPodsAsTheChangeNeedsAndOnlyThoseThatItMay) {
  const kubelet::BoundPods pods{
      running_pod("daemon", "metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}", "2Gi"),
      running_pod("bare", "metadata: {ownerReferences: null}", "2Gi"),
      running_pod("marked", "metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true'}}", "2Gi"),
      running_pod("scratch", "spec: {volumes: [{emptyDir: {}}]}", "2Gi"),
      running_pod("one"),
      running_pod("two"),
      running_pod("large", "{}", "3Gi")};
  EXPECT_THAT(drained(pods, "3Gi", {}), IsEmpty());
  EXPECT_THAT(drained(pods, "5Gi", {}), ElementsAre("large"));
  EXPECT_THAT(drained(pods, "3Gi", {.takes_all = true}), ElementsAre("one", "two", "large"));
  EXPECT_THAT(drained(pods, "9Gi", {}), IsEmpty());
  EXPECT_THAT(drained(pods, "9Gi", {.takes_local_data = true}), ElementsAre("two", "scratch", "large"));
}

TEST(Drain, NeverChoosesAPodWhoseSizingForbidsARestart) {
  const kubelet::BoundPods pods{running_pod("shard", "metadata: {labels: {app: shard}}", "7Gi"),
                                running_pod("a", "{}", "3Gi"), running_pod("b", "{}", "3Gi")};
  const k8s::Selector shards = k8s::selector_of({{"app", "shard"}});
  EXPECT_THAT(drained(pods, "8Gi", {.spared = {{"other", shards}}}), ElementsAre("shard"));
  EXPECT_THAT(drained(pods, "8Gi", {.spared = {{"default", shards}}}), ElementsAre("a", "b"));
  EXPECT_THAT(drained(pods, "3Gi", {.takes_all = true, .spared = {{"default", shards}}}), ElementsAre("a", "b"));
  EXPECT_THAT(drained(pods, "10Gi", {.spared = {{"default", shards}}}), IsEmpty());
}

TEST(Drain, WaitsForATerminatingPodOnlyIfItsRoomIsNeeded) {
  const kubelet::BoundPods pods{running_pod("web", "{}", "6Gi"),
                                running_pod("leaving", "metadata: {deletionTimestamp: now}", "6Gi")};
  EXPECT_THAT(drained(pods, "3Gi", {}), IsEmpty());
  EXPECT_THAT(drained(pods, "5Gi", {}), ElementsAre("leaving"));
}

TEST(Drain, SparesAPodForAsLongAsItsDoNotDisruptMarkLasts) {
  const std::vector<std::pair<std::string, bool>> marks{{"true", true},   {"6h", true},     {"5h1s", true},
                                                        {"5.5h", true},   {"5h", false},    {"30m", false},
                                                        {"false", false}, {"never", false}, {"-1h", false}};
  for (const auto& [mark, is_spared] : marks) {
    const auto pod = running_pod("job", "metadata: {annotations: {karpenter.sh/do-not-disrupt: '" + mark + "'}}");
    EXPECT_EQ(drained({pod}, "3Gi", {.takes_all = true}).empty(), is_spared) << mark;
  }
}

std::string status_of_main(const std::string& fields) {
  return "status: {containerStatuses: [{name: main, " + fields + "}]}\n";
}

std::string restarted_after(const std::string& end) {
  return status_of_main("containerID: '2', state: {running: {}}, lastState: {terminated: {containerID: '1', " + end +
                        "}}");
}

std::string verdict_of(const kubelet::Survival& survival) {
  if (!survival.harmed.empty()) return "harmed: " + survival.harmed[0].what;
  if (!survival.suspected.empty()) return "suspected: " + survival.suspected[0].what;
  return survival.unready.empty() ? "" : "unready";
}

TEST(Survival, BlamesTheRestartOnlyForWhatAPodDidNotDoItself) {
  const std::string job = "spec: {restartPolicy: OnFailure}\n";
  const std::string limited = "spec: {containers: [{name: main, resources: {limits: {memory: 1Gi}}}]}\n";
  const std::string probed = "spec: {containers: [{name: main, livenessProbe: {periodSeconds: 1}}]}\n";
  const std::string ignored = "metadata: {annotations: {tare.dev/ignore-health: 'true'}}\n";
  const std::string oom = restarted_after("exitCode: 137, reason: OOMKilled");
  const std::string crashing =
      status_of_main("containerID: '1', restartCount: 3, state: {running: {startedAt: '2026-01-02T04:59:00Z'}}");
  const std::string rejected = "status: {conditions: null, containerStatuses: null}";
  const std::string failing =
      "status: {conditions: [{type: Ready, status: 'False', reason: PodFailed}], "
      "containerStatuses: [{name: main, containerID: '1', state: {terminated: {containerID: '1', exitCode: 137}}}]}";
  struct Case {
    std::string after, verdict, before = "{}";
    bool reached_memory_limit = false;
    std::int64_t oom_kills = 0;
  };
  for (const Case& each : std::vector<Case>{
           {"{}", ""},
           {"status: {phase: Failed, reason: OutOfmemory}", "harmed: OutOfmemory"},
           {"status: {phase: Failed, reason: NodeAffinity}\nmetadata: {deletionTimestamp: now}",
            "harmed: NodeAffinity"},
           {"status: {phase: Failed, reason: Evicted, message: The node was low on memory}", "harmed: Evicted"},
           {"status: {phase: Failed, reason: Evicted, message: Pod ephemeral local storage usage exceeds}", ""},
           {"status: {phase: Failed}\nmetadata: {deletionTimestamp: now}", ""},
           {"status: {phase: Succeeded}", ""},
           {rejected, "harmed: the kubelet rejected it"},
           {ignored + rejected, "harmed: the kubelet rejected it", ignored},
           {rejected, "", rejected},
           {failing, "unready"},
           {ignored + failing, "unready", ignored},
           {status_of_main("containerID: '1', state: {terminated: {containerID: '1', exitCode: 1}}"), ""},
           {restarted_after("exitCode: 1"), ""},
           {restarted_after("exitCode: 139"), ""},
           {job + restarted_after("exitCode: 1"), ""},
           {job + status_of_main("containerID: '1', state: {terminated: {containerID: '1', exitCode: 0}}"), ""},
           {restarted_after("exitCode: 0"), "suspected: main exited with 0"},
           {restarted_after("exitCode: 137"), "harmed: main was killed"},
           {restarted_after("exitCode: 143"), "harmed: main was killed"},
           {probed + restarted_after("exitCode: 143"), "suspected: main was killed"},
           {limited + restarted_after("exitCode: 137"), "suspected: main was killed"},
           {limited + restarted_after("exitCode: 137"), "", "{}", false, 1},
           {limited + restarted_after("exitCode: 137"), "suspected: main was OOM-killed", "{}", true, 1},
           {restarted_after("exitCode: 137"), "harmed: main was killed", "{}", false, 1},
           {oom, "harmed: main was OOM-killed"},
           {limited + oom, ""},
           {limited + oom, "suspected: main was OOM-killed", "{}", true},
           {status_of_main("containerID: '2', ready: true, state: {running: {}}"), "suspected: main restarted"},
           {restarted_after("exitCode: 137"), "", crashing},
           {"status: {conditions: []}", "unready"},
           {"status: {conditions: []}", "", "status: {conditions: []}"},
           {ignored + "status: {conditions: []}", "", ignored},
           {ignored + restarted_after("exitCode: 137"), "", ignored},
           {ignored + "status: {phase: Failed, reason: OutOfcpu}", "harmed: OutOfcpu", ignored}}) {
    const auto expected = kubelet::expect_pods({running_pod("pod", each.before)}, {}, kNow);
    const kubelet::BoundPods after{running_pod("pod", each.after)};
    EXPECT_EQ(verdict_of(kubelet::check_survival(expected, {after, {}, each.reached_memory_limit, each.oom_kills})),
              each.verdict)
        << each.after;
  }
  const kubelet::ExpectedPods unmirrored{{.name = "default/proxy-a", .containers = {{"main", "1"}}}};
  EXPECT_EQ(verdict_of(kubelet::check_survival(unmirrored, {{}, {"1"}})), "");
  EXPECT_EQ(verdict_of(kubelet::check_survival(unmirrored, {{}, {"2"}})), "suspected: a container stopped");
}

TEST(Survival, SuspectsTheRestartWhenMostPodsFailTogether) {
  kubelet::BoundPods pods;
  for (const char* name : {"a", "b", "c", "d", "e"}) pods.push_back(running_pod(name));
  const auto expected = kubelet::expect_pods(pods, {}, kNow);
  for (std::size_t failed = 1; failed <= 3; ++failed) {
    pods[failed] = running_pod(pods[failed].uid, restarted_after("exitCode: 1"));
    EXPECT_EQ(kubelet::check_survival(expected, {pods, {}}).suspected.size(), failed < 3 ? 0 : 3);
  }
}

TEST(Survival, StillWatchesASuspectThatHasRunSinceTheLastAttempt) {
  const kubelet::BoundPods pods{running_pod(
      "pod",
      status_of_main("containerID: '2', restartCount: 1, state: {running: {startedAt: '2026-01-02T04:55:00Z'}}"))};
  const auto watched = [&](std::chrono::minutes ago) {
    return kubelet::expect_pods(pods, {{"default/pod"}, kNow - ago}, kNow).at(0).containers.size();
  };
  EXPECT_EQ(watched(std::chrono::minutes(4)), 1);
  EXPECT_EQ(watched(std::chrono::minutes(6)), 0);
}

TEST(SchedulingBlock, ATaintComesAndGoesWithoutTouchingOthers) {
  const Json before =
      yaml("{metadata: {annotations: {}}, spec: {taints: [{key: theirs, effect: NoExecute, timeAdded: then}]}}");
  Json node = before;
  node.merge_patch(kubelet::block_patch(node, kubelet::SchedulingBlock::Taint, kNow));
  EXPECT_TRUE(k8s::read_node(node).has_taint(k8s::kChangeTaint) && k8s::read_node(node).tainted_at == kNow);
  EXPECT_FALSE(kubelet::unblock_patch(node, false).contains("spec"));
  node.merge_patch(kubelet::unblock_patch(node, true));
  node["metadata"].erase("resourceVersion");
  EXPECT_EQ(node, before);
  EXPECT_TRUE(kubelet::unblock_patch(node, true).is_null());
}

TEST(SchedulingBlock, ACordonIsLiftedOnlyWhileItIsStillTaresOwn) {
  const auto lifts = [](const std::string& annotations, const std::string& manager) {
    const Json patch = kubelet::unblock_patch(
        yaml("{spec: {unschedulable: true}, metadata: {annotations: {" + annotations +
             "}, managedFields: [{manager: " + manager + ", fieldsV1: {'f:spec': {'f:unschedulable': {}}}}]}}"),
        true);
    return patch.is_null() ? "nothing" : patch.contains("spec") ? "the cordon" : "the annotation";
  };
  EXPECT_STREQ(lifts("tare.dev/cordon: now", "tare"), "the cordon");
  EXPECT_STREQ(lifts("tare.dev/cordon: now", "kubectl"), "the annotation");
  EXPECT_STREQ(lifts("", "tare"), "nothing");
  EXPECT_TRUE(
      kubelet::block_patch(yaml("spec: {unschedulable: true}"), kubelet::SchedulingBlock::Cordon, {}).is_null());
}

TEST(SchedulingBlock, WarnsOfPrimariesButNotOfReplicas) {
  EXPECT_THAT(kubelet::warn_of_cordon({running_pod("db-1", "metadata: {labels: {cnpg.io/instanceRole: primary}}"),
                                       running_pod("db-2", "metadata: {labels: {cnpg.io/instanceRole: replica}}")}),
              ElementsAre("a cordon can disturb default/db-1: CloudNativePG switches the primary over"));
}

}  // namespace disruption
}  // namespace tare::test
