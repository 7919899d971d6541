#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

class ResponseLimitTest : public ClusterTest {
 protected:
  // The response never ends and never falls silent, so only a limit makes ballast hang up.
  void ExpectRefusal(const RequestFilter& filter, const std::string& beginning, char filler,
                     int most_mebibytes) {
    const auto sent = std::make_shared<std::atomic<int>>(0);
    const auto flood = [=](const HttpRequest&, Connection& client) {
      client.SendHead({});
      client.SendPiece(beginning);
      const std::string mebibyte(1 << 20, filler);
      for (; *sent <= most_mebibytes; ++*sent) client.SendPiece(mebibyte);
      client.Shutdown();
    };
    proxy().server().Inject({filter, flood, 1});
    Workload web = Deploy("web", 2, 50);
    web.Autoscale(kNativeKind, OnMetric(ExternalMetric("queue", Value("10"))));
    metrics().SetExternal(ns(), "queue", {{"5"}});
    StartBehindProxy();

    ASSERT_SOON(proxy().server().hits(), 1);
    // A gibibyte can take minutes under a sanitizer.
    Await(
        "another try", [&] { return !proxy().Forwarded(filter).empty(); }, 3 * kDefaultTimeout);
    ASSERT_SOON(web.Replicas(), 1);
    EXPECT_LE(*sent, most_mebibytes);
  }

  // The kernel's buffers take some more than the limit.
  static constexpr int kInFlight = 32;
  const std::string pods_ = "/api/v1/namespaces/" + ns() + "/pods";
};

TEST_F(ResponseLimitTest, AnEndlessListItem) {
  ExpectRefusal(Reads(pods_), R"({"items":[{"metadata":{"name":")", 'x', 256 + kInFlight);
}

TEST_F(ResponseLimitTest, AnEndlessWatchEvent) {
  ExpectRefusal(Watches(pods_), R"({"type":"ADDED","object":{"kind":")", 'x', 256 + kInFlight);
}

TEST_F(ResponseLimitTest, AnEndlessList) {
  ExpectRefusal(Reads(pods_), R"({"items":[)", ' ', 1024 + kInFlight);
}

TEST_F(ResponseLimitTest, AnEndlessAnswerToAWrite) {
  ExpectRefusal(Writes("/scale"), R"({"kind":")", 'x', 32 + kInFlight);
}

TEST_F(ResponseLimitTest, AnEndlessMetricValue) {
  ExpectRefusal(Reads("/queue"), R"({"items":[{"value":")", '1', 16 + kInFlight);
}

TEST_F(ResponseLimitTest, DeepNestingDoesNoHarmWhereverItArrives) {
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  const std::string object = R"({"metadata":{"name":"deep"},"spec":)" + deep + "}";
  Workload web = Autoscaled("web", 2, 50);
  const std::pair<RequestFilter, std::string> cases[] = {
      {Reads(pods_), R"({"items":[)" + object + "]}"},
      {Watches("/horizontalpodautoscalers"), R"({"type":"ADDED","object":)" + object + "}\n"},
      {Writes("/scale"), object},
  };
  int replicas = 2;
  for (const auto& [filter, body] : cases) {
    proxy().server().Inject({filter, Answer({200, body}), 1});
    web.SetLoad(25 * ++replicas);
    Ballast& ballast = StartBehindProxy();
    ASSERT_SOON(proxy().server().hits(), 1);
    ASSERT_SOON(web.Replicas(), replicas);
    EXPECT_EQ(ballast.Stop(), "");
  }
}

}  // namespace
}  // namespace ballast::test
