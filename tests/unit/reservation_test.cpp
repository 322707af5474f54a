#include <fmt/format.h>

#include "api/accounts.h"
#include "api/policy.h"
#include "posix/text.h"
#include "reservation/presets.h"
#include "support.h"

namespace tare::test {
namespace {

using reservation::Group;

reservation::Policy preset(std::string_view name) {
  return api::parse_policy(reservation::find_preset(name)->text, name).values;
}

reservation::Policy custom(const std::string& spec) { return api::read_values(document::Field(yaml(spec)), "custom"); }

reservation::Plan plan_on(const reservation::Policy& policy, std::int64_t cores, std::int64_t memory) {
  return reservation::make_plan(policy, {amounts({cores * 1000}, {memory})}, reservation::default_kubelet());
}

TEST(Quantity, PrintsAsTheApiServerDoes) {
  for (const auto& [text, printed] : Labels{{"1024Mi", "1Gi"},
                                            {"1.5Gi", "1536Mi"},
                                            {"0.5", "500m"},
                                            {"1e3", "1e3"},
                                            {"1000M", "1G"},
                                            {"+1", "1"},
                                            {".5Ki", "512"},
                                            {"1.", "1"},
                                            {"0Gi", "0"},
                                            {"0.1n", "1n"}}) {
    EXPECT_EQ(reservation::canonical(reservation::parse_quantity(text)), printed) << text;
  }
}

TEST(Quantity, RefusesWhatIsNotOneAndSaysWhatToWrite) {
  for (const auto& [text, advice] : Labels{{"8GB", "write 8Gi or 8G"},
                                           {"0.1mi", "not a quantity"},
                                           {"1.1.M", "not a quantity"},
                                           {"", "not a quantity"},
                                           {"-1Gi", "negative"},
                                           {"9Ei", "too large"},
                                           {"1e400", "too large"},
                                           {"100m", "write 100Mi"},
                                           {"1.5", "add a unit"}}) {
    EXPECT_THAT(
        complaint([&, &spelled = text] { static_cast<void>(reservation::parse_amount(Resource::Memory, spelled)); }),
        HasSubstr(advice));
  }
}

TEST(Quantity, RoundTrips) {
  EXPECT_TRUE(rc::check([] {
    const Resource resource = kResources.at(any(0, 3));
    const std::int64_t amount = any(0, 1 << 20) << any(0, 28);
    RC_ASSERT(reservation::read_amount(resource, reservation::format_amount(resource, amount)) == amount);
  }));
}

TEST(Accounts, TakeAPercentageThresholdThroughAFloatAsTheKubeletDoes) {
  EXPECT_EQ(reservation::threshold(Resource::Memory, "5%", 16 * kGi), 858993472);
  EXPECT_EQ(reservation::threshold(Resource::Memory, "100%", 16 * kGi), 0);
  EXPECT_TRUE(rc::check([] {
    const std::string percent = fmt::format("{}.{:03}", any(0, 99), any(0, 999));
    const std::int64_t total = any(1, std::int64_t{1} << 46);
    const float rate = std::stof(percent) / 100;
    RC_ASSERT(reservation::threshold(Resource::Storage, percent + "%", total) ==
              static_cast<std::int64_t>(static_cast<double>(total) * static_cast<double>(rate)));
  }));
}

TEST(Accounts, SubtractHugePagesAndLetReservedCpusOverride) {
  reservation::KubeletValues kubelet = reservation::default_kubelet();
  kubelet.reserved_cpus = Millicores{2000};
  const auto plan = reservation::make_plan(preset("vke"), {amounts({8000}, {16 * kGi}), {2 * kGi}}, kubelet);
  EXPECT_EQ(plan.accounts.allocatable.cpu(), Millicores{6000});
  EXPECT_EQ(plan.accounts.allocatable.memory(), Bytes{(16384 - 2 * 1331 - 300 - 2048) * kMi});
}

TEST(Accounts, AreInSyncWithinOnePercent) {
  const auto with = [](const std::string& memory) { return custom("kubeReserved: {memory: " + memory + "}").fixed; };
  EXPECT_TRUE(reservation::in_sync(with("1010Mi"), with("1000Mi")));
  EXPECT_FALSE(reservation::in_sync(with("1011Mi"), with("1000Mi")));
  EXPECT_FALSE(reservation::in_sync({}, with("1000Mi")));
}

TEST(Plan, GivesTheDefaultPresetsWorkedExample) {
  const auto plan = plan_on(preset("vke"), 112, 448 * kGi);
  const reservation::Values side{{"cpu", "1100m"}, {"memory", "8048Mi"}, {"pid", "1000"}};
  EXPECT_EQ(plan.own[Group::Kube], side);
  EXPECT_EQ(plan.own[Group::System], side);
  EXPECT_EQ(plan.accounts.eviction.memory(), Bytes{300 * kMi});
  EXPECT_EQ(plan.accounts.allocatable.memory(), Bytes{442356 * kMi});
  EXPECT_FALSE(plan.accounts.allocatable[Resource::Pid]);
}

TEST(Plan, HoldsEveryPublishedFigure) {
  const std::string table = posix::read_input(TARE_SOURCE "/tests/fixtures/policy-cases.tsv");
  const auto rows = posix::split(table, "\n");
  ASSERT_GT(rows.size(), 100U);
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const auto cells = posix::split(rows[i], "\t");
    const auto given = [&](std::size_t at, Resource r, const char* otherwise) {
      return reservation::read_amount(r, cells[at] == "-" ? otherwise : cells[at]);
    };
    reservation::Machine machine{amounts({given(1, Resource::Cpu, "8")}, {given(2, Resource::Memory, "512Gi")})};
    machine.capacity[Resource::Storage] = given(4, Resource::Storage, "100Gi");
    reservation::KubeletValues kubelet = reservation::default_kubelet();
    kubelet.max_pods = posix::to_integer(cells[3]);
    const Json plan = api::write_accounts(reservation::make_plan(preset(cells[0]), machine, kubelet).accounts, "");
    const auto field = posix::split(cells[5], ".");
    EXPECT_EQ(document::integer_at(plan, {field[0], field[1]}, -1), posix::to_integer(cells[6])) << rows[i];
  }
}

TEST(Plan, HoldsTheFiguresDerivedFromVendorsRules) {
  using Sizes = std::map<std::int64_t, std::int64_t>;
  for (const auto& [name, sizes] : std::map<std::string, Sizes>{
           {"openshift", {{1, 0}, {2, 1}, {6, 1}, {7, 2}, {8, 2}, {15, 3}, {16, 3}, {64, 5}, {256, 12}}},
           {"openshift-4.21",
            {{4, 1},
             {16, 1},
             {17, 2},
             {32, 2},
             {33, 3},
             {64, 4},
             {128, 8},
             {158, 8},
             {159, 9},
             {256, 10},
             {512, 16}}}}) {
    for (const auto& [total, reserved] : sizes) {
      EXPECT_EQ(plan_on(preset(name), 4, total * kGi + 900 * kMi).accounts.system.memory(), Bytes{reserved * kGi})
          << name << total;
    }
  }
  EXPECT_EQ(plan_on(preset("openshift"), 38, kGi).accounts.system.cpu(), Millicores{500});
  EXPECT_EQ(plan_on(preset("openshift"), 39, kGi).accounts.system.cpu(), Millicores{520});
  EXPECT_EQ(plan_on(preset("gke"), 1, 1000 * kMi).accounts.kube.memory(), Bytes{255 * kMi});
  EXPECT_EQ(plan_on(preset("gke"), 1, 1001 * kMi).accounts.kube.memory(), Bytes{250 * kMi});
}

TEST(Plan, PartsAddUpToCapacityAndSurviveTheTripToANode) {
  std::vector<reservation::Policy> policies;
  for (const auto name : reservation::preset_names()) policies.push_back(preset(name));
  ASSERT_EQ(policies.size(), 11U);
  EXPECT_TRUE(rc::check([&] {
    const reservation::Policy& policy = policies.at(any(0, 10));
    reservation::Machine machine{amounts({any(1, 512) * 1000}, {any(4 * kGi, 8192 * kGi)}), {any(0, 1) * kGi}};
    machine.capacity[Resource::Pid] = any(32768, 4194304);
    machine.capacity[Resource::Storage] = any(20 * kGi, 4096 * kGi);
    const auto a = reservation::make_plan(policy, machine, reservation::default_kubelet()).accounts;
    for (const Resource r : kResources) {
      RC_ASSERT(a.allocatable.of(r) + a.reserved(r) + (r == Resource::Memory ? a.huge_pages.value : 0) ==
                a.capacity.of(r));
    }
    const auto sent = api::read_values(document::Field(api::write_values(policy)), "sent");
    RC_ASSERT(reservation::make_plan(sent, machine, reservation::default_kubelet()).accounts == a);
  }));
}

TEST(Plan, LetsAFixedValueWinForItsOneKey) {
  const auto plan =
      plan_on(custom("{preset: vke, kubeReserved: {cpu: 0.5}, systemReserved: {memory: 5%}}"), 112, 448 * kGi);
  EXPECT_EQ(plan.own[Group::Kube], (reservation::Values{{"cpu", "500m"}, {"memory", "8048Mi"}, {"pid", "1000"}}));
  EXPECT_EQ(plan.own[Group::System].at("memory"), "22937Mi");
}

TEST(Plan, ReadsASteppedValueInAnySpacingAndOnlyFromSmallToLarge) {
  const auto spelled = [](std::string_view text) {
    return reservation::normalise_value(Group::Eviction, Resource::Memory, text);
  };
  EXPECT_EQ(spelled("1024Mi;2Gi  above 8192Mi ; 3Gi from 32Gi"), "1Gi; 2Gi above 8Gi; 3Gi from 32Gi");
  EXPECT_EQ(spelled("200Mi+100Mi per 32Gi"), "200Mi + 100Mi per 32Gi");
  EXPECT_THAT(complaint([&] { spelled("1Gi; 3Gi from 32Gi; 2Gi above 8Gi"); }), HasSubstr("small to large"));
  EXPECT_THAT(complaint([&] { spelled("1Gi;"); }), HasSubstr("not of the form"));
}

TEST(Plan, AppliesBoundsThenTheSplitThenRounding) {
  const auto policy = custom(
      "memory: {percent: 10, perPod: 1Mi, min: 2Gi, max: 4Gi, split: {kube: 75, system: 25}, round: {to: 100Mi}}");
  EXPECT_EQ(plan_on(policy, 1, 8 * kGi).own[Group::Kube].at("memory"), "1500Mi");
  EXPECT_EQ(plan_on(policy, 1, 30 * kGi).own[Group::Kube].at("memory"), "2300Mi");
  EXPECT_EQ(plan_on(policy, 1, 99 * kGi).own[Group::System].at("memory"), "1000Mi");
}

TEST(Policy, HasARevisionThatFollowsOnlyItsValues) {
  const auto revision = [](const std::string& spec) { return api::revision_of(custom(spec)); };
  EXPECT_EQ(revision("preset: vke"), api::revision_of(preset("vke")));
  EXPECT_EQ(revision("kubeReserved: {memory: 1024Mi}"), revision("{kubeReserved: {memory: 1Gi}, priority: 3}"));
  EXPECT_NE(revision("kubeReserved: {memory: 1025Mi}"), revision("kubeReserved: {memory: 1Gi}"));
}

// If one of these changed, upgrading Tare would start a rollout in every cluster that uses the preset.
TEST(Policy, PresetsKeepTheirRevisions) {
  std::string revisions;
  for (const auto name : reservation::preset_names())
    revisions += fmt::format("{} {}\n", name, api::revision_of(preset(name)));
  EXPECT_EQ(revisions, posix::read_input(TARE_SOURCE "/tests/fixtures/preset-revisions.txt"));
}

}  // namespace
}  // namespace tare::test
