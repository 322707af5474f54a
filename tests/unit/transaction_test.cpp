#include "kubelet/change/transaction.h"

#include <sys/wait.h>

#include "api/policy.h"
#include "kubelet/change/proposal.h"
#include "posix/subprocess.h"
#include "support.h"

namespace tare::test {
namespace {

using kubelet::Outcome;

// A kubelet that takes one value from a flag and the rest from its main file, so that a change has two files.
class FakeNode : public kubelet::Systemd {
 public:
  static constexpr const char* kMain = "/var/lib/kubelet/config.yaml";
  static constexpr const char* kFlags = "/etc/default/kubelet";

  FakeNode() {
    tree.put("/etc/systemd/system/kubelet.service",
             "[Service]\nEnvironmentFile=/etc/default/kubelet\nExecStart=/bin/kubelet "
             "--config=/var/lib/kubelet/config.yaml $ARGS\n");
    tree.put(kMain, "kind: KubeletConfiguration\n");
    tree.put(kFlags, "ARGS=--kube-reserved=cpu=10m\n# \xFF is not UTF-8\n");
    old_files = files();
    const kubelet::Goal goal{.policy = api::read_values(document::Field(yaml("preset: vke")), "vke"),
                             .record = {.name = "vke"}};
    change = kubelet::propose(kubelet::take_survey(tree.root(), {}, {}), {}, goal, {}, {}, *this).change;
    change.unit = "kubelet.service";
    change.expect_new.has_node = change.expect_old.has_node = false;
    for (const char* path : {kMain, kFlags}) {
      for (const auto& file : change.files) {
        if (file.path == path) new_files.push_back(file.after);
      }
    }
  }

  [[nodiscard]] std::optional<std::string> obstacle() const override { return std::nullopt; }
  void reload() override {}
  void restart(const std::string& unit) override {
    if (unit == change.unit) running_on = files(), ++pid;
  }
  void stop(const std::string& /*unit*/) override {}

  [[nodiscard]] std::vector<kubelet::Content> files() const { return {tree.get(kMain), tree.get(kFlags)}; }

  std::optional<kubelet::Transaction> begin(const std::function<void(std::string_view)>& on_step =
                                                [](std::string_view) {}) {
    const auto observe = [this] {
      const bool is_up = !rejects_new || running_on != new_files;
      return kubelet::Observation{.process = is_up ? std::optional(host::ProcessId{pid}) : std::nullopt};
    };
    return kubelet::Transaction::begin({tree.root(), *this, observe, on_step, {{}, {}}});
  }

  // As if the process had been killed on reaching `step`.
  void abandon_at(kubelet::Step step) {
    const auto die = [&](std::string_view text) {
      if (text == describe(step)) throw kubelet::Interrupted();
    };
    EXPECT_THROW(begin(die)->run(change), kubelet::Interrupted);
  }

  void run_guard(const char* occasion) const {
    tree.put("/bin/systemctl", "#!/bin/sh\necho \"$@\" >>" + tree.at("/calls") + "\n");
    std::filesystem::permissions(tree.at("/bin/systemctl"), std::filesystem::perms::owner_all);
    posix::run_program({"/bin/sh", tree.at("/var/lib/tare/guard.sh"), occasion}, std::chrono::seconds(20),
                       {"PATH=" + tree.at("/bin") + ":/usr/bin:/bin"});
  }

  Tree tree;
  kubelet::Change change;
  std::vector<kubelet::Content> old_files, new_files, running_on;
  bool rejects_new = false;
  std::int64_t pid = 1;
};

// False once the fault lies past the last operation.
bool run_with_fault(FakeNode& node, Fault::Kind kind, int at) {
  const pid_t child = ::fork();
  if (child == 0) {
    fault() = {kind, at};
    complaint([&] { node.begin()->run(node.change); });
    ::_exit(fault().seen > at ? kKilled : 0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  EXPECT_TRUE(status == 0 || WEXITSTATUS(status) == kKilled);
  return status != 0;
}

class EveryFault : public testing::TestWithParam<std::tuple<Fault::Kind, bool>> {};

TEST_P(EveryFault, LeavesTheFilesWhollyOldOrWhollyNew) {
  const auto [kind, rejects] = GetParam();
  int at = 0;
  for (bool reached = true; reached; ++at) {
    FakeNode node;
    node.rejects_new = rejects;
    reached = run_with_fault(node, kind, at);
    for (std::size_t i = 0; i < 2; ++i)
      ASSERT_THAT(node.files()[i], testing::AnyOf(node.old_files[i], node.new_files[i])) << at;

    auto next = node.begin();
    next->recover(true);
    ASSERT_FALSE(next->journal().pending) << at;
    const bool is_new = next->journal().standing.applied.has_value();
    ASSERT_EQ(node.files(), is_new ? node.new_files : node.old_files) << at;
    ASSERT_FALSE(rejects && is_new) << at;
    ASSERT_THAT(posix::list_folder(node.tree.at("/var/lib/kubelet")), ElementsAre("config.yaml")) << at;
  }
  EXPECT_GT(at, 100);
}

INSTANTIATE_TEST_SUITE_P(
    Transaction, EveryFault,
    testing::Combine(testing::Values(Fault::Kind::Kill, Fault::Kind::FullDisk, Fault::Kind::IoError), testing::Bool()));

TEST(Transaction, RollsBackAKubeletThatDoesNotComeUp) {
  FakeNode node;
  node.rejects_new = true;
  const Outcome outcome = node.begin()->run(node.change);
  EXPECT_EQ(outcome.kind, Outcome::Kind::RolledBack);
  EXPECT_EQ(outcome.message, "no new kubelet is running");
  EXPECT_EQ(node.running_on, node.old_files);
}

TEST(Transaction, LetsOneRunAtATime) {
  FakeNode node;
  const auto first = node.begin();
  EXPECT_TRUE(first);
  EXPECT_FALSE(node.begin());
}

TEST(Transaction, DoesNotOverwriteAnEditMadeSinceItsPlan) {
  FakeNode node;
  node.tree.put(FakeNode::kMain, "maxPods: 9\n");
  EXPECT_EQ(node.begin()->run(node.change).kind, Outcome::Kind::Failed);
  EXPECT_THAT(node.files(), ElementsAre("maxPods: 9\n", node.old_files[1]));
  EXPECT_EQ(node.pid, 1);
}

TEST(Guard, RestoresOnTheThirdStartAndThenCannotBeConfirmed) {
  FakeNode node;
  node.abandon_at(kubelet::Step::Verify);
  node.run_guard("start");
  node.run_guard("start");
  EXPECT_EQ(node.files(), node.new_files);
  node.run_guard("start");
  EXPECT_EQ(node.files(), node.old_files);
  EXPECT_EQ(node.begin()->recover(true).value().kind, Outcome::Kind::RolledBack);
}

TEST(Guard, RestoresOnTheFirstStartAfterAReboot) {
  FakeNode node;
  node.abandon_at(kubelet::Step::Restart);
  node.tree.put("/proc/sys/kernel/random/boot_id", "second\n");
  node.run_guard("start");
  EXPECT_EQ(node.files(), node.old_files);
}

TEST(Guard, RestartsAtItsDeadlineAndLeavesAnEditedFileToTare) {
  FakeNode node;
  node.abandon_at(kubelet::Step::Verify);
  node.tree.put(FakeNode::kMain, node.new_files[0].value() + "maxPods: 9\n");
  node.run_guard("deadline");
  EXPECT_THAT(node.tree.get("/calls").value(), HasSubstr("restart -- kubelet.service"));
  EXPECT_THAT(node.files(), ElementsAre(node.new_files[0].value() + "maxPods: 9\n", node.old_files[1]));
  node.begin()->recover(true);
  EXPECT_THAT(node.running_on, ElementsAre("kind: KubeletConfiguration\nmaxPods: 9\n", node.old_files[1]));
}

TEST(Guard, DoesNothingOnceTheChangeIsConfirmed) {
  FakeNode node;
  node.abandon_at(kubelet::Step::Commit);
  node.run_guard("deadline");
  EXPECT_EQ(node.files(), node.new_files);
  EXPECT_FALSE(node.tree.get("/calls"));
}

// The fixture is format 1 as it was first written. It must stay readable, and must not be edited.
TEST(Journal, OpensFormatOneWholeAndRefusesALaterOne) {
  Json stored = Json::parse(posix::read_input(TARE_SOURCE "/tests/fixtures/journal-1.json"));
  const kubelet::Journal journal = kubelet::journal_from_json(stored);
  EXPECT_TRUE(journal.pending && journal.failure && journal.standing.previous && journal.unloaded);
  EXPECT_EQ(kubelet::to_json(journal), stored);
  stored["formatVersion"] = 2;
  EXPECT_THAT(complaint([&] { static_cast<void>(kubelet::journal_from_json(stored)); }), HasSubstr("upgrade Tare"));
}

}  // namespace
}  // namespace tare::test
