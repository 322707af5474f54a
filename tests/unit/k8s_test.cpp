#include "k8s/client/lease.h"
#include "k8s/client/object_stream.h"
#include "k8s/client/watcher.h"
#include "k8s/objects/admission.h"
#include "k8s/objects/selector_text.h"
#include "k8s/objects/time.h"
#include "support.h"

namespace tare::test {
namespace {

using Shape = k8s::ObjectStream::Shape;

TEST(ObjectStream, DropsTheBulkAndKeepsTheRestHoweverTheBytesArrive) {
  const std::string object = R"({"metadata": {"managedFields": [{"a": "]\"}"}], "labels": {"images": "x\\"},
    "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{,}", "b": "c"}}, "kind": "Node",
    "status": {"images": [[1]], "figures": [0.1, -123456.78901234567, 2.2250738585072014e-308, 12345, -7, "x"]}})";
  Json kept = Json::parse(object);
  kept["metadata"] = yaml(R"({labels: {images: 'x\'}, annotations: {b: c}})");
  kept["status"].erase("images");
  const std::string list = R"({"items": [)" + object + R"(, {}], "metadata": {"continue": "next"}})" + "\n";
  const std::string event = R"({"type": "ADDED", "object": )" + object + "}\n";
  for (std::size_t piece = 1; piece < 40; ++piece) {
    std::vector<Json> seen;
    const auto feed = [&](k8s::ObjectStream& stream, const std::string& text) {
      for (std::size_t at = 0; at < text.size(); at += piece) stream.feed(text.substr(at, piece));
    };
    k8s::ObjectStream items(Shape::List, [&](const Json& each) { seen.push_back(each); });
    feed(items, list);
    EXPECT_EQ(items.end_page().next, "next");
    k8s::ObjectStream events(Shape::Watch, [&](const Json& each) { seen.push_back(each.at("object")); });
    feed(events, event + event);
    events.end_watch();
    EXPECT_THAT(seen, ElementsAre(kept, Json::object(), kept, kept)) << piece;
  }
}

TEST(ObjectStream, RefusesWhatIsCutShortOrIsNoJson) {
  const auto failure_of = [](Shape shape, std::string_view text) {
    k8s::ObjectStream stream(shape, [](const Json&) {});
    return complaint([&] {
      stream.feed(text);
      if (shape == Shape::List) static_cast<void>(stream.end_page());
      stream.end_watch();
    });
  };
  EXPECT_THAT(failure_of(Shape::List, R"({"items": [{})"), HasSubstr("not a whole list"));
  EXPECT_THAT(failure_of(Shape::List, ""), HasSubstr("not a whole list"));
  EXPECT_THAT(failure_of(Shape::List, "<html>"), HasSubstr("not valid JSON"));
  EXPECT_THAT(failure_of(Shape::Watch, R"({} {"type")"), HasSubstr("in the middle of an event"));
  EXPECT_EQ(failure_of(Shape::Watch, R"({"object": )" + std::string(1000, '[') + std::string(1000, ']') + "}"), "");
}

TEST(Time, IsReadWithItsOffset) {
  for (const char* text :
       {"2026-01-31T12:00:00Z", "2026-01-31T21:00:00+09:00", "2026-01-31T06:30:00.999-05:30", "2026-01-31T12:00:00"})
    EXPECT_EQ(k8s::format_time(k8s::parse_time(text)), "2026-01-31T12:00:00Z") << text;
  for (const char* text : {"", "2026-01-31", "2026-02-30T12:00:00Z", "2026-01-31T12:00:00Zx", "infinite-future"})
    EXPECT_EQ(k8s::parse_time(text), Time()) << text;
}

TEST(Duration, TakesFractionsAndDaysAndReadsWhatIsPrinted) {
  using namespace std::chrono_literals;
  const std::map<std::string, std::chrono::milliseconds> cases{
      {"0", 0ms},   {"500ms", 500ms}, {"1h30m", 90min},       {"1.5h", 90min},
      {"7d", 168h}, {"0.5d", 12h},    {"1d2h3m", 26h + 3min}, {"366d", 8784h}};
  for (const auto& [text, length] : cases) EXPECT_EQ(k8s::parse_duration(text), length) << text;
  for (const Seconds length : {45s, Seconds(90min), Seconds(192h), Seconds(76h)})
    EXPECT_EQ(k8s::parse_duration(k8s::describe_duration(length)), length);
  for (const char* text : {"", "5", "d", "-1s", "+1s", "inf", "1d-1h", "1h1d", "1d1d", "1w", "1 d", "367d", "1e9h"})
    EXPECT_THAT(complaint([&] { static_cast<void>(k8s::parse_duration(text)); }), HasSubstr("is not a duration"))
        << text;
}

TEST(SelectorText, IsReadAsItIsWritten) {
  const k8s::Selector selector = k8s::parse_selector("a=b, c!=d,e,!f,g in (h, i),j>1,k<2");
  EXPECT_EQ(k8s::format_selector(selector), "a in (b),c notin (d),e,!f,g in (h,i),j>1,k<2");
  EXPECT_EQ(k8s::parse_selector(k8s::format_selector(selector)), selector);
}

TEST(Admission, PutsStaticPodsBeforeCriticalOnes) {
  using k8s::Precedence;
  EXPECT_EQ(k8s::precedence_of(yaml("metadata: {ownerReferences: [{kind: Node}]}")), Precedence::Static);
  EXPECT_EQ(k8s::precedence_of(yaml("metadata: {annotations: {kubernetes.io/config.mirror: x}}")), Precedence::Static);
  EXPECT_EQ(k8s::precedence_of(yaml("spec: {priority: 2000000000}")), Precedence::Critical);
  EXPECT_EQ(k8s::precedence_of(yaml("spec: {priority: 1000000000}")), Precedence::Ordinary);
}

TEST(WatchState, ReportsOnlyChangesAndDropsWhatVanishedDuringAGap) {
  std::string seen;
  k8s::WatchState state(
      [&](const std::string& key, const Json* object) { seen += (object != nullptr ? "+" : "-") + key; });
  const auto object = [](const char* name, const char* version) {
    return Json{{"metadata", {{"name", name}, {"resourceVersion", version}}}};
  };
  state.listed(object("a", "1"));
  state.page_ended({"5", "more"});
  EXPECT_TRUE(state.must_list());
  state.listed(object("b", "2"));
  state.page_ended({"5", ""});
  state.watched({{"type", "BOOKMARK"}, {"object", object("", "9")}});
  EXPECT_EQ(state.version(), "9");
  EXPECT_THROW(state.watched(yaml("{type: ERROR, object: {code: 410}}")), k8s::ApiError);
  state.expired();
  state.listed(object("a", "1"));
  state.listed(object("c", "11"));
  state.page_ended({"12", ""});
  EXPECT_EQ(seen, "+a+b+c-b");
}

TEST(Lease, IsTakenOnlyAfterItHasStoodStillForItsDuration) {
  using std::chrono::seconds;
  k8s::LeaseState state("me", seconds(15));
  const k8s::LeaseState::Clock::time_point start(seconds(100));
  Json theirs = yaml("{holderIdentity: other, leaseDurationSeconds: 20, renewTime: a, leaseTransitions: 3}");
  EXPECT_FALSE(state.claim(theirs, start, "t"));
  theirs["renewTime"] = "b";
  EXPECT_FALSE(state.claim(theirs, start + seconds(19), "t"));
  EXPECT_FALSE(state.claim(theirs, start + seconds(38), "t"));
  EXPECT_EQ(state.claim(theirs, start + seconds(39), "t").value(),
            yaml("{holderIdentity: me, leaseDurationSeconds: 15, renewTime: t, acquireTime: t, leaseTransitions: 4}"));
}

TEST(Config, ReadsServersOfEveryForm) {
  const auto parts = [](const char* url) {
    const k8s::Endpoint endpoint = k8s::parse_server(url);
    return endpoint.host + " " + endpoint.port + " " + endpoint.prefix;
  };
  EXPECT_EQ(parts("https://[::1]:6443/"), "::1 6443 ");
  EXPECT_EQ(parts("https://[::1]"), "::1 443 ");
  EXPECT_EQ(parts("https://host/k8s/c1"), "host 443 /k8s/c1");
  EXPECT_THAT(complaint([&] { parts("http://host"); }), HasSubstr("not an https URL"));
  EXPECT_EQ(k8s::with_query("/p?a=1", "s", "x=y&z /"), "/p?a=1&s=x%3Dy%26z%20%2F");
}

TEST(LabelSet, SetsWithTheSameKeysKeepTheirOwnValues) {
  const k8s::LabelSet first(Labels{{"a", ""}, {"b", "1"}});
  for (int i = 0; i < 100; ++i) EXPECT_FALSE(k8s::LabelSet(Labels{{std::to_string(i), "1"}}).find("b"));
  const k8s::LabelSet second(Labels{{"a", "x"}, {"b", "2"}});
  EXPECT_EQ(first.find("a"), "");
  EXPECT_EQ(first.find("b"), "1");
  EXPECT_EQ(second.find("b"), "2");
  EXPECT_EQ(first, k8s::LabelSet(Labels{{"a", ""}, {"b", "1"}}));
  EXPECT_NE(first, k8s::LabelSet(Labels{{"a", ""}, {"c", "1"}}));
  EXPECT_EQ(k8s::LabelSet(), k8s::LabelSet(Labels()));
}

}  // namespace
}  // namespace tare::test
