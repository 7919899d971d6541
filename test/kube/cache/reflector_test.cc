#include "kube/cache/reflector.h"

#include <glog/logging.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <string>
#include <utility>

#include "test/kube/cache/responses.h"
#include "test/kube/client_harness.h"

namespace ballast::kube {
namespace {

using namespace std::chrono_literals;
using test::ContentsOf;
using test::EventJson;
using test::ListJson;

struct ReflectorHarness : test::ClientHarness {
  explicit ReflectorHarness(WatchSpec spec = {.resource = {"", "v1", "pods"}},
                            Reflector::Mode mode = Reflector::Mode::kListAndWatch)
      : reflector(*client, mode, std::move(spec), "a", store, [this] { ++health_changes; }) {}

  // Answers the first list, and returns the watch, which is not yet open.
  test::ExchangePtr Sync() {
    Take("limit=")->Reply(200, ListJson("10", {"a/x@1", "a/y@2"}));
    return Take("resourceVersion=10&");
  }
  [[nodiscard]] const CacheState& state() const { return reflector.state(); }

  Store<ObjectMeta> store{DecodeMeta};
  int health_changes = 0;
  Reflector reflector;
};

TEST(ReflectorTest, IsPendingUntilTheLastPageAndWatchesFromTheListsVersion) {
  ReflectorHarness h;
  const auto first = h.Take();
  EXPECT_EQ(first->line(), "GET /api/v1/namespaces/a/pods?limit=2000");
  first->Reply(200, ListJson("10", {"a/x@1"}, "next"));
  const auto second = h.Take();
  EXPECT_EQ(second->line(), "GET /api/v1/namespaces/a/pods?limit=2000&continue=next");
  EXPECT_TRUE(h.state().readable().pending());
  second->Reply(200, ListJson("10", {"a/y@2"}));
  EXPECT_TRUE(h.state().health);
  EXPECT_EQ(h.health_changes, 1);
  EXPECT_EQ(ContentsOf(h.store), "a/x@1 a/y@2");
  h.Take("?watch=true&allowWatchBookmarks=true&resourceVersion=10&timeoutSeconds=");
}

TEST(ReflectorTest, AsksForMetadataAndLabelsAsSpecified) {
  ReflectorHarness h(
      {.resource = {"apps", "v1", "replicasets"}, .metadata_only = true, .label_selector = "a=b"});
  const auto list = h.Take("/apis/apps/v1/namespaces/a/replicasets?labelSelector=a%3Db&limit");
  EXPECT_PRED2(test::Contains, test::HeaderOf(list, "Accept"), "as=PartialObjectMetadataList;");
  list->Reply(200, ListJson("1", {}));
  EXPECT_PRED2(test::Contains, test::HeaderOf(h.Take("labelSelector=a%3Db&watch"), "Accept"),
               "as=PartialObjectMetadata;");
}

TEST(ReflectorTest, AppliesEventsAndResumesFromTheLastBookmark) {
  ReflectorHarness h;
  const auto watch = h.Sync();
  watch->Open();
  watch->Send(EventJson("ADDED", "a/z@11") + EventJson("MODIFIED", "a/x@12") +
              EventJson("DELETED", "a/y@13"));
  h.loop.Run(20s);
  watch->Send(EventJson("BOOKMARK", "/@50"));
  EXPECT_EQ(h.state().heard_at, h.loop.now());
  watch->Send(EventJson("ADDED", "a/unfinished@51").substr(0, 40));
  watch->End();
  h.Take("resourceVersion=50&");
  EXPECT_EQ(ContentsOf(h.store), "a/x@12 a/z@11");
  EXPECT_EQ(h.health_changes, 1);
}

TEST(ReflectorTest, AfterAFailedWatchItIsStaleAndResumesOrRelists) {
  const char* const resume = "resourceVersion=10&";
  const char* const relist = "?limit=2000";
  const struct {
    const char* name;
    int status;
    const char* body;
    const char* next;
  } cases[] = {
      {"expired, as a status", 410, "", relist},
      {"expired, as an event", 200, "{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n", relist},
      {"an unreadable event", 200, "{\"type\"\n", relist},
      {"an event without a version", 200, "{\"type\":\"ADDED\",\"object\":{}}\n", relist},
      {"the kind was removed", 404, "", relist},
      {"our version is ahead", 504, "", relist},
      {"the server is down behind a balancer", 503, "", relist},
      {"throttled", 429, "", resume},
      {"a server error", 500, "", resume},
      {"closed at once", 200, "", resume},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    ReflectorHarness h;
    h.Sync()->Reply(c.status, c.body);
    EXPECT_PRED2(test::Contains, h.state().health.error().message, "cannot watch pods in a: ");
    EXPECT_TRUE(h.state().readable());
    EXPECT_EQ(ContentsOf(h.store), "a/x@1 a/y@2");
    EXPECT_PRED2(test::Contains, h.TakeBetween(250ms, 500ms)->line(), c.next);
  }
}

TEST(ReflectorTest, OnlyAWholeRelistRemovesUnlistedObjects) {
  ReflectorHarness h;
  h.Sync()->Reply(410);
  h.TakeBetween(250ms, 500ms)->Reply(200, ListJson("20", {"a/z@15"}, "next"));
  h.Take("continue=next")->Reply(410);
  EXPECT_EQ(ContentsOf(h.store), "a/x@1 a/y@2 a/z@15");
  const auto again = h.TakeBetween(490ms, 1s);
  EXPECT_EQ(again->line(), "GET /api/v1/namespaces/a/pods?limit=2000");
  again->Reply(200, ListJson("30", {"a/y@25"}));
  EXPECT_EQ(ContentsOf(h.store), "a/y@25");
  EXPECT_TRUE(h.state().health);
}

TEST(ReflectorTest, AFirstListThatFailsLeavesItUnreadable) {
  const struct {
    int status;
    const char* body;
    const char* message;
  } cases[] = {
      {403, R"({"message": "forbidden"})", "cannot list pods in a: forbidden (HTTP 403)"},
      {404, "", "HTTP 404"},
      {200, "{}", "not a list"},
      {200, R"({"items": [)", "malformed JSON"},
      {200, R"({"items": []})", "no resourceVersion"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.message);
    ReflectorHarness h;
    h.Take()->Reply(c.status, c.body);
    EXPECT_FALSE(h.state().synced);
    EXPECT_PRED2(test::Contains, h.state().readable().error().message, c.message);
    h.TakeBetween(250ms, 500ms, "limit=");
  }
}

TEST(ReflectorTest, AKindThatMayBeAbsentIsEmptyUntilItIsInstalled) {
  ReflectorHarness h({.resource = {"ballast.dev", "v1alpha1", "spreads"}, .may_be_absent = true});
  h.Take()->Reply(404);
  EXPECT_TRUE(h.state().health);
  h.TakeAfter(10s)->Reply(200, ListJson("10", {"a/x@1"}));
  EXPECT_EQ(ContentsOf(h.store), "a/x@1");
  h.Take("watch")->Reply(404);
  h.TakeBetween(250ms, 500ms, "limit=")->Reply(404);
  EXPECT_EQ(ContentsOf(h.store), "");
  EXPECT_TRUE(h.state().health);
}

TEST(ReflectorTest, BacksOffUntilAWatchHasCaughtUp) {
  ReflectorHarness h;
  auto watch = h.Sync();
  for (const Duration ceiling : {500ms, 1000ms, 2000ms}) {
    watch->Reply(500);
    watch = h.TakeBetween(ceiling / 2, ceiling);
  }
  EXPECT_EQ(h.health_changes, 2);  // The same error is reported once.
  watch->Reply({429, 20s}, "");
  watch = h.TakeAfter(20s);
  watch->Open();
  h.loop.Run(1s - test::kTick);
  EXPECT_TRUE(h.state().health.failed());
  h.TakeAfter(test::kTick, "limit=1")->Reply(200, ListJson("10", {}));
  EXPECT_TRUE(h.state().health);
  watch->Break();
  h.TakeBetween(250ms, 500ms, "resourceVersion=10&");
}

TEST(ReflectorTest, AWatchThatOutlastsItsTimeIsHalfOpen) {
  ReflectorHarness h;
  const auto watch = h.Sync();
  const std::string line = watch->line();
  const std::chrono::seconds length{std::stoi(line.substr(line.rfind('=') + 1))};
  EXPECT_GE(length, 35s);
  EXPECT_LE(length, 50s);
  const Instant began = h.loop.now();
  watch->Open();
  h.loop.Run(length + 5s - test::kTick);
  EXPECT_TRUE(h.state().health);
  h.loop.Run(test::kTick);
  EXPECT_PRED2(test::Contains, h.state().health.error().message, "timed out");
  EXPECT_EQ(h.state().heard_at, began + 1s);
}

TEST(ReflectorTest, ListOnceSendsNothingAfterItsList) {
  for (const int status : {200, 404}) {
    ReflectorHarness h({.resource = {"", "v1", "pods"}, .may_be_absent = true},
                       Reflector::Mode::kListOnce);
    h.Take()->Reply(status, ListJson("10", {"a/x@1"}));
    h.loop.Run(1h);
    EXPECT_TRUE(h.state().health);
    EXPECT_EQ(ContentsOf(h.store), status == 200 ? "a/x@1" : "");
    EXPECT_EQ(h.Untaken(), 0);
  }
}

TEST(ReflectorTest, ListOnceLeavesItToTheCommandToPrintAnError) {
  for (const auto mode : {Reflector::Mode::kListAndWatch, Reflector::Mode::kListOnce}) {
    struct Warnings final : google::LogSink {
      void send(google::LogSeverity severity, const char* /*path*/, const char* /*file*/,
                int /*line*/, const google::LogMessageTime& /*time*/, const char* /*message*/,
                std::size_t /*length*/) override {
        if (severity == google::GLOG_WARNING) ++count;
      }
      int count = 0;
    } warnings;
    ReflectorHarness h({.resource = {"", "v1", "pods"}}, mode);
    const auto list = h.Take();
    google::AddLogSink(&warnings);
    list->Reply(403);
    google::RemoveLogSink(&warnings);
    EXPECT_TRUE(h.state().health.failed());
    EXPECT_EQ(warnings.count, mode == Reflector::Mode::kListOnce ? 0 : 1);
  }
}

TEST(ReflectorTest, RelistsIfAResumedWatchIsSilentBecauseTheServerIsBehind) {
  ReflectorHarness h;
  const auto first = h.Sync();
  first->Open();
  first->Break();
  const auto silent = h.TakeBetween(250ms, 500ms, "watch");
  silent->Open();
  h.TakeAfter(1s, "limit=1")->Reply(200, ListJson("9", {"a/x@1"}));
  EXPECT_FALSE(silent->open());
  EXPECT_PRED2(test::Contains, h.state().health.error().message, "earlier version");
  h.TakeBetween(490ms, 1s, "limit=2000")->Reply(200, ListJson("9", {"a/x@1"}));
  EXPECT_EQ(ContentsOf(h.store), "a/x@1");
  EXPECT_TRUE(h.state().health);
}

TEST(ReflectorTest, ChecksTheVersionAfterFiveSilentMinutesAndStaysCurrentMeanwhile) {
  ReflectorHarness h;
  auto watch = h.Sync();
  for (int i = 0; i < 10; ++i) {
    watch->Open();
    h.loop.Run(30s);
    watch->End();
    watch = h.Take("watch");
  }
  EXPECT_EQ(h.Untaken(), 0);
  watch->Open();
  h.TakeAfter(1s, "limit=1")->Reply(429);
  h.loop.Run(30s);
  watch->End();
  watch = h.Take("watch");
  watch->Open();
  h.TakeAfter(1s, "limit=1")->Reply(200, ListJson("11", {}));
  EXPECT_TRUE(watch->open());
  EXPECT_EQ(h.health_changes, 1);
}

TEST(ReflectorTest, SetsAnUnreadableObjectAsideUntilItIsReadableOrGone) {
  const auto unreadable = [](const std::string& type, const std::string& object) {
    std::string event = EventJson(type, object);
    return event.insert(event.find("\"uid\""), R"("fields":[1e999],)");
  };
  ReflectorHarness h;
  const auto watch = h.Sync();
  watch->Open();
  watch->Send(unreadable("MODIFIED", "a/x@11") + unreadable("ADDED", "a/z@12") +
              unreadable("ADDED", "a/zz@13"));
  EXPECT_EQ(ContentsOf(h.store), "a/y@2");
  EXPECT_PRED2(test::Contains, h.store.FindSetAside("a", "x")->message, "cannot read pods a/x: ");
  EXPECT_EQ(h.store.FindSetAside("a", "y"), nullptr);
  EXPECT_EQ(h.store.FindSetAside("b"), nullptr);
  watch->Send(EventJson("MODIFIED", "a/x@14") + unreadable("DELETED", "a/z@15"));
  EXPECT_EQ(ContentsOf(h.store), "a/x@14 a/y@2");
  EXPECT_EQ(h.store.set_aside_count(), 1);
  EXPECT_EQ(h.health_changes, 1);
  watch->Send("{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n");
  h.TakeBetween(250ms, 500ms)->Reply(200, ListJson("20", {}));
  EXPECT_EQ(h.store.FindSetAside("a"), nullptr);
}

TEST(ReflectorTest, AsksForSmallerPagesIfOneIsTooMuchForTheServer) {
  ReflectorHarness h;
  h.Take("limit=2000")->Reply(200, ListJson("10", {"a/x@1"}, "second"));
  h.Take("limit=2000&continue=second")->Reply(504);
  h.TakeBetween(250ms, 500ms, "limit=400&continue=second");
  h.TakeBetween(15490ms, 16s, "limit=80&continue=second")
      ->Reply(200, ListJson("10", {"a/y@2"}, "third"));
  h.Take("limit=400&continue=third")->Reply(200, ListJson("10", {}));
  EXPECT_EQ(ContentsOf(h.store), "a/x@1 a/y@2");
  EXPECT_TRUE(h.state().health);
}

}  // namespace
}  // namespace ballast::kube
