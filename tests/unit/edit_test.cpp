#include "kubelet/discover/edit.h"

#include "kubelet/discover/environment_file.h"
#include "kubelet/discover/file_change.h"
#include "support.h"

namespace tare::test {
namespace {

using kubelet::FileChange;

TEST(Edit, ChangesOnlyOurKeys) {
  const Json patch = yaml("kubeReserved: {cpu: 50m, pid: '1000'}");
  for (const auto& [before, after] :
       Labels{{"# é\nkind: K # why\n\n# end\n",
               "# é\nkind: K # why\nkubeReserved:\n  cpu: 50m\n  pid: \"1000\"\n\n# end\n"},
              {"\xEF\xBB\xBFkubeReserved:\r\n    cpu: '1' # old\r\nz: 1",
               "\xEF\xBB\xBFkubeReserved:\r\n    cpu: '50m' # old\r\n    pid: \"1000\"\r\nz: 1"},
              {"kubeReserved: {memory: 1Gi}\n", "kubeReserved: {memory: 1Gi, cpu: 50m, pid: \"1000\"}\n"},
              {"kubeReserved:\na: 1\n", "kubeReserved: {cpu: 50m, pid: \"1000\"}\na: 1\n"},
              {"a: |\n  text\n", "a: |\n  text\nkubeReserved:\n  cpu: 50m\n  pid: \"1000\"\n"},
              {R"({"a":1})", R"({"a":1, "kubeReserved": {"cpu": "50m", "pid": "1000"}})"},
              {"{\n  \"a\": 1\n}\n",
               "{\n  \"a\": 1,\n  \"kubeReserved\": {\n    \"cpu\": \"50m\",\n    \"pid\": \"1000\"\n  }\n}\n"}}) {
    EXPECT_EQ(kubelet::patch_config(before, patch), after);
  }
}

TEST(Edit, RefusesWhatItCannotDoSafely) {
  for (const char* text : {"kubeReserved: &r {cpu: '1'}\nsystemReserved: *r\n", "r: &r {cpu: '1'}\nkubeReserved: *r\n",
                           "<<: {kubeReserved: {cpu: '1'}}\n", "- a\n", "", "a: [\n"}) {
    EXPECT_THROW(static_cast<void>(kubelet::patch_config(text, yaml("kubeReserved: {cpu: 50m}"))), kubelet::UnsafeEdit)
        << text;
  }
}

TEST(Edit, GivesTheOriginalPlusExactlyOurKeysAndCanBeTakenBack) {
  EXPECT_TRUE(rc::check([] {
    const auto values = [] {
      Json group = Json::object();
      for (const char* key : {"cpu", "memory", "pid"}) {
        if (any(0, 1) == 1) group[key] = std::to_string(any(1, 3)) + (any(0, 1) == 1 ? "Mi" : "");
      }
      return group;
    };
    Json original{{"apiVersion", "v1"}, {"kind", "K"}, {"list", {1, {{"cpu", "x"}}}}};
    Json patch = Json::object();
    for (const char* group : {"kubeReserved", "systemReserved"}) {
      if (any(0, 1) == 1) original[group] = values();
      if (const Json more = values(); !more.empty()) patch[group] = more;
    }
    const bool is_json = any(0, 1) == 1;
    std::string text;
    const std::string line_end =
        std::string(!is_json && any(0, 1) == 1 ? " # é" : "") + (any(0, 1) == 1 ? "\r\n" : "\n");
    for (const char c : is_json ? original.dump(static_cast<int>(any(-1, 4))) : document::to_yaml(original)) {
      text += c == '\n' ? line_end : std::string(1, c);
    }
    Json expected = original;
    expected.merge_patch(patch);
    const std::string edited = kubelet::patch_config(text, patch);
    RC_ASSERT((is_json ? Json::parse(edited) : yaml(edited)).dump() == expected.dump());
    const auto back = kubelet::take_back({FileChange::Kind::MainFile, "/f", text, edited}, " \n" + edited);
    RC_ASSERT(yaml(back.value()).dump() == original.dump());
  }));
}

TEST(TakeBack, KeepsWhatOthersWroteSince) {
  const FileChange change{FileChange::Kind::MainFile, "/f", "kubeReserved: {cpu: '1'}\n",
                          "kubeReserved: {cpu: '2', memory: 1Gi}\n"};
  EXPECT_EQ(kubelet::take_back(change, change.after), change.before);
  EXPECT_EQ(kubelet::take_back(change, "kubeReserved: {cpu: '2', memory: 3Gi}\nmaxPods: 9\n"),
            "kubeReserved: {cpu: '1', memory: 3Gi}\nmaxPods: 9\n");
  EXPECT_EQ(kubelet::take_back(change, std::nullopt), std::nullopt);
}

TEST(TakeBack, KeepsTheDefaultSignalsBesideSomeonesOwn) {
  const FileChange change{FileChange::Kind::MainFile, "/f", "a: 1\n",
                          "a: 1\nevictionHard: {memory.available: 1Gi, nodefs.available: 10%}\n"};
  const Json left =
      yaml(kubelet::take_back(change, "a: 1\nevictionHard: {memory.available: 2Gi, nodefs.available: 10%}\n").value());
  EXPECT_EQ(left["evictionHard"]["memory.available"], "2Gi");
  EXPECT_EQ(left["evictionHard"]["nodefs.available"], "10%");
}

TEST(EnvironmentFile, EditsFlagsInPlaceAndBack) {
  const Json patch = yaml("{kubeReserved: {memory: 2Gi, pid: '9'}, systemReserved: {cpu: 1m}}");
  for (const auto& [before, after] :
       Labels{{"# A=--kube-reserved=cpu=9\nA=--v=2 --kube-reserved=memory=1Gi,cpu=1 --kube-reserved-cgroup=/k\n",
               "# A=--kube-reserved=cpu=9\nA=--v=2 --kube-reserved=memory=2Gi,cpu=1,pid=9 --system-reserved=cpu=1m "
               "--kube-reserved-cgroup=/k\n"},
              {"A=\"--x \\\n --kube-reserved memory=1Gi\"\r\n",
               "A=\"--x \\\n --kube-reserved memory=2Gi,pid=9 --system-reserved=cpu=1m\"\r\n"},
              {"A=\"--kube-reserved='memory=1Gi'\"",
               "A=\"--kube-reserved='memory=2Gi,pid=9' --system-reserved=cpu=1m\""}}) {
    EXPECT_EQ(kubelet::patch_flag_groups(before, patch), after);
    EXPECT_EQ(kubelet::take_back({FileChange::Kind::Environment, "/f", before, after}, "B=1\n" + after),
              "B=1\n" + before);
  }
}

}  // namespace
}  // namespace tare::test
