#include "metrics/resource/usage_cache.h"

#include <gtest/gtest.h>

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "test/metrics/resource/usage_harness.h"

namespace ballast::metrics {
namespace {

using namespace std::chrono_literals;

struct UsageCacheTest : testing::Test, test::UsageHarness {
  [[nodiscard]] Milli Cpu(const char* ns = "shop") const {
    return usage.Pods(ns)->table->SampleOf(HashName("web"), HashName("cpu")).value().value;
  }

  [[nodiscard]] Times ReadTimes() const {
    Times times;
    usage.ForEachReader(
        [&](const UsageReader& reader) { times.push_back(reader.read_at() - start); });
    return times;
  }

  [[nodiscard]] std::vector<Subscription> AcquireEightMore() {
    std::vector<Subscription> others;
    for (const char* ns : {"a", "b", "c", "d", "e", "f", "g", "h"})
      others.push_back(usage.Acquire(ns));
    return others;
  }

  // Requests whose line has any of these parts get no answer.
  void Hang(std::vector<std::string> parts) {
    transport.on_request = [this, parts = std::move(parts)](const test::ExchangePtr& exchange) {
      if (std::ranges::none_of(parts,
                               [&](const auto& part) { return exchange->line().contains(part); }))
        loop.Post([this, exchange] { Serve(*exchange); });
    };
  }

  Subscription shop = usage.Acquire("shop");
};

TEST_F(UsageCacheTest, ProbesOnePodAndListsOnAScrapeOrAfterAPeriod) {
  EXPECT_TRUE(usage.Pods("shop").pending());
  loop.Run(10s);
  EXPECT_EQ(lists, Times{0s});
  EXPECT_EQ(probes.size(), 20);
  EXPECT_EQ(Cpu(), 105);
  EXPECT_TRUE(usage.Pods("lab").pending());
  ++scrape;
  loop.Run(500ms);
  EXPECT_EQ(Cpu(), 106);
  loop.Run(20s);
  EXPECT_EQ(lists, (Times{0s, 10500ms, 25500ms}));
  EXPECT_EQ(ReadTimes(), Times{25500ms});
}

TEST_F(UsageCacheTest, OneProbeRefreshesEveryNamespaceAndTheNodes) {
  int node_reads = 0;
  const Subscription lab = usage.Acquire("lab");
  const Subscription nodes = usage.AcquireNodes([&] { ++node_reads; });
  loop.Run(5s);
  ++scrape;
  loop.Run(5s);
  for (const char* path : {"namespaces/shop/pods", "namespaces/lab/pods", "nodes"})
    EXPECT_EQ(requests[path], (Times{0s, 5500ms})) << path;
  EXPECT_EQ(requests["namespaces/lab/pods/web"], Times{});
  EXPECT_EQ(Cpu("lab"), 106);
  EXPECT_EQ(node_reads, 2);
  EXPECT_TRUE(usage.Nodes()->table->SampleOf(HashName("web"), HashName("cpu")));
}

TEST_F(UsageCacheTest, APeriodicReadThatSeesAScrapeFirstRefreshesTheOthers) {
  loop.Run(5s);
  const Subscription nodes = usage.AcquireNodes([] {});
  loop.Run(9900ms);
  ++scrape;
  // From here on, probes get no answer.
  transport.on_request = [this](const test::ExchangePtr& exchange) {
    if (!exchange->line().ends_with("/web")) loop.Post([this, exchange] { Serve(*exchange); });
  };
  loop.Run(1s);
  EXPECT_EQ(lists, (Times{0s, 15s}));
  EXPECT_EQ(requests["nodes"], (Times{5s, 15s}));
}

TEST_F(UsageCacheTest, StopsProbingForEightPeriodsIfEveryProbeSeesAChange) {
  scrapes_on_demand = true;
  loop.Run(126500ms);
  EXPECT_EQ(probes, (Times{500ms, 2500ms, 4500ms, 6500ms, 126500ms}));
  EXPECT_EQ(lists, (Times{0s, 2s, 4s, 6s, 8s, 23s, 38s, 53s, 68s, 83s, 98s, 113s, 126500ms}));
}

TEST_F(UsageCacheTest, KeepsProbingThroughRegularScrapes) {
  for (int i = 0; i < 8; ++i) {
    loop.Run(10s);
    ++scrape;
  }
  loop.Run(500ms);
  EXPECT_EQ(Cpu(), 113);
  EXPECT_EQ(lists.size(), 9);
}

TEST_F(UsageCacheTest, FailingReadsMakeItStaleAndAfterAPeriodFailed) {
  loop.Run(1s);
  status = 503;
  loop.Run(14s - test::kTick);
  EXPECT_EQ(probes, (Times{500ms, 1s, 1500ms}));  // A failed probe is not repeated.
  EXPECT_FALSE(usage.Pods("shop")->stale);
  loop.Run(test::kTick);
  EXPECT_TRUE(usage.Pods("shop")->stale);
  loop.Run(15s - test::kTick);
  EXPECT_EQ(Cpu(), 105);
  loop.Run(test::kTick);
  EXPECT_EQ(usage.Pods("shop").error().message,
            "cannot read pods.metrics.k8s.io: failed (HTTP 503)");
  EXPECT_GE(lists.size(), 6);  // With back-off, not once in a period.
  EXPECT_LE(lists.size(), 8);
  status = 200;
  loop.Run(8s);
  EXPECT_FALSE(usage.Pods("shop")->stale);
}

TEST_F(UsageCacheTest, AListThatIsCutShortReplacesNothing) {
  loop.Run(5s);
  ++scrape;
  cut_short = true;
  loop.Run(500ms);
  EXPECT_TRUE(usage.Pods("shop")->stale);
  EXPECT_EQ(Cpu(), 105);
  cut_short = false;
  loop.Run(500ms);
  EXPECT_EQ(Cpu(), 106);
}

TEST_F(UsageCacheTest, FailsAtOnceIfNoReadHasSucceeded) {
  status = 404;
  loop.Run();
  EXPECT_EQ(usage.Pods("shop").error().kind, MetricError::Kind::kUnavailable);
  EXPECT_PRED2(test::Contains, usage.Pods("shop").error().message, "is metrics-server installed?");
  status = 403;
  loop.Run(500ms);
  EXPECT_EQ(usage.Pods("shop").error().kind, MetricError::Kind::kForbidden);
}

TEST_F(UsageCacheTest, ReadsAllPodsInOneListPastEightNamespaces) {
  const auto others = AcquireEightMore();
  loop.Run();
  EXPECT_EQ(requests["pods"], Times{0s});
  EXPECT_EQ(lists, Times{});
  EXPECT_EQ(Cpu(), 105);
  EXPECT_FALSE(usage.Pods("a")->table->SampleOf(HashName("web"), HashName("cpu")));
}

TEST_F(UsageCacheTest, StopsReadingThirtySecondsAfterItsLastUser) {
  loop.Run(1250ms);
  shop.reset();
  loop.Run(1h);
  EXPECT_EQ(lists, (Times{0s, 15s, 30s}));
  EXPECT_EQ(probes.back(), 31s);
  EXPECT_TRUE(usage.Pods("shop").pending());
  EXPECT_EQ(ReadTimes(), Times{});
}

TEST(UsageVersionTest, ReadsPodsAndNodesAtTheBestVersionThatIsServed) {
  const struct {
    const char* name;
    std::vector<std::string> offered;
    std::set<std::string> served;
    const char* want;
  } cases[] = {
      {"only v1", {"v1"}, {"v1"}, "v1"},
      {"v1 is preferred", {"v1", "v1beta1"}, {"v1", "v1beta1"}, "v1"},
      {"v1beta1 is preferred", {"v1beta1", "v1"}, {"v1", "v1beta1"}, "v1beta1"},
      {"a known form first", {"v2", "v1"}, {"v2", "v1"}, "v1"},
      {"an unknown form alone", {"v1beta2"}, {"v1beta2"}, "v1beta2"},
      {"after a rollback", {"v1", "v1beta1"}, {"v1beta1"}, "v1beta1"},
      {"discovery fails", {}, {"v1beta1"}, "v1beta1"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    test::UsageHarness h;
    h.offered = c.offered;
    h.served = c.served;
    const Subscription pods = h.usage.Acquire("shop");
    const Subscription nodes = h.usage.AcquireNodes([&] { EXPECT_TRUE(h.usage.Nodes()); });
    h.loop.Run();
    EXPECT_TRUE(h.usage.Pods("shop"));
    EXPECT_TRUE(h.usage.Nodes());
    EXPECT_EQ(h.version, c.want);
    h.loop.Run(1s);
    EXPECT_EQ(h.probes.size(), 2);
  }
}

TEST_F(UsageCacheTest, AsksForTheVersionsOnceInFiveMinutesAndFollowsTheAnswer) {
  loop.Run(5min);
  EXPECT_EQ(discoveries, 1);
  offered = {"v1", "v1beta1"};
  served.insert("v1");
  loop.Run(30s);
  EXPECT_EQ(discoveries, 2);
  EXPECT_EQ(version, "v1");
}

TEST_F(UsageCacheTest, MovesToANewVersionAsSoonAsTheOldOneGoes) {
  loop.Run(5s);
  offered = {"v1"};
  served = {"v1"};
  ++scrape;
  loop.Run(500ms);
  EXPECT_EQ(Cpu(), 106);
  EXPECT_FALSE(usage.Pods("shop")->stale);
}

TEST(UsageVersionTest, ReturnsToThePreferredVersionFiveMinutesAfterItFailed) {
  test::UsageHarness h;
  h.offered = {"v1", "v1beta1"};
  const Subscription pods = h.usage.Acquire("shop");
  h.loop.Run(1s);
  h.served.insert("v1");
  h.loop.Run(4min);
  EXPECT_EQ(h.version, "v1beta1");
  h.loop.Run(90s);
  EXPECT_EQ(h.version, "v1");
}

TEST(UsageVersionTest, LeavesAVersionThatHangsAndTriesItLessAndLessOften) {
  test::UsageHarness h;
  h.offered = {"v1", "v1beta1"};
  int hung_lists = 0;
  h.transport.on_request = [&, serve = h.transport.on_request](const test::ExchangePtr& exchange) {
    if (!exchange->line().contains("/v1/")) return serve(exchange);
    hung_lists += exchange->line().ends_with("/pods") ? 1 : 0;
  };
  const Subscription pods = h.usage.Acquire("shop");
  h.loop.Run(35s);
  EXPECT_TRUE(h.usage.Pods("shop"));
  h.loop.Run(30min);
  EXPECT_EQ(hung_lists, 3);
  EXPECT_TRUE(h.usage.Pods("shop"));
}

TEST_F(UsageCacheTest, ALateListMakesItStaleAndIsUsedUntilTheTimeout) {
  loop.Run(15s - test::kTick);
  test::ExchangePtr late;
  transport.on_request = [&](const test::ExchangePtr& exchange) {
    if (exchange->line().ends_with("/pods")) late = exchange;
  };
  loop.Run(test::kTick);
  loop.Run(10s);
  EXPECT_FALSE(usage.Pods("shop")->stale);
  loop.Run(20s - test::kTick);
  EXPECT_TRUE(usage.Pods("shop")->stale);
  ++scrape;
  Serve(*late);
  EXPECT_EQ(Cpu(), 106);
  loop.Run(30s - test::kTick);
  EXPECT_FALSE(usage.Pods("shop")->stale);  // It is no slower than the last.
  loop.Run(test::kTick);
  EXPECT_EQ(usage.Pods("shop").error().kind, MetricError::Kind::kTimedOut);
}

TEST_F(UsageCacheTest, GoesOnServingWhileItWidens) {
  loop.Run(5s);
  Hang({"v1beta1/pods"});
  const auto others = AcquireEightMore();
  ++scrape;
  loop.Run(500ms);
  EXPECT_EQ(Cpu(), 106);
}

TEST_F(UsageCacheTest, OneSlowNamespaceHoldsUpNoOtherAndTheWideListReturnsAfterIt) {
  const auto others = AcquireEightMore();
  loop.Run(5s);
  Hang({"v1beta1/pods", "/namespaces/a/"});
  for (int i = 1; i <= 8; ++i) {
    ++scrape;
    loop.Run(i == 1 ? 2500ms : 500ms);
    EXPECT_EQ(Cpu(), 105 + i);
    loop.Run(10s);
    EXPECT_FALSE(usage.Pods("shop")->stale);
  }
  EXPECT_TRUE(usage.Pods("a").failed());
  Hang({});
  loop.Run(1min);
  EXPECT_EQ(ReadTimes().size(), 1);
  EXPECT_TRUE(usage.Pods("a"));
}

TEST_F(UsageCacheTest, AnEarlierScrapeIsDroppedAndMakesItStaleAfterAPeriod) {
  scrape = 9;
  loop.Run(10s);
  scrape = 1;
  loop.Run(19s);
  EXPECT_GT(lists.size(), 3);
  EXPECT_FALSE(usage.Pods("shop")->stale);
  loop.Run(1s);
  EXPECT_TRUE(usage.Pods("shop")->stale);
  EXPECT_EQ(Cpu(), 114);
  scrape = 10;
  loop.Run(1s);
  EXPECT_FALSE(usage.Pods("shop")->stale);
  EXPECT_EQ(Cpu(), 115);
}

TEST_F(UsageCacheTest, ANamespaceThatFailsTheWideListFailsNoOther) {
  const auto others = AcquireEightMore();
  loop.Run(5s);
  transport.on_request = [this](const test::ExchangePtr& exchange) {
    const bool fails =
        exchange->line().ends_with("v1beta1/pods") || exchange->line().contains("/namespaces/a/");
    loop.Post([=, this] { fails ? exchange->Reply(500) : Serve(*exchange); });
  };
  ++scrape;
  loop.Run(1min);
  EXPECT_EQ(Cpu(), 106);
  EXPECT_FALSE(usage.Pods("shop")->stale);
  EXPECT_TRUE(usage.Pods("a").failed());
}

}  // namespace
}  // namespace ballast::metrics
