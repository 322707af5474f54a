#include "kubelet/preflight/preflight.h"

#include <fmt/format.h>

#include "kubelet/preflight/managers.h"
#include "kubelet/preflight/static_pods.h"
#include "support.h"

namespace tare::test {
namespace {

using kubelet::Reason;

/// A Running and Ready pod of the node "a"; `patch` is merged into it.
kubelet::BoundPod bound(const std::string& name, const std::string& patch = "{}", const std::string& memory = "1Gi") {
  Json pod = yaml(R"(
    metadata: {namespace: default, creationTimestamp: "2026-01-02T00:00:00Z", ownerReferences: [{kind: ReplicaSet, controller: true}]}
    spec: {nodeName: a, containers: [{name: main}]}
    status:
      phase: Running
      conditions: [{type: Ready, status: "True"}]
      containerStatuses: [{name: main, ready: true, containerID: "containerd://1", state: {running: {}}}])");
  pod["metadata"]["name"] = pod["metadata"]["uid"] = name;
  pod["spec"]["containers"][0]["resources"]["requests"]["memory"] = memory;
  pod.merge_patch(yaml(patch));
  return kubelet::read_bound_pod(pod);
}

/// A running kubelet on 8 CPUs and 16Gi that reserves 2Gi, and whose files are as it loaded them.
struct Scenario {
  explicit Scenario(const std::string& configuration = "{}", const std::string& version = "v1.34.3",
                    const std::vector<std::string>& arguments = {"kubelet"}) {
    const Json fields = yaml(configuration);
    kubelet::KubeletState& state = facts.state;
    state.installation = {.process = host::Process(), .kubeconfig = "/kubeconfig"};
    state.machine.capacity = amounts({8000}, {16 * kGi});
    state.machine.capacity[Resource::Pid] = 10'000;
    state.configured.values = {kubelet::from_groups(yaml("kubeReserved: {cpu: 1500m, memory: 2Gi}")), 110};
    state.installation.flags = kubelet::parse_flags(arguments, "test");
    state.configured.start = kubelet::read_start_settings({fields, state.installation.flags}, state.installation);
    state.running = state.configured;
    facts.view.node = kubelet::read_own_node(yaml(R"(
      metadata: {name: a, labels: {tier: blue, topology.kubernetes.io/zone: b, kubernetes.io/hostname: a}}
      status:
        capacity: {cpu: "8", memory: 16Gi, pods: "110"}
        allocatable: {cpu: 6500m, memory: 14Gi, hugepages-2Mi: 1Gi, example.org/widget: "0", example.org/seat: "1"}
        conditions: [{type: Ready, status: "True"}])"));
    facts.view.node->release = facts.next_release = kubelet::parse_release(version);
    facts.view.pods.emplace();
    facts.checkpoints.devices.value = yaml("Data: {RegisteredDevices: {example.org/widget: [d0]}}");
    facts.checkpoints.online_cpus = host::parse_cpu_set("0-7");
    next = kubelet::plain_restart(state);
  }

  Scenario& with(kubelet::BoundPod pod) {
    facts.view.pods->push_back(std::move(pod));
    return *this;
  }
  Scenario& reserving(const std::string& groups) {
    next.values.settings = overlay(next.values.settings, kubelet::from_groups(yaml(groups)));
    return *this;
  }
  /// Each finding as "Reason: message".
  [[nodiscard]] std::vector<std::string> findings() const {
    std::vector<std::string> lines;
    for (const auto& each : kubelet::run_preflight(facts, next).findings) {
      lines.push_back(std::string(name_of(each.reason)) + ": " + each.message);
    }
    return lines;
  }

  [[nodiscard]] std::vector<std::string> warnings() const { return kubelet::run_preflight(facts, next).warnings; }

  kubelet::PreflightFacts facts{{.original_files = kubelet::Files(posix::Root())}};
  kubelet::PlannedState next;
};

auto is_only(const std::string& reason, const std::string& part) {
  return ElementsAre(testing::AllOf(testing::StartsWith(reason + ":"), HasSubstr(part)));
}

TEST(Preflight, NamesThePodsThatWouldNotFitAndCountsWhatTheyUse) {
  Scenario node;
  node.with(bound("young", "{}", "4Gi"))
      .with(bound("big", "metadata: {creationTimestamp: '2026-01-01T00:00:00Z'}", "9Gi"));
  EXPECT_THAT(node.reserving("kubeReserved: {memory: 3Gi}").findings(), IsEmpty());
  EXPECT_THAT(node.reserving("kubeReserved: {memory: 4Gi}").findings(),
              ElementsAre("PodsWouldNotFit: pods request 13Gi of memory, but this policy leaves 12Gi, so a new kubelet "
                          "would kill default/young; drain 1Gi (largest: default/big, 9Gi)"));
  node.reserving("kubeReserved: {memory: 3Gi}").facts.load.pods.memory = Bytes{13 * kGi + 1};
  EXPECT_THAT(node.findings(), is_only("PodsWouldNotFit", "pods use 13Gi"));
  node.facts.load.pods.memory = Bytes{13 * kGi - kMi};
  EXPECT_THAT(node.findings(), is_only("PodsWouldNotFit", "too little headroom"));
  node.facts.load.pods = {Bytes{12 * kGi}, Pids{8950}};
  EXPECT_THAT(node.findings(), IsEmpty());
  EXPECT_THAT(node.reserving("kubeReserved: {pid: '1000'}").findings(), is_only("PodsWouldNotFit", "of pids"));
}

TEST(Preflight, APodThatIsRejectedForOneResourceTakesNoneOfAnother) {
  const auto pod = [](const std::string& name, int day, const std::string& requests) {
    return bound(name, fmt::format("metadata: {{creationTimestamp: '2026-01-0{}T00:00:00Z'}}\n"
                                   "spec: {{containers: [{{name: main, resources: {{requests: {}}}}}]}}",
                                   day, requests));
  };
  Scenario node;
  node.with(pod("busy", 1, "{cpu: 6, memory: 7Gi}")).with(pod("large", 2, "{memory: 7Gi}"));
  EXPECT_THAT(node.reserving("kubeReserved: {cpu: 2500m, memory: 4Gi}").findings(),
              is_only("PodsWouldNotFit", "would kill default/busy;"));
}

TEST(Preflight, NeedsThePodsForAnyRestartAndForAWriteThatShrinks) {
  Scenario node;
  node.facts.view.pods.reset();
  EXPECT_THAT(node.findings(), is_only("PodsUnknown", "cannot be read"));
  node.next.restarts = false;
  EXPECT_THAT(node.findings(), IsEmpty());
  EXPECT_THAT(node.reserving("kubeReserved: {memory: 3Gi}").findings(), is_only("PodsUnknown", "cannot be read"));
}

TEST(Admission, HoldsPodsToTheAllocatableThatTheNodeStillShows) {
  Scenario node;
  node.with(bound("big", "{}", "15Gi")).reserving("kubeReserved: {memory: 100Mi}");
  EXPECT_THAT(node.findings(), is_only("PodsWouldBeRejected", "may find only 14Gi"));
}

TEST(Admission, ReplaysEachHandler) {
  const std::string widget = "resources: {limits: {example.org/widget: 1}}";
  const std::string device = "spec: {containers: [{name: main, " + widget + "}]";
  const std::string restarted =
      device + "}\nstatus: {containerStatuses: [{name: main, state: {running: {}}, lastState: {terminated: {}}}]}";
  const std::string sysctl = "spec: {securityContext: {sysctls: [{name: net.core.somaxconn}]}}";
  const std::string claim =
      "\nstatus: {extendedResourceClaimStatus: {requestMappings: [{containerName: main, resourceName: "
      "example.org/seat}]}}";
  const std::string seats = "spec: {containers: [{name: main, resources: {limits: {example.org/seat: 2}}}]";
  const std::string rmem = "spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_rmem}]}}";
  struct Case {
    std::string pod, cause, configuration = "{}", version = "v1.34.3";
  };
  for (const Case& each : std::vector<Case>{
           {"spec: {nodeSelector: {tier: blue}}", ""},
           {"spec: {nodeSelector: {tier: red}}", "no longer match"},
           {"spec: {nodeSelector: {tier: red}}\nstatus: {phase: Succeeded}", ""},
           {"spec: {nodeSelector: {tier: red}}\nmetadata: {deletionTimestamp: now}", ""},
           {"spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
            "[{matchExpressions: [{key: tier, operator: DoesNotExist}]}]}}}}",
            "no longer match"},
           {"metadata: {labels: {kubernetes.io/os: windows}}", "is not linux"},
           {"spec: {securityContext: {supplementalGroupsPolicy: Strict}}", "supplementalGroupsPolicy"},
           {"spec: {securityContext: {supplementalGroupsPolicy: Strict}}", "", "{}", "v1.32.3"},
           {sysctl, "net.core.somaxconn is not allowed"},
           {sysctl, "", "allowedUnsafeSysctls: [net.core.*]"},
           {rmem, ""},
           {rmem, "tcp_rmem", "{}", "v1.31.4"},
           {device + "}", ""},
           {device + ", initContainers: [{name: first, " + widget + "}]}",
            "a finished init container holds example.org/widget"},
           {device + ", initContainers: [{name: first}]}", ""},
           {device + "}\nstatus: {containerStatuses: [{name: main, state: {waiting: {}}}]}", "not running"},
           {restarted, "has restarted"},
           {restarted, "", "{}", "v1.36.0"},
           {seats + "}", "example.org/seat"},
           {seats + "}" + claim, "", "{}", "v1.36.0"},
           {seats + "}" + claim, "example.org/seat", "{}", "v1.35.4"},
           {seats + "}" + claim, "", "featureGates: {DRAExtendedResource: true}", "v1.35.4"},
           {seats + ", initContainers: [{name: first, resources: {limits: {example.org/seat: 2}}}]}" + claim,
            "example.org/seat", "{}", "v1.36.0"},
           {device + "}\nstatus: {containerStatuses: [], extendedResourceClaimStatus: {requestMappings: "
                     "[{containerName: main, resourceName: example.org/widget}]}}",
            "", "{}", "v1.37.0"},
           {"spec: {resources: {limits: {hugepages-2Mi: 2Gi}}}", "hugepages-2Mi"},
           {"spec: {resources: {limits: {hugepages-2Mi: 1Gi}}}", ""},
           {"spec: {resources: {limits: {hugepages-2Mi: 1Gi}}, overhead: {hugepages-2Mi: 2Mi}}", "hugepages-2Mi"},
           {"spec: {containers: [{name: main, resources: {limits: {example.org/absent: 2}}}]}", ""},
           {"spec: {containers: [{name: main, resources: {limits: {hugepages-2Mi: 2Gi}}}]}", "hugepages-2Mi"},
           {"spec: {resources: {requests: {cpu: 1}}}", "PodLevelResources", "featureGates: {PodLevelResources: false}"},
           {"spec: {securityContext: {appArmorProfile: {type: RuntimeDefault}}}\nstatus: {phase: Pending}",
            "AppArmor"}}) {
    const auto found = Scenario(each.configuration, each.version).with(bound("pod", each.pod)).findings();
    if (each.cause.empty()) {
      EXPECT_THAT(found, IsEmpty()) << each.pod;
    } else {
      EXPECT_THAT(found, is_only("PodsWouldBeRejected", each.cause)) << each.pod;
      EXPECT_THAT(found, is_only("PodsWouldBeRejected", "kill default/pod")) << each.pod;
    }
  }
}

TEST(Admission, SparesCriticalPodsUnderPressureAndStaticPodsUnderTaints) {
  Scenario node;
  node.with(bound("easy", "status: {qosClass: BestEffort}")).with(bound("burstable"));
  node.with(bound("critical", "spec: {priority: 2000000000, tolerations: [{operator: Exists}]}"));
  node.with(bound("static", "metadata: {annotations: {kubernetes.io/config.mirror: hash}}"));
  kubelet::OwnNode& own = *node.facts.view.node;
  own.memory_pressure = true;
  EXPECT_THAT(node.findings(), is_only("PodsWouldBeRejected", "kill default/easy: the node has MemoryPressure"));
  own.disk_pressure = true;
  EXPECT_THAT(node.findings(),
              is_only("PodsWouldBeRejected", "kill default/easy, default/burstable: the node has Disk"));
  own.memory_pressure = own.disk_pressure = false;
  own.taints.push_back({"broken", "", "NoExecute"});
  EXPECT_THAT(node.findings(),
              is_only("PodsWouldBeRejected", "kill default/easy, default/burstable: the taint broken"));
}

TEST(Admission, LetsALowerThresholdEndThePressureThatItCauses) {
  Scenario node;
  node.facts.state.running.values.settings[reservation::Group::Eviction]["nodefs.available"] = "30%";
  node.facts.load.node_disk.bytes = {100 * kGi, 20 * kGi};
  node.with(bound("pod")).facts.view.node->disk_pressure = true;
  EXPECT_THAT(node.reserving("evictionHard: {nodefs.available: 25%}").findings(),
              is_only("PodsWouldBeRejected", "DiskPressure"));
  EXPECT_THAT(node.reserving("evictionHard: {nodefs.available: 10%}").findings(), IsEmpty());
}

TEST(Admission, CountsAStaticPodWithNoMirrorFirst) {
  const Json manifest = yaml(R"(
    metadata: {name: proxy}
    spec: {hostNetwork: true, containers: [{name: main, ports: [{containerPort: 80}], resources: {limits: {memory: 2Gi}}}]})");
  Scenario node;
  node.with(bound("web", "spec: {containers: [{name: main, ports: [{hostPort: 80, hostIP: 192.0.2.1}]}]}"));
  EXPECT_THAT(node.with(kubelet::static_pod(manifest, "a")).findings(),
              is_only("PodsWouldBeRejected", "default/proxy-a comes first"));
  node.facts.view.pods->front() = bound("database", "{}", "13Gi");
  EXPECT_THAT(node.findings(), is_only("PodsWouldBeRejected", "kill default/database: pods take 15Gi"));
  node.facts.view.pods->front() = bound("small");
  node.next.values.max_pods = 1;
  EXPECT_THAT(node.findings(), is_only("PodsWouldBeRejected", "kill default/small: pods take 2 of allocatable pods"));
}

TEST(Admission, KnowsTheReleasesThatRejectPinnedCpus) {
  for (const auto& [version, findings] : {std::pair{"v1.36.1", 1}, {"v1.37.0", 0}}) {
    Scenario node("{cpuManagerPolicy: static, cpuManagerPolicyOptions: {full-pcpus-only: 'true'}}", version);
    node.facts.checkpoints.cpu.value = yaml("{policyName: static, defaultCpuSet: 0-3, entries: {pod: {main: 4-7}}}");
    EXPECT_THAT(node.with(bound("pod")).findings(), testing::SizeIs(findings)) << version;
  }
}

TEST(Preflight, SaysWhichReleasesMakeProbedPodsUnready) {
  const auto warnings = [](const char* version, const char* configuration = "{}") {
    Scenario node(configuration, version);
    node.with(bound("plain")).with(bound("probed", "spec: {containers: [{name: main, readinessProbe: {}}]}"));
    return node.warnings();
  };
  EXPECT_THAT(warnings("v1.34.3"), ElementsAre(testing::EndsWith("again: default/probed")));
  EXPECT_THAT(warnings("v1.35.0"), IsEmpty());
  EXPECT_THAT(warnings("v1.35.0", "featureGates: {ChangeContainerStatusOnKubeletRestart: true}"), testing::SizeIs(1));
}

TEST(Preflight, JudgesAnotherProgramByItsOwnRelease) {
  Scenario node("{}", "v1.30.3");
  node.facts.host.has_cgroup_v1 = true;
  EXPECT_THAT(node.with(bound("pod")).findings(), IsEmpty());
  node.facts.loaded = {{}, {{"/bin/kubelet", "old"}}};
  node.facts.inputs = {.files = {{"/bin/kubelet", {"new"}}}, .program = "/bin/kubelet"};
  node.facts.next_release = kubelet::parse_release("v1.30.9");
  EXPECT_THAT(node.findings(), is_only("PendingEdits", "/bin/kubelet (another program)"));
  node.facts.next_release = kubelet::Release{35};
  EXPECT_THAT(node.findings(),
              ElementsAre(HasSubstr("failCgroupV1"), HasSubstr("PendingEdits"), HasSubstr("restarts every container")));
}

TEST(Checkpoints, StopAKubeletThatTheyDisagreeWith) {
  const std::string pinned = "{policyName: static, defaultCpuSet: 0-5, entries: {pod: {main: 6-7}}, checksum: 0}";
  const auto with_cpu = [](const std::string& configuration, const std::string& checkpoint,
                           const char* online = "0-7") {
    Scenario node(configuration);
    node.facts.checkpoints.cpu.value = yaml(checkpoint);
    node.facts.checkpoints.online_cpus = host::parse_cpu_set(online);
    return node.findings();
  };
  const auto stops = [](const std::string& cause) { return is_only("KubeletWouldNotStart", cause); };
  EXPECT_THAT(with_cpu("{}", "{policyName: none, defaultCpuSet: '', checksum: 1353318690}"), IsEmpty());
  EXPECT_THAT(with_cpu("{}", "{policyName: none, defaultCpuSet: '', checksum: 1353318691}"), stops("wrong checksum"));
  EXPECT_THAT(with_cpu("{}", "garbage"), stops("is damaged"));
  EXPECT_THAT(with_cpu("{}", pinned), stops("under the policy \"static\""));
  EXPECT_THAT(with_cpu("cpuManagerPolicy: static", pinned), IsEmpty());
  EXPECT_THAT(with_cpu("cpuManagerPolicy: static", pinned, "0-8"), stops("the 9 that are online"));
  EXPECT_THAT(with_cpu("{cpuManagerPolicy: static, reservedSystemCPUs: '7'}", pinned),
              stops("other reservedSystemCPUs"));

  Scenario node("{memoryManagerPolicy: Static, reservedMemory: [{limits: {memory: 2Gi}}]}");
  node.facts.checkpoints.memory.value = yaml(
      "{policyName: Static, machineState: {'0': {memoryMap: {memory: {total: 100, systemReserved: 2147483648}}}}}");
  node.facts.checkpoints.numa_nodes = {{"0", {{"memory", 100}, {"hugepages-2Mi", 0}}}};
  EXPECT_THAT(node.findings(), IsEmpty());
  node.facts.checkpoints.numa_nodes["0"]["hugepages-2Mi"] = 2 * kMi;
  EXPECT_THAT(node.findings(), stops("of hugepages-2Mi on NUMA node 0"));
}

TEST(Managers, RefuseWhatWouldStopTheStaticCpuManager) {
  kubelet::StartSettings start{.cpu_manager_policy = "static"};
  kubelet::Checkpoint cpu;
  const auto is_refused = [&](std::int64_t millicores) {
    return !kubelet::check_managers(start, cpu, 2, {.kube = amounts({millicores}, {})}).empty();
  };
  EXPECT_TRUE(is_refused(0));
  EXPECT_FALSE(is_refused(3000));
  cpu.value = yaml("{defaultCpuSet: '4-7', entries: {pod: {main: '2,3'}}}");
  EXPECT_TRUE(is_refused(2001));
  EXPECT_FALSE(is_refused(2000) || is_refused(1000));
  EXPECT_EQ(kubelet::checkpointed_cores(start, cpu, {8000}, true), 0);
  EXPECT_EQ(kubelet::checkpointed_cores(start, cpu, {8000}, false), std::nullopt);
  start.strict_cpu_reservation = true;
  EXPECT_TRUE(is_refused(1000));
  EXPECT_EQ(kubelet::checkpointed_cores(start, cpu, {8000}, true), 2);
  EXPECT_EQ(kubelet::checkpointed_cores(start, {}, {8000}, false), 0);
}

TEST(Preflight, LeavesEnforcedDaemonsHeadroom) {
  Scenario node("{enforceNodeAllocatable: [pods, system-reserved], systemReservedCgroup: /system.slice}");
  node.facts.load.enforced[reservation::Group::System] = {Bytes{1000 * kMi}, Pids{300}};
  EXPECT_THAT(node.reserving("systemReserved: {memory: 1099Mi}").findings(),
              is_only("DaemonsWouldNotFit", "at least 1.07Gi"));
  EXPECT_THAT(node.reserving("systemReserved: {memory: 1100Mi, pid: '399'}").findings(),
              is_only("DaemonsWouldNotFit", "at least 400"));
  EXPECT_THAT(node.reserving("systemReserved: {pid: '400'}").findings(), IsEmpty());
}

TEST(Preflight, CountsHugePagesAgainstAvailableMemoryWhereTheKubeletDoes) {
  const Tree tree;
  tree.put("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages", "2048\n");
  tree.put("/sys/fs/cgroup/cgroup.controllers", "memory\n");
  tree.put("/sys/fs/cgroup/memory.stat", "anon 1073741824\nfile 0\nshmem 0\nfile_mapped 0\ninactive_file 0\n");
  kubelet::KubeletState state = kubelet::read_kubelet_state(tree.root(), {}, {});
  const auto available = [&](std::int64_t minor) {
    return kubelet::read_load(state, host::Cgroups(tree.root()), kubelet::Release{minor}).memory.free;
  };
  EXPECT_EQ(available(36), 15 * kGi);
  EXPECT_EQ(available(37), 11 * kGi);
  state.configured.start.feature_gates["HugepageAwareEviction"] = false;
  EXPECT_EQ(available(37), 15 * kGi);
}

TEST(Release, HasThePatchNumberOfEveryVendorsSpelling) {
  for (const char* text :
       {"v1.35.3", "Kubernetes v1.35.3\n", "v1.35.3-eks-113cf36", "v1.35.3+k3s1", "k3s version v1.35.3+k3s1 (0)"}) {
    EXPECT_EQ(kubelet::parse_release(text), (kubelet::Release{35, 3})) << text;
  }
  EXPECT_EQ(kubelet::parse_release("v1."), std::nullopt);
}

/// A pod whose container asks for `wanted` memory, was allocated `allocated`, and still has `actual`.
kubelet::BoundPod resizing(const std::string& wanted, const std::string& allocated, const std::string& actual,
                           const std::string& reason = "Deferred") {
  return bound("grows",
               "status: {conditions: [{type: PodResizePending, reason: " + reason +
                   "}], containerStatuses: [{name: main, "
                   "allocatedResources: {memory: " +
                   allocated + "}, resources: {requests: {memory: " + actual + "}}}]}",
               wanted);
}

TEST(Admission, CountsAResizeOnlyOnceTheKubeletHasRoomForIt) {
  const auto of_whole_pod = [](const std::string& wanted, const std::string& allocated) {
    return bound("grows", "spec: {resources: {requests: {memory: " + wanted +
                              "}}}\nstatus: {allocatedResources: {memory: " + allocated +
                              "}, resources: {requests: {memory: " + allocated + "}}}");
  };
  struct Case {
    kubelet::BoundPod pod;
    std::string counted;  ///< beside 10Gi, of 14Gi now and 11Gi afterwards
  };
  for (const Case& each : std::vector<Case>{{resizing("8Gi", "2Gi", "2Gi"), "12Gi"},
                                            {resizing("8Gi", "2Gi", "2Gi", "lost"), "12Gi"},
                                            {resizing("4Gi", "2Gi", "2Gi"), "14Gi"},
                                            {resizing("4Gi", "2Gi", "2Gi", "Infeasible"), "12Gi"},
                                            {resizing("1Gi", "1Gi", "3Gi"), "13Gi"},
                                            {resizing("3Gi", "3Gi", "1Gi"), "13Gi"},
                                            {of_whole_pod("8Gi", "2Gi"), "12Gi"},
                                            {of_whole_pod("1Gi", "3Gi"), "13Gi"}}) {
    Scenario node;
    EXPECT_THAT(node.with(bound("other", "{}", "10Gi")).with(each.pod).findings(), IsEmpty()) << each.counted;
    EXPECT_THAT(node.reserving("kubeReserved: {memory: 5Gi}").findings(),
                is_only("PodsWouldNotFit", "pods request " + each.counted));
  }
}

TEST(Admission, GivesTheSameRoomToOneResizeOnly) {
  Scenario node;
  node.with(bound("other", "{}", "8Gi")).with(resizing("4Gi", "2Gi", "2Gi")).with(resizing("4Gi", "2Gi", "2Gi"));
  EXPECT_THAT(node.findings(), IsEmpty());
  EXPECT_THAT(node.reserving("kubeReserved: {memory: 3Gi}").findings(), is_only("PodsWouldNotFit", "request 14Gi"));
}

TEST(Admission, CountsEveryResizeWhenTheCheckpointOfAllocationsIsGone) {
  for (const char* reason : {"Deferred", "Infeasible"}) {
    Scenario node;
    node.with(resizing("8Gi", "2Gi", "2Gi", reason)).with(bound("other", "{}", "10Gi"));
    node.facts.checkpoints.actuated.value = node.facts.checkpoints.allocated.value = Json::object();
    EXPECT_THAT(node.findings(), IsEmpty());
    node.facts.checkpoints.allocated.value.reset();
    EXPECT_THAT(node.findings(), is_only("PodsWouldBeRejected", "kill default/other"));
    EXPECT_THAT(node.warnings(), ElementsAre(HasSubstr("is missing")));
  }
}

TEST(Admission, GoesByTheLabelsThatAStartWrites) {
  const std::string zone = "topology.kubernetes.io/zone";
  struct Case {
    std::string flag, selector, cause, warning, configuration = "{}";
  };
  for (const Case& each :
       std::vector<Case>{{zone + "=a", zone + ": b", R"(from "b" to "a")", "changes " + zone},
                         {zone + "=a", "tier: blue", "", "changes " + zone},
                         {zone + "=", zone + ": b", "removes " + zone, "removes " + zone},
                         {zone + "=b,tier=red", "tier: blue", "", ""},
                         {zone + "=a", zone + ": b", "", "", "registerNode: false"},
                         {"topology.kubernetes.io/region=r", zone + ": b", "", ""},
                         {"kubernetes.io/hostname=other", "kubernetes.io/hostname: a", "to \"other\"", "hostname"}}) {
    Scenario node(each.configuration, "v1.34.3", {"kubelet", "--node-labels=" + each.flag});
    node.with(bound("pod", "spec: {nodeSelector: {" + each.selector + "}}"));
    EXPECT_THAT(node.findings(),
                testing::Conditional(each.cause.empty(), IsEmpty(), is_only("PodsWouldBeRejected", each.cause)))
        << each.flag;
    EXPECT_THAT(node.warnings(),
                testing::Conditional(each.warning.empty(), IsEmpty(), ElementsAre(HasSubstr(each.warning))))
        << each.flag;
  }
}

TEST(Admission, KnowsThatAStartPutsTheHostNameLabelBack) {
  for (const auto& [flag, findings] : {std::pair{"--cloud-provider=external", 1}, {"--cloud-provider=gce", 0}}) {
    Scenario node("{}", "v1.30.3", {"kubelet", flag});
    kubelet::OwnNode& own = *node.facts.view.node;
    own.all_labels["kubernetes.io/hostname"] = "disk-7";
    own.labels = k8s::LabelSet(own.all_labels);
    node.with(bound("local", "spec: {nodeSelector: {kubernetes.io/hostname: disk-7}}"));
    EXPECT_THAT(node.findings(), testing::SizeIs(findings)) << flag;
  }
}

TEST(Admission, RejectsPodsThatArePinnedAsAWholeBefore138) {
  for (const auto& [version, findings] : {std::pair{"v1.37.2", 1}, {"v1.38.0", 0}}) {
    Scenario node("{cpuManagerPolicy: static, featureGates: {PodLevelResourceManagers: true}}", version);
    node.facts.checkpoints.cpu.value =
        yaml("{policyName: static, defaultCpuSet: 0-3, podEntries: {pod: {cpuSet: 4-7}}}");
    EXPECT_THAT(node.with(bound("pod")).with(bound("shared")).findings(), testing::SizeIs(findings)) << version;
  }
}

TEST(Admission, StopsAStaticPodThatNamesApiObjectsFrom134) {
  const auto findings = [](const std::string& spec, const char* version) {
    kubelet::BoundPod pod = kubelet::static_pod(yaml("{metadata: {name: vip}, spec: {" + spec + "}}"), "a");
    pod.phase = kubelet::BoundPod::Phase::Running;
    return Scenario("{}", version).with(pod).findings();
  };
  const auto stops = is_only("PodsWouldBeRejected", "may not name a ServiceAccount");
  EXPECT_THAT(findings("serviceAccountName: vip", "v1.33.4"), IsEmpty());
  EXPECT_THAT(findings("serviceAccountName: vip", "v1.34.0"), stops);
  EXPECT_THAT(findings("containers: [{envFrom: [{secretRef: {name: a, optional: true}}]}]", "v1.34.0"), stops);
  EXPECT_THAT(findings("volumes: [{name: secret, hostPath: {path: /secret}}]", "v1.34.0"), IsEmpty());
}

TEST(Probes, RefuseTheReleasesThatForgetAStartedSidecar) {
  const auto meshed = [](const std::string& more_spec = "", const std::string& probe = "startupProbe") {
    return bound("meshed", "spec: {" + more_spec + "initContainers: [{name: proxy, restartPolicy: Always, " + probe +
                               ": {}}]}\n"
                               "status: {initContainerStatuses: [{name: proxy, started: true, state: {running: "
                               "{startedAt: '2026-01-02T00:00:00Z'}}}]}");
  };
  for (const auto& [version, findings] :
       {std::pair{"v1.34.9", 0}, {"v1.35.0", 1}, {"v1.35.3-gke.1", 1}, {"v1.35.4", 0}, {"v1.36.0", 0}}) {
    EXPECT_THAT(Scenario("{}", version).with(meshed()).findings(), testing::SizeIs(findings)) << version;
  }
  EXPECT_THAT(
      Scenario("featureGates: {ChangeContainerStatusOnKubeletRestart: true}", "v1.35.2").with(meshed()).findings(),
      IsEmpty());
  EXPECT_THAT(Scenario("{}", "v1.35.2").with(meshed("restartPolicy: Never, ")).findings(), IsEmpty());
  EXPECT_THAT(Scenario("{}", "v1.35.2").with(meshed("", "readinessProbe")).findings(), IsEmpty());

  for (const auto& [running, findings] : {std::pair{"v1.33.4", 0}, {"v1.34.3", 1}, {"v1.35.4", 0}}) {
    Scenario upgraded("{}", running);
    upgraded.facts.next_release.reset();
    EXPECT_THAT(upgraded.with(meshed()).findings(), testing::SizeIs(findings)) << running;
  }

  Scenario restarted("{}", "v1.35.2");
  restarted.with(meshed()).facts.state.installation.process->started_at = k8s::parse_time("2026-01-03T00:00:00Z");
  EXPECT_THAT(restarted.findings(), IsEmpty());
  EXPECT_THAT(restarted.warnings(), ElementsAre(HasSubstr("default/meshed")));
  restarted.facts.view.node->release = kubelet::Release{34};
  EXPECT_THAT(restarted.findings(), is_only("PodsWouldBeRejected", "default/meshed"));
}

TEST(Probes, WarnOfAContainerInItsStartupPeriodFrom135) {
  Scenario node("{}", "v1.36.0");
  node.with(bound("slow", "spec: {containers: [{name: main, startupProbe: {}}]}"));
  EXPECT_THAT(node.warnings(), ElementsAre(testing::EndsWith("early: default/slow")));
  node.facts.view.pods->front().containers[0].has_started = true;
  EXPECT_THAT(node.warnings(), IsEmpty());
}

TEST(NewProgram, IsJudgedByWhatItsReleaseHasDropped) {
  struct Case {
    std::string flag, running, on_disk, cause;
  };
  for (const Case& each : std::vector<Case>{
           {"--containerd=/run/c.sock", "v1.36.2", "v1.37.0", "is 1.37, and the flag --containerd is unknown"},
           {"--containerd=/run/c.sock", "v1.36.2", "v1.36.3", ""},
           {"--containerd=/run/c.sock", "v1.36.2", "unknown", "may be 1.37"},
           {"--containerd=/run/c.sock", "v1.35.4", "unknown", ""},
           {"--pod_infra_container_image=pause", "v1.33.1", "v1.36.0", "unknown from 1.35"},
           {"--feature-gates=MemoryManager=true", "v1.35.4", "v1.36.0", "MemoryManager is unknown from 1.36"},
           {"--feature-gates=DynamicResourceAllocation=true", "v1.37.0", "v1.38.0", "the feature gate Dynamic"}}) {
    const Scenario node("{}", each.running, {"kubelet", each.flag});
    const auto found = kubelet::check_new_program({kubelet::parse_release(each.on_disk)}, node.facts.state,
                                                  node.facts.view.node->release);
    ASSERT_EQ(found.size(), each.cause.empty() ? 0 : 1) << each.flag << " " << each.on_disk;
    for (const kubelet::Finding& finding : found) EXPECT_THAT(finding.message, HasSubstr(each.cause));
  }
}

TEST(Checkpoints, OfTheNewestFormatGoByTheirData) {
  const auto findings = [](const std::string& data, std::uint32_t checksum) {
    const Json stored{{"policyName", "none"}, {"checksum", 0}, {"data", data}, {"dataChecksum", checksum}};
    Scenario node("cpuManagerPolicy: static", "v1.37.0");
    node.facts.checkpoints.cpu = kubelet::parse_checkpoint("cpu_manager_state", stored.dump());
    return node.findings();
  };
  const std::string whole =
      R"({"policyName":"static","defaultCpuSet":"0-3","entries":{"p":{"main":"4"}},"podEntries":{"p":{"cpuSet":"4-7"}}})";
  EXPECT_THAT(findings(whole, 120515511), IsEmpty());
  EXPECT_THAT(findings(whole, 1), is_only("KubeletWouldNotStart", "wrong checksum"));
  EXPECT_THAT(findings("{", 3017666942), is_only("KubeletWouldNotStart", "is damaged"));
}

TEST(Preflight, HoldsChargedHugePagesAgainstTheLimitAndNotAgainstAllocatable) {
  const Tree tree;
  const std::string pods = "/sys/fs/cgroup/kubepods/";
  const std::string stat = "anon 2147483648\nfile 0\nshmem 0\nfile_mapped 0\ninactive_file 0\n";
  tree.put("/sys/fs/cgroup/cgroup.controllers", "memory hugetlb\n");
  tree.put(pods + "memory.current", std::to_string(10 * kGi));
  tree.put(pods + "hugetlb.1GB.current", std::to_string(8 * kGi));
  tree.put(pods + "hugetlb.1GB.rsvd.current", std::to_string(8 * kGi));
  const auto charged = [&](const std::string& more_stat, const std::string& options) {
    tree.put(pods + "memory.stat", stat + more_stat);
    tree.put("/proc/1/mounts", "proc /proc proc rw 0 0\ncgroup2 /sys/fs/cgroup cgroup2 " + options + " 0 0\n");
    return host::Cgroups(tree.root()).charged("kubepods");
  };
  EXPECT_EQ(charged("", "rw").memory, Bytes{10 * kGi});
  EXPECT_EQ(charged("", "rw,memory_hugetlb_accounting").memory, Bytes{2 * kGi});

  Scenario node;
  node.facts.load.pods = charged("hugetlb 8589934592\n", "rw");
  node.facts.state.machine.huge_pages = Bytes{8 * kGi};
  EXPECT_THAT(node.reserving("kubeReserved: {memory: 5Gi}").findings(), IsEmpty());
  EXPECT_THAT(node.reserving("kubeReserved: {memory: 6100Mi}").findings(), is_only("PodsWouldNotFit", "pods use 2Gi"));
}

TEST(Admission, ComparesTaintsAsIntegersUnderTheGate) {
  const auto findings = [](const std::string& toleration, const std::string& gate) {
    Scenario node("featureGates: {TaintTolerationComparisonOperators: " + gate + "}", "v1.35.4");
    node.facts.view.node->taints.push_back({"sla", "900", "NoExecute"});
    return node.with(bound("pod", "spec: {tolerations: [{key: sla, " + toleration + "}]}")).findings().size();
  };
  EXPECT_EQ(findings("operator: Gt, value: '800'", "true"), 0);
  EXPECT_EQ(findings("operator: Lt, value: '1000'", "true"), 0);
  EXPECT_EQ(findings("operator: Gt, value: '900'", "true"), 1);
  EXPECT_EQ(findings("operator: Gt, value: '800'", "false"), 1);
}

}  // namespace
}  // namespace tare::test
