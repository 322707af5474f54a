#include "k8s/client/lease.h"
#include "k8s/client/splitter.h"
#include "k8s/client/watcher.h"
#include "support.h"

namespace tare::test {
namespace {

TEST(Splitter, DropsTheBulkAndKeepsTheRestHoweverTheBytesArrive) {
  const std::string list = R"({"items": [{"metadata": {"managedFields": [{"a": "]\"}"}], "labels": {"images": "x\\"},
    "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{,}", "b": "c"}}, "status": {"images": [[1]]}}, {}],
    "metadata": {"continue": "next"}})";
  const Json first = yaml(R"({metadata: {managedFields: null, labels: {images: 'x\'},
    annotations: {kubectl.kubernetes.io/last-applied-configuration: null, b: c}}, status: {images: null}})");
  for (std::size_t piece = 1; piece < 40; ++piece) {
    std::vector<Json> items;
    k8s::Splitter splitter(k8s::Splitter::Shape::List,
                           [&](std::string_view text) { items.push_back(Json::parse(text)); });
    for (std::size_t at = 0; at < list.size(); at += piece) splitter.feed(list.substr(at, piece));
    EXPECT_THAT(items, ElementsAre(first, Json::object()));
    EXPECT_EQ(Json::parse(splitter.envelope()), yaml("{items: [], metadata: {continue: next}}"));
  }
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

}  // namespace
}  // namespace tare::test
