#include "api/sizing.h"

#include <fmt/format.h>

#include "sizing/affinity.h"
#include "sizing/decision.h"
#include "sizing/settle.h"
#include "sizing/values.h"
#include "support.h"

namespace tare::test {
namespace {

using Health = sizing::NodeClass::Health;

sizing::Spec vald(const std::string& more) {
  return api::read_sizing(document::Field(yaml("spec: {product: vald, " + more + "}")));
}

sizing::PoolCapacity pool_of(int ready, int draining = 0, std::int64_t room = 30 * kGi) {
  sizing::PoolCapacity pool_capacity;
  for (int i = 0; i < ready + draining; ++i)
    pool_capacity.count({{16000}, {32 * kGi}, {15000}, {room}, i < ready ? Health::Ready : Health::Draining}, 1);
  return pool_capacity;
}

// The agents are the first group, and the gateway the last.
std::vector<sizing::GroupPlan> plans_for(const sizing::Spec& spec, const sizing::PoolCapacity& pool_capacity = {}) {
  std::vector<sizing::Situation> situations;
  for (const auto& group : spec.groups)
    situations.push_back({group.pool.machines.value_or(pool_capacity.smallest(false)), pool_capacity});
  return sizing::make_plans(spec, situations);
}

std::string reasons(const std::vector<sizing::Finding>& findings) {
  std::string text;
  for (const auto& finding : findings) text += std::string(name_of(finding.reason)) + " ";
  return text;
}

TEST(Sizing, SharesANodeInExactArithmetic) {
  for (const auto& row : std::vector<std::array<const char*, 6>>{{"16", "10000M", "2", "4800m", "9600m", "3G"},
                                                                 {"8", "10000M", "2", "2400m", "4800m", "3G"},
                                                                 {"16", "10000M", "1", "9600m", "9600m", "6G"},
                                                                 {"16", "10000M", "4", "2400m", "9600m", "1500M"},
                                                                 {"16", "32Gi", "2", "4800m", "9600m", "10308M"},
                                                                 {"4", "8Gi", "2", "1200m", "2400m", "2577M"},
                                                                 {"6", "16Gi", "2", "1800m", "3600m", "5154M"},
                                                                 {"4", "8Gi", "3", "800m", "2400m", "1718M"},
                                                                 {"3920m", "16Gi", "2", "1176m", "2352m", "5154M"},
                                                                 {"10", "9999996670", "2", "3", "6", "3G"}}) {
    const auto spec =
        vald(fmt::format("pools: {{agent: {{machines: {{count: 1, cpu: {}, memory: {}}}}}}}, roles: {{agent: {{config: "
                         "{{podsPerNode: {}}}}}}}",
                         row[0], row[1], row[2]));
    EXPECT_EQ(plans_for(spec)[0].fields["resources"],
              (Json{{"requests", {{"cpu", row[3]}, {"memory", row[5]}}}, {"limits", {{"cpu", row[4]}}}}));
  }
}

TEST(Sizing, MakesTheGatewayFollowTheAgents) {
  for (const auto& [agents, least, most] : std::vector<std::array<int, 3>>{{1, 1, 2}, {2, 1, 4}, {6, 3, 12}}) {
    EXPECT_EQ(
        plans_for(vald("roles: {agent: {config: {podsPerNode: 1}}}"), pool_of(agents)).back().fields["autoscaling"],
        (Json{{"minReplicas", least}, {"maxReplicas", most}}));
  }
}

TEST(Sizing, FallsBackToTheGeneralPoolForSizeAndPlacement) {
  const std::string general =
      "general: {nodeSelector: {pool: general}, tolerations: [{operator: Exists}], machines: {count: 3, cpu: 4, "
      "memory: 8Gi}}";
  for (const char* agent : {"", ", agent: {nodeSelector: {pool: vectors}, machines: {count: 0}}"}) {
    const Json fields = plans_for(vald("pools: {" + general + agent + "}"))[0].fields;
    EXPECT_EQ(fields["replicas"], 6);
    EXPECT_EQ(fields["nodeSelector"], yaml("pool: general"));
    EXPECT_EQ(fields["tolerations"], yaml("[{operator: Exists}]"));
  }
}

TEST(Sizing, SizesMixedNodesForTheSmallestAndSaysWhatThatStrands) {
  sizing::PoolCapacity pool_capacity = pool_of(2);
  pool_capacity.count(sizing::NodeClass{{8000}, {16 * kGi}, {8000}, {15 * kGi}}, 1);
  const auto plan = plans_for(vald(""), pool_capacity)[0];
  EXPECT_EQ(plan.fields["resources"]["requests"], yaml("{cpu: 2400m, memory: 5154M}"));
  EXPECT_THAT(plan.warnings.at(0).message, HasSubstr("strands 9600m CPU and 19.2Gi"));
}

TEST(Sizing, GivesTheLargestRatioThatFits) {
  EXPECT_THAT(plans_for(vald(""), pool_of(2, 0, 16 * kGi))[0].obstacle.value().message,
              testing::EndsWith("that fits is 0.49"));
  EXPECT_FALSE(plans_for(vald("roles: {agent: {config: {resourceRatio: 0.49}}}"), pool_of(2, 0, 16 * kGi))[0].obstacle);
}

TEST(Sizing, ForecastsWhenThePoolIsFull) {
  sizing::PoolCapacity pool_capacity = pool_of(2);
  pool_capacity.count(sizing::Use{{24 * kGi}, {12 * kGi}, kMi}, 1);
  const auto forecast = plans_for(vald("forecastHorizon: 24h"), pool_capacity)[0].forecast.value();
  EXPECT_EQ(forecast.until_full, Seconds(36 * 1024));
  EXPECT_EQ(forecast.nodes_needed, 4);  // 24Gi + 84.4Gi, at 30Gi a node
}

TEST(Sizing, ForecastsNoFurtherThanTheShortestHistoryAllows) {
  const auto with = [](Seconds horizon) {
    sizing::PoolCapacity pool_capacity = pool_of(2);
    pool_capacity.count(sizing::Use{{24 * kGi}, {12 * kGi}, kMi, kMi / 2, 2 * kMi, horizon}, 1);
    pool_capacity.count(sizing::Use{.horizon = Seconds(1)}, 1);  // it does not grow
    return sizing::forecast(pool_capacity, std::chrono::hours(24)).value();
  };
  const auto brief = with(std::chrono::hours(1));
  EXPECT_EQ(std::tuple(brief.horizon, brief.nodes_needed, brief.until_full.has_value()),
            std::tuple(Seconds(3600), 1, false));
  const auto full = with(std::chrono::hours(48));
  EXPECT_THAT((std::array{full.earliest, full.until_full, full.latest}),
              ElementsAre(Seconds(18 * 1024), Seconds(36 * 1024), Seconds(72 * 1024)));
}

TEST(Placement, CountsOnlyNodesThatAdmitThePods) {
  const sizing::Placement placement(yaml(R"({tolerations: [{key: ours, value: x}], affinity: {nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: disks, operator: Gt, values: ['1']}]}]}}}})"));
  const auto admits = [&](const char* disks, const k8s::Taint& taint) {
    return placement.admits({.labels = k8s::LabelSet(Labels{{"disks", disks}}), .taints = {taint}});
  };
  EXPECT_TRUE(admits("2", {"ours", "x", "NoSchedule"}));
  EXPECT_TRUE(admits("2", {"node.kubernetes.io/unschedulable", "", "NoSchedule"}));
  EXPECT_FALSE(admits("1", {"ours", "x", "NoSchedule"}));
  EXPECT_FALSE(admits("2", {"ours", "y", "NoExecute"}));
}

// N, P and A are a member with terms, and B another A. In lower case a member is {}; after "!" it is null.
Json affinity_of(std::string_view code) {
  if (code == "-") return nullptr;
  Json affinity = Json::object();
  for (std::size_t i = 0; i < code.size(); ++i) {
    const auto member =
        std::min<std::size_t>(std::string_view("NPAB").find(static_cast<char>(std::toupper(code[i]))), 2);
    if (code[i] == '!') continue;
    affinity[sizing::kAffinityMembers.at(member)] = i > 0 && code[i - 1] == '!' ? Json()
                                                    : std::islower(code[i]) != 0
                                                        ? Json::object()
                                                        : Json{{sizing::kPreferred, {std::string(1, code[i])}}};
  }
  return affinity;
}

TEST(Affinity, EachLayerReplacesTheOneBeneathWhole) {
  const char* anti = "role:podAntiAffinity;";
  for (const auto& row :
       std::vector<std::array<const char*, 5>>{{"A", "-", "-", "A", ""},
                                               {"-", "-", "-", "-", ""},
                                               {"-", "-", "N", "N", ""},
                                               {"A", "-", "N", "N", "role group:podAntiAffinity;"},
                                               {"PA", "N", "-", "N", "role:podAffinity and podAntiAffinity;"},
                                               {"-", "NA", "P", "P", "role group:nodeAffinity and podAntiAffinity;"},
                                               {"A", "-", "", "", ""},
                                               {"A", "", "N", "N", ""},
                                               {"A", "NB", "-", "NB", ""},
                                               {"A", "Na", "-", "N", ""},
                                               {"A", "N!A", "-", "N", anti},
                                               {"NA", "n", "-", "", ""},
                                               {"A", "N", "P", "P", "role:podAntiAffinity;role group:nodeAffinity;"},
                                               {"A", "N", "NA", "NA", anti},
                                               {"An", "P", "-", "P", anti}}) {
    std::vector<sizing::Finding> warnings;
    const sizing::RoleGroup group{.role = "r",
                                  .name = "g",
                                  .product_affinity = affinity_of(row[0]),
                                  .role_affinity = affinity_of(row[1]),
                                  .group_affinity = affinity_of(row[2])};
    EXPECT_EQ(sizing::fold_affinity(group, warnings), affinity_of(row[3])) << row[0] << row[1] << row[2];
    std::string said;
    for (const auto& [reason, text] : warnings) {
      const auto between = [&message = text](std::string_view a, std::string_view b) {
        return message.substr(message.find(a) + a.size(), message.find(b) - message.find(a) - a.size());
      };
      said += between("role r, group g: the ", " layer") + ":" + between("drops ", "; restate") + ";";
    }
    EXPECT_EQ(said, row[4]);
  }
}

TEST(Affinity, WarnsWhenRequiredAntiAffinityLeavesTooFewNodes) {
  const auto warnings = [](const char* pods) {
    return reasons(
        plans_for(vald(fmt::format("roles: {{agent: {{config: {{podsPerNode: {}, affinity: {{podAntiAffinity: {{{}: "
                                   "[{{topologyKey: kubernetes.io/hostname, labelSelector: {{}}}}]}}}}}}}}}}",
                                   pods, sizing::kRequired)),
                  pool_of(3))[0]
            .warnings);
  };
  EXPECT_EQ(warnings("2"), "AntiAffinityUnsatisfiable ");
  EXPECT_EQ(warnings("1"), "");
}

TEST(Sizing, RefusesMistakesAtAnyDepth) {
  for (const auto& [spec, cause] :
       Labels{{"roles: {agent: {config: {resourceRatio: 1.1}}}", "above 0 and at most 1"},
              {"roles: {agent: {config: {resourceRatio: 0}}}", "above 0"},
              {"roles: {agent: {config: {podsPerNode: 0}}}", "from 1 to"},
              {"roles: {agent: {config: {share: {resources: []}}}}", "is empty"},
              {"roles: {agent: {config: {share: {limits: {cpu: Requests}}}}}", "did you mean \"Request\""},
              {"roles: {agent: {config: {share: {resources: [cpu], limits: {memory: Keep}}}}}", "is not shared"},
              {"roles: {agnet: {}}", "did you mean \"agent\""},
              {"pools: {agents: {}}", "did you mean \"agent\""},
              {"roles: {agent: {pool: x}}", "is not known"},
              {"roles: {agent: {config: {affinity: {nodeAfinity: {}}}}}", "affinity.nodeAfinity is not a known field"},
              {"roles: {agent: {config: {affinity: {podAffinity: {oops: []}}}, roleGroups: {g: {config: {affinity: "
               "{}}}}}}",
               "podAffinity.oops"},
              {"roles: {agent: {target: {name: ../other}}}", "is not a name"},
              {"roles: {agent: {roleGroups: {a: {}, b: {}}}}", "already the target"}}) {
    EXPECT_THAT(complaint([&text = spec] { static_cast<void>(vald(text)); }), HasSubstr(cause));
  }
}

TEST(Settle, WaitsOutJoinsAndDeparturesAndRidesOutASurge) {
  sizing::Settled settled;
  const auto at = [&](int minute, int ready, int draining = 0) {
    settled = sizing::settle(settled, pool_of(ready, draining), {}, Time(std::chrono::minutes(minute)));
    return settled.count.value;
  };
  EXPECT_EQ(at(1, 2, 1), 3) << "the first plan counts every node at once";
  for (int minute = 2; minute < 120; minute += 20) {  // add one, drain one for a quarter of an hour, delete it
    EXPECT_THAT((std::array{at(minute, 4), at(minute + 2, 3, 1), at(minute + 17, 3, 1), at(minute + 18, 3)}),
                testing::Each(3));
  }
  EXPECT_THAT((std::array{at(200, 5, 1), at(260, 5, 1)}), testing::Each(3)) << "no growth during a drain";
  EXPECT_THAT((std::array{at(300, 4), at(305, 4), at(306, 4)}), ElementsAre(3, 3, 4));
  EXPECT_THAT((std::array{at(400, 3, 1), at(430, 3, 1), at(431, 3, 1)}), ElementsAre(4, 4, 3));
  EXPECT_THAT((std::array{at(500, 0), at(900, 0)}), testing::Each(3)) << "never zero";
}

sizing::Decision decision_for(const std::string& config, const std::string& fields,
                              const sizing::PoolCapacity& pool_capacity = pool_of(3)) {
  const sizing::Spec spec = vald("roles: {agent: {config: {" + config + "}}}");
  return sizing::decide(spec.groups[0], plans_for(spec, pool_capacity)[0],
                        {{}, pool_capacity, sizing::Workload{yaml(fields)}});
}

TEST(Decision, HoldsWhatWouldLoseDataAndLetsTheRestGoAhead) {
  const auto small = decision_for("maxReplicas: 9", "{replicas: 2, resources: {requests: {memory: 4Gi}}}");
  EXPECT_EQ(small.changes, yaml("replicas: 6"));
  EXPECT_EQ(reasons(small.held), "RestartNotAllowed ");
  EXPECT_EQ(reasons(decision_for("maxReplicas: 9", "{replicas: 2, resources: {requests: {memory: 20Gi}}}").held),
            "RestartNotAllowed PodsWouldNotFit ");
  EXPECT_EQ(reasons(decision_for("maxReplicas: 9, allowRestart: true", "replicas: 20").held), "ScaleDownNotAllowed ");
  EXPECT_EQ(decision_for("maxReplicas: 5, allowScaleDown: true", "replicas: 20").changes, yaml("replicas: 5"));
  EXPECT_THAT(decision_for("allowRestart: true", "replicas: 2").changes, IsEmpty());
}

TEST(Decision, HoldsAFollowersLowerMaximumUntilScalingDownIsAllowed) {
  const auto gateway = [](const std::string& config, int most) {
    const sizing::Spec spec = vald("roles: {gateway-lb: {config: {" + config + "}}}");
    const sizing::Workload workload{Json{{"autoscaling", {{"minReplicas", 1}, {"maxReplicas", most}}}}};
    const sizing::GroupPlan plan{Json{{"autoscaling", plans_for(spec, pool_of(3)).back().fields["autoscaling"]}}};
    return sizing::decide(spec.groups.back(), plan, {{}, pool_of(3), workload});
  };
  const Json planned = yaml("autoscaling: {minReplicas: 3, maxReplicas: 12}");
  EXPECT_EQ(gateway("allowScaleDown: false", 4).changes, planned);
  EXPECT_THAT(gateway("allowScaleDown: false", 20).changes, IsEmpty());
  EXPECT_EQ(reasons(gateway("allowScaleDown: false", 20).held), "ScaleDownNotAllowed ");
  EXPECT_EQ(gateway("allowScaleDown: true", 20).changes, planned);
}

TEST(Decision, RemovesTheMemoryLimitKeepsOtherResourcesAndIgnoresSmallDifferences) {
  const auto resources = [](const std::string& current, const sizing::PoolCapacity& pool_capacity = pool_of(3)) {
    return decision_for("maxReplicas: 9, allowRestart: true", "{replicas: 6, resources: " + current + "}",
                        pool_capacity)
        .changes["resources"];
  };
  EXPECT_EQ(resources("{limits: {memory: 1Gi, gpu: '1'}}"),
            yaml("{requests: {cpu: 4800m, memory: 10308M}, limits: {cpu: 9600m, gpu: '1'}}"));
  EXPECT_EQ(resources("{requests: {cpu: '4.8', memory: 10300M}, limits: {cpu: 9600m}}"), Json());
  sizing::PoolCapacity measured = pool_of(3);
  measured.count(sizing::Use{{11 * kGi}, {11 * kGi}}, 1);
  EXPECT_EQ(resources("{requests: {memory: 12Gi}}", measured)["requests"], yaml("{cpu: 4800m, memory: 12Gi}"));
}

TEST(Values, ClearTheChartsAffinityAndNeverStoreANull) {
  const sizing::RoleGroup agent = vald("").groups[0];
  Json values = yaml("agent: {minReplicas: 20, resources: {limits: {memory: 1Gi}}, ngt: {dimension: 8}}");
  const Json changes = yaml("{replicas: 6, affinity: {}, resources: {limits: {cpu: '1'}}}");
  values.merge_patch(sizing::values_patch(agent, values, changes, sizing::Renderer::Chart));
  EXPECT_EQ(values["agent"]["resources"], changes["resources"]);
  EXPECT_EQ(values["agent"]["maxReplicas"], 6);
  EXPECT_EQ(values["agent"]["ngt"]["dimension"], 8);
  EXPECT_EQ(values["agent"]["affinity"]["podAntiAffinity"][sizing::kPreferred], Json::array());
  EXPECT_THAT(sizing::values_patch(agent, values, changes, sizing::Renderer::Chart), IsEmpty());
}

}  // namespace
}  // namespace tare::test
