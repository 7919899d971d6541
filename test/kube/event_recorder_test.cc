#include "kube/event_recorder.h"

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <vector>

#include "test/kube/client_harness.h"
#include "test/support/parsed.h"

namespace ballast::kube {
namespace {

using namespace std::chrono_literals;

struct EventRecorderTest : testing::Test, test::ClientHarness {
  void Warn(const std::string& message, const char* reason = "Failed") {
    recorder.Record(object, EventType::kWarning, reason, message);
  }
  void Note(const std::string& message) {
    recorder.Record(object, EventType::kNormal, "Failed", message);
  }
  // Accepts all that is sent, and returns how many events that was.
  int AcceptAll() {
    int count = 0;
    for (; Untaken() > 0; ++count) Take()->Reply(201);
    return count;
  }
  static std::string NameIn(const test::ExchangePtr& create) {
    return Parsed(create->request.body).root()["metadata"]["name"].String();
  }

  InvolvedObject object{{"autoscaling/v2", "HorizontalPodAutoscaler", "web"}, "shop", "uid-1"};
  EventRecorder recorder{*client, "ballast"};
};

TEST_F(EventRecorderTest, CreatesAnEventAboutTheObject) {
  Warn("no metrics");
  const auto create = Take("POST /api/v1/namespaces/shop/events");
  const JsonDocument document = Parsed(create->request.body);
  const JsonView event = document.root();
  EXPECT_TRUE(NameIn(create).starts_with("web."));
  EXPECT_EQ(event["involvedObject"].Dump(),
            R"({"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","name":"web",)"
            R"("namespace":"shop","uid":"uid-1"})");
  EXPECT_EQ(event["type"].Text(), "Warning");
  EXPECT_EQ(event["reason"].Text(), "Failed");
  EXPECT_EQ(event["message"].Text(), "no metrics");
  EXPECT_EQ(event["source"]["component"].Text(), "ballast");
  EXPECT_EQ(event["firstTimestamp"].Text(), "2027-01-04T00:00:00Z");
  EXPECT_EQ(event["count"].Int(), 1);
}

TEST_F(EventRecorderTest, AClusterScopedObjectWithALongNameGetsAValidEvent) {
  const std::string stem(199, 'n');
  recorder.Record({{"v1", "Node", stem + "-tail"}, "", "uid-2"}, EventType::kNormal, "Hot", "");
  EXPECT_TRUE(NameIn(Take("POST /api/v1/namespaces/default/events")).starts_with(stem + '.'));
}

TEST_F(EventRecorderTest, RepeatsRaiseTheCountAtGrowingIntervals) {
  Warn("no metrics");
  const auto create = Take();
  create->Reply(201);
  std::vector<int> counts;
  for (int period = 1; period <= 60; ++period) {
    loop.Run(15s);
    Warn("no metrics");
    if (Untaken() == 0) continue;
    const auto patch = Take("PATCH /api/v1/namespaces/shop/events/" + NameIn(create));
    counts.push_back(Parsed(patch->request.body).root()["count"].Int().value());
    patch->Reply(200);
  }
  // After 15 s, 1 min and 4 min, and then every 5 min.
  EXPECT_EQ(counts, (std::vector{2, 6, 22, 42}));
  Warn("another message");
  EXPECT_NE(NameIn(Take("POST")), NameIn(create));
}

TEST_F(EventRecorderTest, CreatesAnExpiredEventAgainWithItsCount) {
  Warn("no metrics");
  AcceptAll();
  loop.Run(2h);
  Warn("no metrics");
  Take("PATCH")->Reply(404);
  const auto create = Take("POST");
  EXPECT_EQ(Parsed(create->request.body).root()["count"].Int(), 2);
  create->Reply(404);  // The namespace is gone too.
  Warn("next");
  EXPECT_EQ(AcceptAll(), 1);
}

TEST_F(EventRecorderTest, ANoisyReasonIsLimitedAndSilencesNoOther) {
  for (int i = 0; i < 40; ++i) Note(std::to_string(i));
  EXPECT_EQ(AcceptAll(), 25);
  Warn("message", "Other");
  EXPECT_EQ(AcceptAll(), 1);
  loop.Run(299s);
  Note("too early");
  EXPECT_EQ(AcceptAll(), 0);
  loop.Run(2s);
  Note("in time");
  Note("one too many");
  EXPECT_EQ(AcceptAll(), 1);
  object.uid = "recreated";
  Warn("message");
  EXPECT_EQ(AcceptAll(), 1);
}

TEST_F(EventRecorderTest, DropsOnlyTheEventsOfANamespaceThatHasFilledItsShare) {
  for (int i = 0; i < 2050; ++i) {
    object.uid = std::to_string(i);
    Warn("message");
  }
  object.ns = "other";
  Warn("message");
  int sent = 0;
  transport.on_request = [&](const test::ExchangePtr& exchange) {
    ++sent;
    loop.Post([exchange] { exchange->Reply(201); });
  };
  loop.Run(1min);
  EXPECT_EQ(sent, 2049);
  Warn("message");
  loop.Run();
  EXPECT_EQ(sent, 2050);
}

TEST_F(EventRecorderTest, SeveralFailingMetricsGetOneEventEachAndTenAtMost) {
  for (const int metrics : {2, 64}) {
    object.uid = std::to_string(metrics);
    int created = 0;
    std::string last;
    for (int period = 0; period < 100; ++period) {
      for (int i = 0; i < metrics; ++i) Warn("metric " + std::to_string(i));
      while (Untaken() > 0) {
        const auto request = Take();
        if (request->request.method == "POST") {
          ++created;
          last = Parsed(request->request.body).root()["message"].String();
        }
        request->Reply(201);
      }
      loop.Run(15s);
    }
    EXPECT_EQ(created, std::min(metrics, 10));
    EXPECT_EQ(last, metrics == 2 ? "metric 1" : "(combined from similar events): metric 9");
  }
}

TEST_F(EventRecorderTest, ANamespaceWithManyObjectsDoesNotMakeItForgetAnothers) {
  transport.on_request = [&](const test::ExchangePtr& exchange) {
    loop.Post([exchange] { exchange->Reply(201); });
  };
  Warn("no metrics");
  for (int i = 0; i < 5000; ++i)
    recorder.Record({object.ref, "noisy", std::to_string(i)}, EventType::kNormal, "Failed", "");
  loop.Run(1min);
  transport.on_request = nullptr;
  Warn("no metrics");
  EXPECT_EQ(Take()->request.method, "PATCH");
}

}  // namespace
}  // namespace ballast::kube
