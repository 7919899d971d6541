#include "metrics/query_pool.h"

#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "test/metrics/source_harness.h"

namespace ballast::metrics {
namespace {

using namespace std::chrono_literals;

// Its source has no protocol: the test answers each query directly.
struct PoolHarness : test::SourceHarness {
  struct Sent {
    std::string key;
    Instant at;
    std::function<void()> on_sent;
    std::function<void(Answer)> on_answer;
    bool dropped = false;
  };

  Loadable<Query, MetricError> NewQuery(const std::string& key) {
    if (key.empty()) return MetricError{MetricError::Kind::kInvalid, "no query"};
    return Query{
        key, [this, key](const Query::Call& call) {
          Sent& query = sent.emplace_back(Sent{key, loop.now(), call.on_sent, call.on_answer});
          if (!queued) call.on_sent();
          return OnUnsubscribe([&query] { query.dropped = true; });
        }};
  }

  // A watch that has been read once. Its query is the metric's name.
  std::unique_ptr<Watch> Start(const char* ns = "shop") {
    auto watch = pool.StartWatch(
        NewWatchRequest(ns),
        [this](const ClusterApis& /*cluster*/, std::string_view /*ns*/,
               const ReadRequest& request) { return NewQuery(request.metric.name); });
    (void)Read(*watch);
    loop.Run();
    return watch;
  }

  void ExpectNextQueryAfter(Duration delay) {
    const std::size_t before = sent.size();
    const Instant due = loop.now() + delay;
    loop.Run(delay);
    ASSERT_EQ(sent.size(), before + 1);
    EXPECT_EQ(sent.back().at, due);
  }

  static Answer ValueOf(Milli value, std::optional<Timestamp> at = {}) {
    return Samples{{NameHash{}, Sample{value, at}}};
  }

  PoolHarness() { metric.name = "jobs"; }

  std::deque<Sent> sent;
  bool queued = false;  // Queries wait until the test calls `on_sent`.
};

TEST(QueryPoolTest, WatchesOfOneNamespaceShareAnEqualQuery) {
  PoolHarness h;
  const auto first = h.Start();
  const auto second = h.Start();
  EXPECT_EQ(h.sent.size(), 1);
  EXPECT_TRUE(h.Read(*first).pending());
  h.sent[0].on_answer(h.ValueOf(7));
  EXPECT_EQ(h.reads, (std::vector{true, true}));
  const auto late = h.Start();
  EXPECT_EQ(h.Read(*late)->series, std::vector<Sample>{{7}});
  EXPECT_EQ(h.Read(*late)->id, h.Read(*first)->id);
  EXPECT_EQ(h.sent.size(), 1);

  const auto other_namespace = h.Start("lab");
  h.metric.name = "mails";
  const auto other_query = h.Start();
  EXPECT_EQ(h.sent.size(), 3);
}

TEST(QueryPoolTest, PollsAtTheShortestPeriodOfItsWatchesCountedFromSending) {
  PoolHarness h;
  const auto slow = h.Start();
  h.loop.Run(4s);
  h.sent.back().on_answer(h.ValueOf(1));
  h.ExpectNextQueryAfter(11s);
  h.sent.back().on_answer(h.ValueOf(1));
  h.rules.sync_period = 5s;
  auto fast = h.Start();
  h.ExpectNextQueryAfter(5s);
  h.sent.back().on_answer(h.ValueOf(1));
  h.ExpectNextQueryAfter(5s);
  fast.reset();
  h.sent.back().on_answer(h.ValueOf(1));
  h.ExpectNextQueryAfter(15s);
}

TEST(QueryPoolTest, TheKindOfFailureDecidesTheRetry) {
  const struct {
    MetricError::Kind kind;
    Duration retry;
  } cases[] = {
      {MetricError::Kind::kUnavailable, 15s},
      {MetricError::Kind::kForbidden, 15s},
      {MetricError::Kind::kTimedOut, 15s},
      {MetricError::Kind::kInvalid, 60s},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(static_cast<int>(c.kind));
    PoolHarness h;
    h.rules.sync_period = 60s;
    const auto watch = h.Start();
    h.sent.back().on_answer(MetricError{c.kind, "why"});
    EXPECT_EQ(h.Read(*watch).error(), (MetricError{c.kind, "why"}));
    h.ExpectNextQueryAfter(c.retry);
    h.sent.back().on_answer(h.ValueOf(1));
    EXPECT_TRUE(h.Read(*watch));
    h.ExpectNextQueryAfter(60s);
  }
}

TEST(QueryPoolTest, AWaitInOurOwnQueueIsNeverAFailure) {
  const struct {
    const char* name;
    std::optional<Answer> last;
    Duration reported_after;
  } cases[] = {
      {"the first query", std::nullopt, 10s},
      {"a value serves for half its maximum age", PoolHarness::ValueOf(1), 5min - 15s},
      {"a failure is soon out of date", MetricError{MetricError::Kind::kTimedOut, "why"}, 2s},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    PoolHarness h;
    h.queued = true;
    const auto watch = h.Start();
    const auto is_queued = [&] {
      const auto value = h.Read(*watch);
      return value.failed() && value.error().kind == MetricError::Kind::kQueued;
    };
    if (c.last) {
      h.sent.back().on_answer(*c.last);
      h.ExpectNextQueryAfter(15s);
    }
    h.loop.Run(c.reported_after);
    EXPECT_FALSE(is_queued());
    h.loop.Run(test::kTick);
    EXPECT_TRUE(is_queued());
    h.sent.back().on_sent();
    h.loop.Run(1s);
    EXPECT_TRUE(is_queued());
    h.sent.back().on_answer(h.ValueOf(2));
    EXPECT_EQ(h.Read(*watch)->series, std::vector<Sample>{{2}});
  }
}

TEST(QueryPoolTest, AnEarlierAnswerDoesNotReplaceALaterOne) {
  const Timestamp now = test::ManualLoop::kStartTime;
  for (const Timestamp first : {now, now + 1h}) {
    PoolHarness h;
    const auto watch = h.Start();
    h.sent.back().on_answer(h.ValueOf(1, first));
    h.ExpectNextQueryAfter(15s);
    h.sent.back().on_answer(h.ValueOf(2, now - 8min));
    EXPECT_EQ(h.Read(*watch)->series.at(0).value, first == now ? 1 : 2);
    EXPECT_EQ(h.Read(*watch)->stale, first == now);
  }
}

TEST(QueryPoolTest, AValueIsStaleWhileItsSuccessorIsTenSecondsSlower) {
  for (const Duration usual : {0s, 12s}) {
    PoolHarness h;
    const auto watch = h.Start();
    h.loop.Run(usual);
    h.sent.back().on_answer(h.ValueOf(1));
    h.ExpectNextQueryAfter(15s - usual);
    h.loop.Run(usual + 10s);
    EXPECT_FALSE(h.Read(*watch)->stale);
    h.loop.Run(test::kTick);
    EXPECT_TRUE(h.Read(*watch)->stale);
    h.sent.back().on_answer(h.ValueOf(2));
    EXPECT_FALSE(h.Read(*watch)->stale);
  }
}

TEST(QueryPoolTest, AReadingKeepsItsIdOnlyIfItsTimestampShowsItIsTheSame) {
  const Timestamp at = test::ManualLoop::kStartTime;
  const struct {
    const char* name;
    Sample first;
    Sample second;
    bool same;
  } cases[] = {
      {"repeated", {1, at}, {1, at}, true},
      {"later", {1, at}, {1, at + 1s}, false},
      {"another value", {1, at}, {2, at}, false},
      {"no timestamp", {1}, {1}, false},
  };
  for (const auto& c : cases) {
    PoolHarness h;
    const auto watch = h.Start();
    h.sent.back().on_answer(h.ValueOf(c.first.value, c.first.at));
    const ReadingId id = h.Read(*watch)->id;
    h.ExpectNextQueryAfter(15s);
    h.sent.back().on_answer(h.ValueOf(c.second.value, c.second.at));
    EXPECT_EQ(h.reads.size(), 2) << c.name;
    EXPECT_EQ(h.Read(*watch)->id == id, c.same) << c.name;
  }
}

TEST(QueryPoolTest, PollingStopsWithTheLastSuspendAndResumesWithARead) {
  PoolHarness h;
  const auto first = h.Start();
  const auto second = h.Start();
  first->Suspend();
  h.sent.back().on_answer(h.ValueOf(1));
  EXPECT_EQ(h.reads.size(), 1);
  h.ExpectNextQueryAfter(15s);
  second->Suspend();
  EXPECT_TRUE(h.sent.back().dropped);
  h.loop.Run(1h);
  EXPECT_EQ(h.sent.size(), 2);
  EXPECT_TRUE(h.Read(*first).pending());
  h.ExpectNextQueryAfter(0s);
}

TEST(QueryPoolTest, AWatchDropsItsQueryWhenThatChangesOrCannotBeMade) {
  PoolHarness h;
  const auto watch = h.Start();
  h.metric.name = "mails";
  EXPECT_TRUE(h.Read(*watch).pending());
  EXPECT_TRUE(h.sent.back().dropped);
  h.ExpectNextQueryAfter(0s);
  EXPECT_EQ(h.sent.back().key, "mails");
  h.metric.name = "";
  EXPECT_EQ(h.Read(*watch).error().message, "no query");
  EXPECT_TRUE(h.sent.back().dropped);
}

TEST(QueryPoolTest, SpreadsOutManyQueriesThatBeganTogether) {
  for (const std::size_t count : {32, 33}) {
    PoolHarness h;
    std::vector<std::unique_ptr<Watch>> watches;
    for (std::size_t i = 0; i < count; ++i) {
      h.metric.name = std::to_string(i);
      watches.push_back(h.Start());
    }
    for (const auto& query : h.sent) query.on_answer(h.ValueOf(1));
    h.loop.Run(15s);
    ASSERT_EQ(h.sent.size(), 2 * count);
    std::set<Instant> times;
    for (std::size_t i = count; i < h.sent.size(); ++i) times.insert(h.sent[i].at);
    EXPECT_EQ(times.size(), count == 32 ? 1 : count);
  }
}

}  // namespace
}  // namespace ballast::metrics
