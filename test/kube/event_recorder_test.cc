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
  for (int i = 0; i < 40; ++i) Warn(std::to_string(i));
  EXPECT_EQ(AcceptAll(), 25);
  Warn("message", "Other");
  EXPECT_EQ(AcceptAll(), 1);
  loop.Run(299s);
  Warn("too early");
  EXPECT_EQ(AcceptAll(), 0);
  loop.Run(2s);
  Warn("in time");
  Warn("one too many");
  EXPECT_EQ(AcceptAll(), 1);
  object.uid = "recreated";
  Warn("message");
  EXPECT_EQ(AcceptAll(), 1);
}

TEST_F(EventRecorderTest, DropsEventsWhileItsQueueIsFull) {
  for (int i = 0; i < 2050; ++i) {
    object.uid = std::to_string(i);
    Warn("message");
  }
  int sent = 0;
  transport.on_request = [&](const test::ExchangePtr& exchange) {
    ++sent;
    loop.Post([exchange] { exchange->Reply(201); });
  };
  loop.Run(1min);
  EXPECT_EQ(sent, 2048);
  Warn("message");
  loop.Run();
  EXPECT_EQ(sent, 2049);
}

}  // namespace
}  // namespace ballast::kube
