#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

class WatchFaultTest : public ClusterTest {
 protected:
  // Ends the watches, so that they meet the fault when they come back.
  void BreakWatches(Fault fault) {
    proxy().server().Inject(std::move(fault));
    proxy().server().DropConnections();
  }

  // Heals with a 410 for each resumed watch, so that what happened meanwhile is never replayed.
  void ExpireResumedWatches() {
    auto listed = std::make_shared<std::set<std::string>>();
    proxy().server().Inject({[listed](const HttpRequest& request) {
                               const std::string path =
                                   request.target.substr(0, request.target.find('?'));
                               if (Reads()(request)) listed->insert(path);
                               return Watches()(request) && !listed->contains(path);
                             },
                             ExpireInStream()});
  }

  void ExpectRelistAfter(const Handler& expiry) {
    Workload web = Autoscaled("web", 2, 50);
    StartBehindProxy();
    AwaitActive(web);
    const std::size_t lists = proxy().Forwarded(Reads(pods_)).size();

    BreakWatches({Watches(pods_), expiry, 1});
    ASSERT_SOON(proxy().Forwarded(Reads(pods_)).size(), testing::Gt(lists));
    web.AddPods(1);
    web.SetLoad(100);
    ASSERT_SOON(web.Replicas(), 6);
  }

  const std::string pods_ = fmt::format("/api/v1/namespaces/{}/pods", ns());
  const Handler unavailable_ = Answer(StatusResponse(503, "ServiceUnavailable"));
};

TEST_F(WatchFaultTest, RelistsAfter410AsAStatus) {
  ExpectRelistAfter(Answer(StatusResponse(410, "Gone")));
}

TEST_F(WatchFaultTest, RelistsAfter410AsAnEvent) { ExpectRelistAfter(ExpireInStream()); }

TEST_F(WatchFaultTest, NoticesDeletesMissedInAGap) {
  Workload web = Autoscaled("web", 4, 50);
  const Workload gone = Autoscaled("gone", 1, 50);
  const Ballast& ballast = StartBehindProxy();
  const auto knows_gone = [&] {
    return ballast.Metric("ballast_autoscaler_max_replicas", {R"(name="gone")"}).has_value();
  };
  AwaitActive(web);
  ASSERT_SOON(knows_gone(), true);

  BreakWatches({AnyRequest(), unavailable_});
  api().Delete(gone.autoscaler_path());
  web.SetLoad(25);
  for (const int pod : {2, 3}) {
    api().Delete(pods_ + "/" + web.pods()[pod]);
    metrics().Amend([&](Scrape& scrape) { scrape.RemovePod(ns(), web.pods()[pod]); });
  }
  ExpireResumedWatches();

  ASSERT_SOON(knows_gone(), false);
  // Two phantom pods without readings would count as fully loaded, and hold the count at four.
  ASSERT_SOON(web.Replicas(), 1);
}

TEST_F(WatchFaultTest, ARecreatedAutoscalerDoesNotInheritAHistory) {
  Workload web = Deploy("web", 4, 10);
  const Json slowly = WithBehavior("scaleDown", Rules("Pods", 1, 600s));
  web.Autoscale(kNativeKind, slowly);
  const Ballast& ballast = StartBehindProxy();
  ASSERT_SOON(web.Replicas(), 3);

  BreakWatches({AnyRequest(), unavailable_});
  api().Delete(web.autoscaler_path());
  web.Autoscale(kNativeKind, slowly);
  ExpireResumedWatches();

  ASSERT_SOON(web.Replicas(), 2);
  EXPECT_STAYS(web.Replicas(), 2, Reconciles(ballast));
}

TEST_F(WatchFaultTest, FollowsATargetThatIsDeletedAndRecreated) {
  const Workload web = Autoscaled("web", 2, 100);
  Start();
  ASSERT_SOON(web.Replicas(), 4);

  api().Delete(PathOf(web.target()));
  ASSERT_SOON(web.Condition("AbleToScale"), "False FailedGetScale");
  api().Create(Target("Deployment", ns(), "web", 2));
  ASSERT_SOON(web.Replicas(), 4);
}

TEST_F(WatchFaultTest, AStaleCacheHoldsScaleDownsButNotScaleUps) {
  Workload falling = Autoscaled("falling", 4, 50);
  Workload rising = Autoscaled("rising", 2, 50);
  StartBehindProxy();
  AwaitActive(falling);
  BreakWatches({AnyRequest(pods_), unavailable_});
  ASSERT_SOON(proxy().server().hits(), Ge(2));

  falling.SetLoad(25);
  rising.SetLoad(100);
  ASSERT_SOON(rising.Replicas(), 4);
  ASSERT_SOON(falling.Condition("AbleToScale"), "False StaleCache");
  EXPECT_STAYS(falling.Replicas(), 4, Reports(falling, {24, 23, 22}));

  proxy().server().Heal();
  const auto start = Stopwatch::now();
  ASSERT_SOON(falling.Replicas(), 2);
  ReportTime("resumed after a failing watch", start);
}

TEST_F(WatchFaultTest, ATruncatedListIsNotTakenForAShortOne) {
  const Workload web = Autoscaled("web", 4, 25);
  std::string beginning = api().Call("GET", pods_).body;
  beginning.resize(beginning.size() / 2);
  proxy().server().Inject({Reads(pods_), CutShort(beginning)});
  StartBehindProxy();
  ASSERT_SOON(proxy().server().hits(), Ge(2));
  EXPECT_EQ(web.Replicas(), 4);

  proxy().server().Heal();
  ASSERT_SOON(web.Replicas(), 2);
}

TEST_F(WatchFaultTest, AListIsReadPageByPageAndBegunAgainIfItExpires) {
  const Workload web = Autoscaled("web", 5, 100);
  const auto continuations = std::make_shared<std::atomic<int>>(0);
  const auto in_small_pages = [=, this](HttpRequest request, Connection& client) {
    if (!request.Parameter("continue").empty() && ++*continuations == 2)
      return client.Send(StatusResponse(410, "Expired"));
    boost::replace_first(request.target, "limit=" + request.Parameter("limit"), "limit=2");
    proxy().Forward(request, client);
  };
  proxy().server().Inject({Reads(pods_), in_small_pages});
  StartBehindProxy();
  // A decision on fewer than all five pods would come to another count first.
  ASSERT_SOON(web.Replicas(), 10);
  EXPECT_EQ(proxy().Forwarded(Writes("/scale")).size(), 1);
  EXPECT_EQ(proxy().server().hits(), 6);
}

// A suite of its own, since it waits for a minute.
using HalfOpenWatchTest = ClusterTest;

TEST_F(HalfOpenWatchTest, IsNoticedAndReplaced) {
  const Workload web = Autoscaled("web", 2, 50);
  const Ballast& ballast = StartBehindProxy();
  AwaitActive(web);
  ASSERT_SOON(proxy().Forwarded(Watches("/horizontalpodautoscalers")).size(), Ge(1));

  proxy().Stall(Watches());
  const auto start = Stopwatch::now();
  api().Patch(web.autoscaler_path(), {{"spec", {{"minReplicas", 3}}}});
  EXPECT_STAYS(web.Replicas(), 2, Reconciles(ballast)) << ": the stall had no effect";
  ASSERT_TRUE(Eventually([&] { return web.Replicas() == 3; }, 2 * kDefaultTimeout));
  ReportTime("a half-open watch was replaced after", start);
}

}  // namespace
}  // namespace ballast::test
