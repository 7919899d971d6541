#include "kube/client.h"

#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/limits.h"
#include "kube/config.h"
#include "test/kube/client_harness.h"
#include "test/support/files.h"

namespace ballast::kube {
namespace {

using namespace std::chrono_literals;

struct SendHarness : test::ClientHarness {
  using ClientHarness::ClientHarness;

  void Send(Request request) {
    calls.push_back(client->Send(std::move(request),
                                 [this](Reply reply) { replies.push_back(std::move(reply)); }));
  }

  // Of the latest reply.
  ApiError Failure() {
    loop.Run();
    return replies.at(replies.size() - 1).error();
  }

  void ExpectTimeoutAfter(Duration delay) {
    const std::size_t before = replies.size();
    loop.Run(delay - test::kTick);
    EXPECT_EQ(replies.size(), before);
    loop.Run(test::kTick);
    ASSERT_EQ(replies.size(), before + 1);
    EXPECT_EQ(Failure().kind, ApiError::Kind::kTimedOut);
  }

  std::vector<Reply> replies;
  std::vector<Call> calls;
};

TEST(ClientTest, SendsARequestAndJoinsThePartsOfItsReply) {
  SendHarness h;
  h.Send({.method = Method::kPatch, .path = "/x", .body = "patch"});
  const auto sent = h.Take("PATCH /x");
  EXPECT_EQ(sent->request.body, "patch");
  EXPECT_EQ(sent->request.content_type, "application/merge-patch+json");
  EXPECT_EQ(test::HeaderOf(sent, "Accept"), "application/json");
  sent->Open();
  sent->Send("one ");
  sent->Send("two");
  EXPECT_TRUE(h.replies.empty());
  sent->End();
  EXPECT_EQ(*h.replies.at(0), "one two");
}

TEST(ClientTest, ARefusalQuotesOneLineFromTheServer) {
  const struct {
    int status;
    const char* body;
    const char* message;
  } cases[] = {
      {403, R"({"kind": "Status", "message": "forbidden"})", "forbidden (HTTP 403)"},
      {400, R"({"error": "bad query"})", "bad query (HTTP 400)"},
      {502, "Bad Gateway\r\n<html>", "Bad Gateway (HTTP 502)"},
      {302, "moved", "HTTP 302: redirects are not followed"},
  };
  for (const auto& c : cases) {
    SendHarness h;
    h.Send({});
    h.Take()->Reply(c.status, c.body);
    EXPECT_EQ(h.Failure(), (ApiError{ApiError::Kind::kRefused, c.status, c.message})) << c.message;
  }
}

TEST(ClientTest, AFullLaneQueuesItsOwnRequestsOnly) {
  const std::pair<Lane, int> caps[] = {
      {Lane::kLease, 4},  {Lane::kScale, 128}, {Lane::kRead, 16},   {Lane::kDiscovery, 16},
      {Lane::kUsage, 16}, {Lane::kQuery, 208}, {Lane::kStatus, 16}, {Lane::kEvent, 2},
  };
  for (const auto& [lane, cap] : caps) {
    SCOPED_TRACE(static_cast<int>(lane));
    SendHarness h;
    for (int i = 0; i < cap; ++i) h.Send({.lane = lane, .path = "/first/" + std::to_string(i)});
    h.Send({.lane = lane, .path = "/queued"});
    h.Send({.lane = lane == Lane::kEvent ? Lane::kRead : Lane::kEvent, .path = "/other"});
    EXPECT_EQ(h.Untaken("/first"), cap);
    EXPECT_EQ(h.Untaken("/other"), 1);
    EXPECT_EQ(h.Untaken("/queued"), 0);
    h.Take("/first")->Reply(200);
    EXPECT_EQ(h.Untaken("/queued"), 1);
  }
}

TEST(ClientTest, RequestsThatHangInOneNamespaceDelayAnothersByASecond) {
  for (const Lane lane :
       {Lane::kScale, Lane::kRead, Lane::kUsage, Lane::kQuery, Lane::kStatus, Lane::kEvent}) {
    SCOPED_TRACE(static_cast<int>(lane));
    SendHarness h;
    for (int i = 0; i < 300; ++i)
      h.Send({.lane = lane, .path = "/api/v1/namespaces/bad/things/" + std::to_string(i)});
    h.loop.Run();
    h.Send({.lane = lane, .path = "/api/v1/namespaces/good/things/0"});
    h.TakeAfter(1s, "/good/");
  }
}

TEST(ClientTest, SendsTheServersQueryAndKeepsItOutOfErrors) {
  SendHarness h;
  h.client = std::move(
      *h.client->ConnectAlike({.server = *http::Url::Parse("http://a.test?key=open-sesame")}));
  h.Send({.path = "/query"});
  h.Take("GET /query?key=open-sesame")->Reply(403, R"({"error": "no key open-sesame"})");
  EXPECT_EQ(h.Failure().message, "no key [redacted] (HTTP 403)");
}

TEST(ClientTest, TheRetryAfterA401HasAWholeTimeoutOfItsOwn) {
  SendHarness h;
  h.Send({});
  const auto refused = h.Take();
  h.loop.Run(9s);
  refused->Reply(401);
  h.ExpectTimeoutAfter(10s);
}

TEST(ClientTest, UnderTheRateLimitLanesTakeTurnsAndLeasesAndWatchesAreSpared) {
  SendHarness h({.per_second = 1, .burst = 1});
  h.Send({.lane = Lane::kEvent, .path = "/event"});
  for (int i = 0; i < 20; ++i) {
    h.Send({.lane = Lane::kQuery, .path = "/query"});
    h.Send({.lane = Lane::kScale, .path = "/scale"});
  }
  std::string order;
  for (int i = 0; i < 13; ++i) {
    const auto sent = i == 0 ? h.Take() : h.TakeAfter(1s);
    order += sent->request.target[1];
    sent->Reply(200);
  }
  EXPECT_EQ(order, "ssssssssqqess");
  h.Send({.lane = Lane::kWatch, .path = "/watch"});
  h.Send({.lane = Lane::kLease, .path = "/lease"});
  h.Take("/lease");
  h.Take("/watch");
}

TEST(ClientTest, TimeInTheQueueDoesNotCountTowardsTheDeadlineOfARetry) {
  SendHarness h({.per_second = 0.05, .burst = 1});
  h.Send({});
  h.Take()->Reply({429, 4s}, "");
  h.TakeAfter(20s);
  h.ExpectTimeoutAfter(6s);
}

TEST(ClientTest, ARequestEndsAtItsDeadlineOrWhenIdle) {
  const struct {
    const char* name;
    Lane lane;
    Duration timeout;
    bool data_at_10s;
    Duration ends_at;
  } cases[] = {
      {"no answer by the deadline", Lane::kRead, 12s, false, 12s},
      {"data does not move the deadline", Lane::kRead, 12s, true, 12s},
      {"idle from the start", Lane::kRead, 60s, false, 15s},
      {"data restarts the idle timeout", Lane::kRead, 60s, true, 25s},
      {"a watch must open in time", Lane::kWatch, 60s, false, 15s},
      {"an open watch may be idle", Lane::kWatch, 60s, true, 70s},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    SendHarness h;
    h.Send({.lane = c.lane, .timeout = c.timeout, .idle_timeout = 15s});
    const auto sent = h.Take();
    h.loop.Run(10s);
    if (c.data_at_10s) {
      sent->Open();
      sent->Send("{");
    }
    h.ExpectTimeoutAfter(c.ends_at - 10s);
    EXPECT_FALSE(sent->open());
  }
}

TEST(ClientTest, TimeInTheQueueDoesNotCountTowardsTheDeadline) {
  SendHarness h({.per_second = 0.125, .burst = 1});
  h.Send({});
  h.Send({.timeout = 5s});
  h.Take()->Reply(200);
  h.TakeAfter(8s);
  h.ExpectTimeoutAfter(5s);
}

TEST(ClientTest, RetriesAnOverloadOnlyAfterARetryAfterThatFits) {
  const struct {
    const char* name;
    http::ResponseHead head;
    bool retry_when_told;
    bool retried;
  } cases[] = {
      {"throttled", {429, 2s}, true, true},
      {"unavailable", {503, 8s}, true, true},
      {"no header", {429}, true, false},
      {"not an overload", {409, 2s}, true, false},
      {"too close to the deadline", {429, 9s}, true, false},
      {"the caller declines", {429, 2s}, false, false},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    SendHarness h;
    h.Send({.retry_when_told = c.retry_when_told});
    h.Take()->Reply(c.head, "busy");
    if (c.retried) {
      h.TakeAfter(*c.head.retry_after)->Reply(200, "done");
      EXPECT_EQ(*h.replies.at(0), "done");
    } else {
      EXPECT_EQ(h.Failure().code, c.head.status);
      EXPECT_EQ(h.Failure().retry_after, c.head.retry_after.value_or(0s));
    }
  }
}

TEST(ClientTest, RetriesFiveTimesAtMostAndWithinTheFirstDeadline) {
  SendHarness h;
  h.Send({});
  h.Take()->Reply({429, 1s}, "");
  for (int retry = 0; retry < 5; ++retry) h.TakeAfter(1s)->Reply({429, 1s}, "");
  EXPECT_EQ(h.Failure().code, 429);

  h.Send({});
  h.Take()->Reply({429, 4s}, "");
  h.TakeAfter(4s);
  h.ExpectTimeoutAfter(6s);
}

TEST(ClientTest, RereadsItsTokenAndRetriesOnceAfterA401) {
  const test::TemporaryDirectory directory;
  const test::Path token = directory.Write("token", "old\n");
  SendHarness h;
  h.client = std::move(
      *h.client->ConnectAlike({.server = h.client->config().server, .token = {.file = token}}));
  test::WriteFile(token, "new\n");
  h.Send({});
  for (const char* authorization : {"Bearer old", "Bearer new"}) {
    const auto sent = h.Take();
    EXPECT_EQ(test::HeaderOf(sent, "Authorization"), authorization);
    sent->Reply(401);
  }
  EXPECT_EQ(h.Failure().code, 401);
}

TEST(ClientTest, RetriesOnceOnANewPoolIfAConnectionBreaksBeforeTheResponse) {
  SendHarness h;
  h.Send({});
  h.Take()->Break();
  h.Take()->Reply(200, "done");
  EXPECT_EQ(*h.replies.at(0), "done");
  EXPECT_EQ(h.transport.pools_opened, 2);

  h.Send({});
  h.Take()->Break();
  h.Take()->Break("refused");
  EXPECT_EQ(h.Failure(),
            (ApiError{ApiError::Kind::kBroken, 0, "cannot reach http://cluster.test:80: refused"}));

  h.Send({});
  const auto begun = h.Take();
  begun->Open();
  begun->Break("cut short");
  EXPECT_EQ(h.Failure(), (ApiError{ApiError::Kind::kBroken, 0, "cut short"}));
}

// Scripted like the other, and it records the client's doubts.
struct DoubtRecorder final : http::Transport {
  struct Exchange final : http::Exchange {
    void DoubtAddress(http::Doubt doubt) override { doubts->push_back(doubt); }
    std::unique_ptr<http::Exchange> inner;
    std::vector<http::Doubt>* doubts = nullptr;
  };
  struct Pool final : http::ConnectionPool {
    std::unique_ptr<http::Exchange> Start(http::Request request,
                                          http::Receiver& receiver) override {
      auto exchange = std::make_unique<Exchange>();
      exchange->inner = inner->Start(std::move(request), receiver);
      exchange->doubts = doubts;
      return exchange;
    }
    std::unique_ptr<http::ConnectionPool> inner;
    std::vector<http::Doubt>* doubts = nullptr;
  };

  explicit DoubtRecorder(http::Transport& scripted) : inner(scripted) {}

  std::unique_ptr<http::ConnectionPool> Connect(const http::Endpoint& endpoint,
                                                std::shared_ptr<http::TlsPolicy> tls) override {
    auto pool = std::make_unique<Pool>();
    pool->inner = inner.Connect(endpoint, std::move(tls));
    pool->doubts = &doubts;
    return pool;
  }

  http::Transport& inner;
  std::vector<http::Doubt> doubts;
};

TEST(ClientTest, DoubtsAnAddressOnlyWhenARequestBreaksOrTimesOut) {
  using enum http::Doubt;
  using Doubts = std::vector<http::Doubt>;
  SendHarness h;
  DoubtRecorder recorder(h.transport);
  h.client = test::NewClient(h.loop, recorder);
  const auto doubts_after = [&](Duration wait) {
    h.loop.Run(wait);
    return std::exchange(recorder.doubts, {});
  };
  h.Send({.lane = Lane::kQuery});
  const auto slow = h.Take();
  h.loop.Run(9s);
  slow->Reply(200);
  EXPECT_EQ(doubts_after(1min), Doubts{});

  h.Send({});
  h.Take()->Break();
  h.Take()->Break();
  EXPECT_EQ(doubts_after(1s), (Doubts{kSlight, kStrong}));

  for (const Lane lane : {Lane::kRead, Lane::kQuery}) {
    h.Send({.lane = lane});
    h.Take();
    EXPECT_EQ(doubts_after(10s), Doubts{kStrong});

    h.Send({.lane = lane});
    h.Take();
    h.loop.Run(1s);
    h.Send({.lane = lane});
    h.Take()->Reply(200);
    EXPECT_EQ(doubts_after(10s), Doubts{});
  }
}

TEST(ClientTest, TheGuardStopsWritesOutsideTheLeaseLane) {
  const struct {
    Lane lane;
    Method method;
    bool sent;
  } cases[] = {
      {Lane::kScale, Method::kPatch, false},   {Lane::kEvent, Method::kPost, false},
      {Lane::kStatus, Method::kPut, false},    {Lane::kScale, Method::kGet, true},
      {Lane::kQuery, Method::kPostForm, true}, {Lane::kLease, Method::kPut, true},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(&c - cases);
    SendHarness h;
    h.Send({.lane = c.lane, .method = c.method});
    // It is asked when the request leaves its queue, not when it enters.
    h.client->GuardWrites([] { return false; });
    EXPECT_EQ(h.Untaken(), c.sent ? 1 : 0);
    if (c.sent) continue;
    EXPECT_EQ(h.Failure().kind, ApiError::Kind::kNotSent);
  }
}

TEST(ClientTest, WritesNothingUntilItHasAGuard) {
  SendHarness h;
  h.client = std::move(*Client::Connect(h.loop, h.transport, h.client->config(), {}));
  h.Send({.method = Method::kPatch});
  EXPECT_EQ(h.Failure().kind, ApiError::Kind::kNotSent);
  EXPECT_EQ(h.Untaken(), 0);
}

TEST(ClientTest, AWriteWhoseRetryIsStoppedMayHaveBeenApplied) {
  SendHarness h;
  h.Send({.method = Method::kPatch});
  h.Take()->Break();
  h.client->GuardWrites([] { return false; });
  EXPECT_EQ(h.Failure(), (ApiError{ApiError::Kind::kBroken, 0, "this process is not the leader"}));
  EXPECT_EQ(h.Untaken(), 0);
}

TEST(ClientTest, LimitsTheSizeOfAResponseUnlessItIsStreamed) {
  const std::string largest(kMaxResponseBytes, ' ');
  SendHarness h;
  h.Send({});
  h.Take()->Reply(200, largest);
  EXPECT_EQ(h.replies.at(0)->size(), kMaxResponseBytes);
  h.Send({});
  h.Take()->Reply(200, largest + ' ');
  EXPECT_EQ(h.Failure().message, "the response is over the limit of 32 MiB");

  std::size_t streamed = 0;
  h.Send({.on_data = [&](std::string_view bytes) -> Result<Ok> {
    streamed += bytes.size();
    return Ok{};
  }});
  h.Take()->Reply(200, largest + ' ');
  EXPECT_EQ(streamed, kMaxResponseBytes + 1);
  EXPECT_EQ(*h.replies.at(2), "");
}

TEST(ClientTest, DroppingACallCancelsItAndFreesItsPlace) {
  SendHarness h;
  for (const char* path : {"/running", "/kept", "/queued", "/last"})
    h.Send({.lane = Lane::kEvent, .path = path});
  const auto running = h.Take("/running");
  h.calls[2].reset();
  h.calls[0].reset();
  EXPECT_FALSE(running->open());
  h.Take("/kept")->Reply(200, "kept");
  h.Take("/last")->Reply(200, "last");
  h.loop.Run(1min);
  EXPECT_EQ(h.Untaken(), 0);
  ASSERT_EQ(h.replies.size(), 2);
  EXPECT_EQ(*h.replies[0] + *h.replies[1], "keptlast");
}

struct WatchHarness : SendHarness {
  WatchHarness() {
    Send({.lane = Lane::kWatch, .timeout = 1h});
    watch = Take();
    watch->Open();
  }

  test::ExchangePtr watch;
};

TEST(ClientTest, ATimeoutDropsTheWatchesOnlyIfAProbeTimesOutToo) {
  for (const bool answered : {true, false}) {
    WatchHarness h;
    h.Send({.lane = Lane::kScale});
    h.ExpectTimeoutAfter(10s);
    const auto probe = h.Take("GET /version");
    EXPECT_EQ(h.transport.pools_opened, 1);
    if (answered) probe->Reply(403);
    h.loop.Run(5s);
    EXPECT_EQ(h.watch->open(), answered);
    h.Send({.path = "/next"});
    h.Take("/next");
    EXPECT_EQ(h.transport.pools_opened, 2);
  }
}

TEST(ClientTest, AMetricsAdapterCastsNoDoubtOnTheWatches) {
  WatchHarness h;
  for (const Lane lane : {Lane::kDiscovery, Lane::kUsage, Lane::kQuery}) {
    h.Send({.lane = lane});
    h.ExpectTimeoutAfter(10s);
  }
  EXPECT_EQ(h.Untaken("/version"), 0);
  EXPECT_TRUE(h.watch->open());
}

TEST(ClientTest, AWatchThatIsSilentPastItsEndDropsTheOthers) {
  WatchHarness h;
  h.Send({.lane = Lane::kWatch, .timeout = 40s});
  h.Take()->Open();
  h.loop.Run(40s);
  EXPECT_FALSE(h.watch->open());
  EXPECT_EQ(h.Failure().message, "a connection to http://cluster.test:80 has gone silent");
}

TEST(ClientTest, ItsClockFollowsTheDateOfTheApiServer) {
  const struct {
    const char* name;
    Lane lane;
    int status;
    Duration round_trip;
    std::chrono::seconds date;  // From our clock at the time of sending.
    std::chrono::milliseconds correction;
  } cases[] = {
      {"the server is ahead", Lane::kRead, 200, 0s, 1h, 1h + 500ms},
      {"the server is behind", Lane::kRead, 200, 0s, -3s, -2500ms},
      {"within the slack", Lane::kRead, 200, 0s, 2s, 0s},
      {"a slow response", Lane::kRead, 200, 8s, 0s, 0s},
      {"a metrics adapter's date", Lane::kQuery, 200, 0s, 1h, 0s},
      {"a proxy's error page", Lane::kRead, 502, 0s, 1h, 0s},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    SendHarness h;
    h.Send({.lane = c.lane});
    const auto sent = h.Take();
    h.loop.Run(c.round_trip);
    sent->Reply({.status = c.status, .date = test::ManualLoop::kStartTime + c.date}, "");
    h.loop.Run(1min);
    EXPECT_EQ(h.replies.size(), 1);
    EXPECT_EQ(h.client->now().wall - h.loop.system_time(), c.correction);
  }
}

TEST(ClientTest, ConnectAlikeCopiesTheRateLimitTheGuardAndTheObserver) {
  SendHarness h({.per_second = 1, .burst = 1});
  bool leader = true;
  std::vector<int> observed;
  h.client->GuardWrites([&] { return leader; });
  h.client->Observe([&](const Request& /*request*/, int status, std::string_view cluster) {
    EXPECT_EQ(cluster, "east");
    observed.push_back(status);
  });
  h.client = std::move(
      *h.client->ConnectAlike({.server = *http::Url::Parse("http://other.test")}, "east"));
  EXPECT_EQ(h.client->config().server.host, "other.test");
  for (int i = 0; i < 3; ++i) h.Send({.method = Method::kPost});
  h.Take()->Reply(201);
  h.TakeAfter(1s)->Reply(409);
  leader = false;
  h.loop.Run(1s);
  EXPECT_EQ(h.Failure().kind, ApiError::Kind::kNotSent);
  EXPECT_EQ(observed, (std::vector{201, 409}));
}

TEST(ClientTest, MalformedJsonIsABrokenReply) {
  test::ClientHarness h;
  ApiError error;
  const Call call =
      h.client->SendForJson({}, [&](const JsonReply& reply) { error = reply.error(); });
  h.Take()->Reply(200, "<html>");
  EXPECT_EQ(error.kind, ApiError::Kind::kBroken);
  EXPECT_PRED2(test::Contains, error.message, "malformed JSON");
}

}  // namespace
}  // namespace ballast::kube
