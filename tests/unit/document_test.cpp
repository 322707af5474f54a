#include "document/encoding.h"
#include "document/field.h"
#include "document/stream.h"
#include "posix/file.h"
#include "posix/text.h"
#include "support.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace tare::test {
namespace {

TEST(Yaml, ReadsOrdinaryFilesAlike) {
  const Json expected = yaml("{a: 1, b: [x, '2']}");
  for (const char* text :
       {"a: 1\r\nb: [x, '2']\r\n", "\xEF\xBB\xBF# é\na: 1\nb:\n- x # why\n- \"2\"",
        "{\n\t\"a\":1,\n\t\"b\": [\"x\",\"2\"]\n}", "---\n---\nb: [x, !!str 2]\n<<: {a: 1}\n...\n"}) {
    EXPECT_EQ(yaml(text), expected) << text;
  }
}

TEST(Yaml, RefusesHostileAndBrokenTextWithItsLine) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    const std::string last = "*a" + std::to_string(i - 1);
    bomb += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [" + last + "," + last + "," + last + "," + last +
            "]\n";
  }
  for (const auto& [text, cause] : Labels{{"a: 1\nb: 2\na: 3\n", "test:3: duplicate key \"a\""},
                                          {std::string(65, '[') + std::string(65, ']'), "deeper than 64"},
                                          {bomb, "aliases expand"},
                                          {"a:\n\tb: 1\n", "test:2: a tab"},
                                          {"a: *b\n", "no anchor"},
                                          {"a: 1\nb: \xFF\n", "test:2: not UTF-8"}}) {
    EXPECT_THAT(complaint([&spelled = text] { yaml(spelled); }), HasSubstr(cause));
  }
  EXPECT_EQ(complaint([] { yaml(std::string(64, '[') + std::string(64, ']')); }), "");
}

TEST(Yaml, KeepsTextAsText) {
  for (const char* text :
       {"yes", "n", "1e3", "0x1F", "1000", "2001-01-01", "a: b", "# c", "", "null", "*x", "é\n\"", "<<"}) {
    const Json value{{text, {text, {{"k", text}}}}};
    EXPECT_EQ(yaml(document::to_yaml(value)), value) << text;
  }
}

TEST(Field, NamesTheFileLineAndNearestKey) {
  const auto documents = document::parse_documents("spec:\n  tiers:\n  - {upTo: 1}\n  - upto: 2\n", "p.yaml");
  EXPECT_EQ(complaint([&] {
              document::Field(documents[0])["spec"]["tiers"].items()[1].allow_only({"upTo", "percent"});
            }),
            "p.yaml:4: spec.tiers[1].upto is not a known field; did you mean \"upTo\"?");
}

TEST(Root, FollowsLinksWithoutLeavingIt) {
  const Tree tree;
  tree.put("/real/file", "inside");
  std::filesystem::create_symlink("/real", tree.at("/absolute"));
  std::filesystem::create_symlink("../../../../real/file", tree.at("/real/climbing"));
  std::filesystem::create_symlink("loop", tree.at("/loop"));
  EXPECT_EQ(tree.root().read("/absolute/climbing"), "inside");
  EXPECT_THAT(complaint([&] { static_cast<void>(tree.root().read("/loop")); }), HasSubstr("cannot follow"));
}

TEST(Root, ReadsAKernelFileAfreshThoughItKeepsItOpen) {
  const auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const auto before = descriptors();
  const auto files = std::make_shared<posix::KernelFiles>();
  const posix::Root root = posix::Root().keeping_open(files);
  const std::string name = root.read_kernel("/proc/self/comm");
  posix::write_kernel_file("/proc/self/comm", "renamed");
  EXPECT_EQ(root.read_kernel("/proc/self/comm"), "renamed\n");
  posix::write_kernel_file("/proc/self/comm", posix::trim(name));
  EXPECT_EQ(descriptors(), before + 1);
  files->close_all();
  EXPECT_EQ(descriptors(), before);
}

TEST(Root, SeesACopyOfAKernelFileReplacedAndTellsUnreadableFromAbsent) {
  const Tree tree;
  for (const posix::Root& root : {tree.root(), tree.root().keeping_open()}) {
    tree.put("/proc/swaps", "old");
    EXPECT_EQ(root.read_kernel("/proc/swaps"), "old");
    posix::replace_file(tree.at("/proc/swaps"), "new");
    EXPECT_EQ(root.read_kernel("/proc/swaps"), "new");
    EXPECT_EQ(root.read_kernel("/proc/absent"), "");
    EXPECT_THAT(complaint([&] { static_cast<void>(root.read_kernel("/proc")); }), HasSubstr("cannot read"));
    EXPECT_EQ(root.try_read_kernel("/proc"), "");
  }
}

TEST(Scrape, KeepsAFamilyTogetherAndALabelsTextAsText) {
  telemetry::Scrape scrape;
  scrape.add("a", "A.", 0.5, {{"x", "\"\\\n"}, {"y", ""}});
  scrape.add("b_total", "B.", 25273536512);
  scrape.add("a", "A.", -1, {{"x", "z"}});
  EXPECT_EQ(scrape.text(), R"(# HELP a A.
# TYPE a gauge
a{x="\"\\\n",y=""} 0.5
a{x="z"} -1
# HELP b_total B.
# TYPE b_total counter
b_total 25273536512
)");
}

TEST(Log, MakesAnyBytesOneValidLine) {
  EXPECT_TRUE(rc::check([](const std::string& message) {
    RC_ASSERT(Json::accept("\"" + telemetry::escape_for_log(message, telemetry::LogFormat::Json) + "\""));
    RC_ASSERT(telemetry::escape_for_log(message, telemetry::LogFormat::Text).find('\n') == std::string::npos);
  }));
  EXPECT_EQ(telemetry::escape_for_log("é\"", telemetry::LogFormat::Json), "é\\\"");
}

TEST(TextDecoder, GivesUtf8HoweverTheBytesAreCut) {
  using namespace std::string_literals;
  for (const std::string& bytes : {"a\xF0\x9F\x98\x80"s, "\xEF\xBB\xBF\x61\xF0\x9F\x98\x80"s,
                                   "\xFF\xFE\x61\0\x3D\xD8\0\xDE"s, "\xFE\xFF\0\x61\xD8\x3D\xDE\0"s}) {
    for (std::size_t cut = 3; cut <= bytes.size(); ++cut) {
      document::TextDecoder decoder;
      std::string text(decoder.decode(std::string_view(bytes).substr(0, cut)));
      text += decoder.decode(std::string_view(bytes).substr(cut));
      EXPECT_EQ(text, "a\xF0\x9F\x98\x80") << cut;
    }
  }
}

const document::Projection& some_of_kind_a(std::string_view kind) {
  static const document::Projection kWanted{{"spec", "list", "n"}, {"spec", "all"}};
  return kind == "A" ? kWanted : document::Projection::everything();
}

TEST(ReadObjects, KeepsTheWantedPartsOfJsonAndYamlHoweverTheTextIsCut) {
  const std::string json = R"({"items": [{"kind": "A", "skip": {"kind": [1, {"items": []}], "b": "}"},
    "spec": {"list": [{"n": 1.5, "x": 2}, {"n": [true, null]}], "all": {"k": "\u00e9\""}, "items": [{}]}}]}
    {"kind": "BList", "items": [{"x": "1"}]} )";
  const std::string yaml = R"(# a comment
items:
- kind: A
  skip: {kind: &kept [true, null], b: "}"}
  spec:
    list:
    - {n: 1.5, x: 2}
    - n: *kept
    all: {k: "\u00e9\""}
---
---
kind: BList
items: [{x: "1"}]
)";
  const Json expected = Json::parse(
      R"([{"kind": "A", "spec": {"list": [{"n": 1.5}, {"n": [true, null]}], "all": {"k": "\u00e9\""}}}, {},
          {"kind": "B", "x": "1"}, {"kind": "BList"}])");
  for (const std::string& text : {json, yaml}) {
    for (std::size_t size = 1; size <= text.size(); ++size) {
      std::string_view rest = text;
      const auto next = [&] {
        const std::string_view piece = rest.substr(0, size);
        rest.remove_prefix(piece.size());
        return piece;
      };
      Json seen = Json::array();
      document::read_objects(next, "test", {some_of_kind_a, [&](const Json& object) { seen.push_back(object); }});
      EXPECT_EQ(seen, expected) << size;
    }
  }
}

}  // namespace
}  // namespace tare::test
