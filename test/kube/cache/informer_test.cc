#include "kube/cache/informer.h"

#include <gtest/gtest.h>

#include <chrono>
#include <list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "test/kube/cache/responses.h"
#include "test/kube/client_harness.h"

namespace ballast::kube {
namespace {

using namespace std::chrono_literals;
using test::ContentsOf;
using test::EventJson;
using test::ListJson;

struct InformerTest : testing::Test, test::ClientHarness {
  // Answers the list of one namespace, or of all, and returns the open watch.
  test::ExchangePtr Sync(const std::string& ns, const std::vector<std::string>& objects) {
    const std::string path = pods.resource().Path(ns);
    Take(path + "?limit")->Reply(200, ListJson("10", objects));
    auto watch = Take(path + "?watch");
    watch->Open();
    return watch;
  }

  int health_changes = 0;
  InformerRegistry registry{*client, Reflector::Mode::kListAndWatch, [this] { ++health_changes; }};
  Informer<ObjectMeta> pods{registry, {.resource = {"", "v1", "pods"}}, DecodeMeta};
};

TEST_F(InformerTest, WatchesOnlyAcquiredNamespacesAndEachOnce) {
  EXPECT_EQ(Untaken(), 0);
  const Subscription users[] = {pods.Acquire("a"), pods.Acquire("a")};
  Sync("a", {"a/x@1"});
  EXPECT_EQ(Untaken(), 0);
  EXPECT_EQ(pods.Find("a", "x")->version, "1");
  EXPECT_TRUE(pods.StateOf("a").health);
  EXPECT_TRUE(pods.StateOf("b").health.pending());
  EXPECT_EQ(health_changes, 1);
}

TEST_F(InformerTest, KeepsANamespaceForThirtySecondsAfterItsLastUser) {
  Subscription first = pods.Acquire("a");
  Subscription second = pods.Acquire("a");
  const Subscription other = pods.Acquire("b");
  const auto watch = Sync("a", {"a/x@1"});
  Sync("b", {"b/y@2"});
  first.reset();
  loop.Run(5s);
  second.reset();
  loop.Run(30s - test::kTick);
  EXPECT_EQ(ContentsOf(pods), "a/x@1 b/y@2");
  EXPECT_TRUE(watch->open());
  loop.Run(test::kTick);
  EXPECT_EQ(ContentsOf(pods), "b/y@2");
  EXPECT_FALSE(watch->open());
  EXPECT_TRUE(pods.StateOf("a").health.pending());
}

TEST_F(InformerTest, AcquiringAgainInTimeCostsNoRelist) {
  Subscription user = pods.Acquire("a");
  const auto watch = Sync("a", {});
  user.reset();
  loop.Run(29s);
  user = pods.Acquire("a");
  loop.Run(5s);
  watch->Send(EventJson("ADDED", "a/x@11"));
  EXPECT_EQ(ContentsOf(pods), "a/x@11");
  EXPECT_EQ(Untaken(), 0);
}

TEST_F(InformerTest, GoesClusterWidePastEightNamespacesAndStaysSoWhileInUse) {
  std::vector<Subscription> users;
  for (const char* ns : {"a", "b", "c", "d", "e", "f", "g", "h"}) users.push_back(pods.Acquire(ns));
  EXPECT_EQ(Untaken("/namespaces/"), 8);
  const auto narrow = Sync("a", {"a/x@1"});

  users.push_back(pods.Acquire("i"));
  loop.Run();
  EXPECT_TRUE(pods.StateOf("a").health);
  EXPECT_TRUE(pods.StateOf("i").health.pending());
  const auto wide = Sync("", {"a/x@1", "z/y@2"});
  EXPECT_TRUE(pods.StateOf("z").health);

  loop.Run(5s);
  EXPECT_FALSE(narrow->open());

  users.resize(1);
  wide->End();
  Take("/api/v1/pods?watch")->Open();
  loop.Run(30s);
  EXPECT_EQ(ContentsOf(pods), "a/x@1 z/y@2");
  users.clear();
  loop.Run(30s);
  EXPECT_EQ(ContentsOf(pods), "");
  EXPECT_TRUE(pods.StateOf("z").health.pending());
}

TEST_F(InformerTest, IsRegisteredForAsLongAsItLives) {
  using Informers = std::list<const InformerBase*>;
  {
    const Informer<ObjectMeta> nodes(registry, {.resource = {"", "v1", "nodes"}}, DecodeMeta);
    EXPECT_EQ(registry.informers, (Informers{&pods, &nodes}));
  }
  EXPECT_EQ(registry.informers, Informers{&pods});
}

TEST_F(InformerTest, HealthOfSeveralIsTheWorst) {
  Informer<ObjectMeta> services(registry, {.resource = {"", "v1", "services"}}, DecodeMeta);
  const Subscription users[] = {pods.Acquire("a"), services.Acquire("a")};
  const auto health = [&] { return HealthOf({&pods, &services}, "a"); };
  Take("services")->Reply(403);
  EXPECT_TRUE(health().failed());
  TakeBetween(250ms, 500ms, "services")->Reply(200, ListJson("1", {}));
  EXPECT_TRUE(health().pending());
  Sync("a", {});
  EXPECT_TRUE(health());
}

TEST_F(InformerTest, ReportsEachChangeIncludingThoseThatARelistFinds) {
  std::string changes;
  const Subscription listener = pods.changes().Subscribe(
      [&](std::string_view /*ns*/, const ObjectMeta* before, const ObjectMeta* after) {
        changes += (before ? before->version : "") + '>' + (after ? after->version : "") + ' ';
      });
  const Subscription user = pods.Acquire("a");
  Sync("a", {"a/x@1", "a/y@2"})->Send(EventJson("MODIFIED", "a/x@11"));
  EXPECT_EQ(std::exchange(changes, ""), ">1 >2 1>11 ");
  pods.Relist();
  Sync("a", {"a/x@3"});  // A list wins even with an older version, as after a restore.
  EXPECT_EQ(changes, "11>3 2> ");
}

TEST_F(InformerTest, AdvanceRunsAheadOfTheWatchAndNeverGoesBack) {
  const Subscription user = pods.Acquire("a");
  const auto watch = Sync("a", {"a/x@9"});
  pods.Advance("a", {"x", "u", "100"});
  EXPECT_EQ(ContentsOf(pods), "a/x@100");
  pods.Advance("a", {"x", "u", "99"});
  pods.Advance("a", {"x", "another uid", "200"});
  pods.Advance("a", {"deleted", "u", "200"});
  watch->Send(EventJson("MODIFIED", "a/x@50"));
  EXPECT_EQ(ContentsOf(pods), "a/x@100");
  watch->Send(EventJson("MODIFIED", "a/x@101"));
  EXPECT_EQ(ContentsOf(pods), "a/x@101");
}

TEST_F(InformerTest, TheOldWatchServesThroughARelistAndNeitherUndoesTheOther) {
  const Subscription user = pods.Acquire("a");
  const auto old = Sync("a", {"a/changed@1", "a/deleted@2", "a/late@3"});
  pods.Relist();
  loop.Run();
  EXPECT_TRUE(pods.StateOf("a").health);
  EXPECT_TRUE(pods.LatestStateOf("a").health.pending());
  old->Send(EventJson("MODIFIED", "a/changed@11") + EventJson("DELETED", "a/deleted@12") +
            EventJson("ADDED", "a/new@13"));
  const auto fresh = Sync("a", {"a/changed@1", "a/deleted@2", "a/late@3"});
  EXPECT_EQ(ContentsOf(pods), "a/changed@11 a/late@3 a/new@13");
  fresh->Send(EventJson("DELETED", "a/late@15"));
  old->Send(EventJson("MODIFIED", "a/late@14"));
  EXPECT_EQ(ContentsOf(pods), "a/changed@11 a/new@13");
  loop.Run(5s);
  EXPECT_FALSE(old->open());
  EXPECT_TRUE(fresh->open());
}

}  // namespace
}  // namespace ballast::kube
