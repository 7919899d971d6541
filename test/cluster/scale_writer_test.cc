#include "cluster/scale_writer.h"

#include <gmock/gmock.h>

#include "test/fake/workloads.h"

namespace ballast::cluster {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using Fate = test::FakeApiServer::Fate;
using enum ScaleWriter::Outcome;
using Outcomes = std::vector<ScaleWriter::Outcome>;

// A cached Deployment of four pods, and a writer for it.
struct WriterScene {
  WriterScene() {
    workloads.Deploy("web", 4);
    loop.Run(1s);
    server.fate = [this](const test::ScriptedExchange& exchange) {
      if (!exchange.line().ends_with("/scale")) return Fate{};
      methods.push_back(exchange.request.method);
      return exchange.request.method == "GET" ? read : patch;
    };
  }

  void Start() { writer.Start(target, *target.Get()->scale, 6); }

  test::ManualLoop loop;
  test::ScriptedTransport transport;
  test::FakeApiServer server{loop, transport};
  test::FakeWorkloads workloads{loop, server};
  std::unique_ptr<kube::Client> client = test::NewClient(loop, transport);
  ClusterCache cache{*client, {}};
  ScaleClient target{cache, "default", {"apps/v1", "Deployment", "web"}, [](auto /*change*/) {}};
  Fate patch;
  Fate read;
  std::vector<std::string> methods;
  Outcomes outcomes;
  std::string error;
  ScaleWriter writer{loop, [this](auto outcome, const kube::ApiError& why) {
                       outcomes.push_back(outcome);
                       error = why.message;
                     }};
};

TEST(ScaleWriterTest, ReadsBackWheneverThePatchMayHaveBeenApplied) {
  const struct {
    const char* name;
    Fate patch;
    std::vector<std::string> methods;
    Outcomes outcomes;
    int replicas;
  } cases[] = {
      {"accepted", {}, {"PATCH"}, {kWritten}, 6},
      {"refused", {.status = 403}, {"PATCH"}, {kFailed, kReady}, 4},
      {"throttled", {.status = 429}, {"PATCH"}, {kFailed, kReady}, 4},
      {"a server error", {.status = 500}, {"PATCH", "GET"}, {kFailed, kReady}, 4},
      {"a conflict", {.status = 409}, {"PATCH", "GET"}, {kDropped}, 4},
      {"no answer", {.hang = true}, {"PATCH", "GET"}, {kFailed, kReady}, 4},
      {"the reply is lost", {.lose_reply = true}, {"PATCH", "PATCH", "GET"}, {kWritten}, 6},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    WriterScene scene;
    scene.patch = each.patch;
    scene.Start();
    scene.loop.Run(20s);
    EXPECT_EQ(scene.methods, each.methods);
    EXPECT_EQ(scene.outcomes, each.outcomes);
    EXPECT_EQ(scene.workloads.Replicas("web"), each.replicas);
    EXPECT_TRUE(scene.writer.idle());
  }
}

TEST(ScaleWriterTest, DoesNotOverwriteAChangeThatItHasNotSeen) {
  WriterScene scene;
  scene.server.watch_lag = 5s;
  scene.server.Apply("deployments", "web", {{"spec", {{"replicas", 9}}}});
  scene.Start();
  scene.loop.Run(100ms);
  EXPECT_EQ(scene.outcomes, Outcomes{kDropped});
  EXPECT_EQ(scene.workloads.Replicas("web"), 9);
  EXPECT_EQ(scene.target.Get()->scale->spec_replicas, 9) << "the read is cached ahead of the watch";
}

TEST(ScaleWriterTest, ReportsAnUnknownOutcomeOnceAndReadsUntilItKnows) {
  WriterScene scene;
  scene.patch = {.lose_reply = true};
  scene.read = {.status = 503};
  scene.Start();
  scene.loop.Run(60s);
  EXPECT_EQ(scene.outcomes, Outcomes{kUnknown});
  EXPECT_THAT(scene.error, testing::HasSubstr("cannot reach"))
      << "the patch's error, not the read's";
  EXPECT_GT(std::ranges::count(scene.methods, "GET"), 5);
  scene.read = {};
  scene.loop.Run(9s);
  EXPECT_EQ(scene.outcomes, (Outcomes{kUnknown, kWritten}));
}

TEST(ScaleWriterTest, ASpecChangeCancelsThePatchThatWouldFollowAnIntent) {
  for (const bool changes : {false, true}) {
    WriterScene scene;
    std::function<void(const kube::JsonReply&)> on_intent;
    scene.writer.Start(scene.target, *scene.target.Get()->scale, 2,
                       [&](auto on_reply) { on_intent = std::move(on_reply); });
    if (changes) scene.writer.OnSpecChanged();
    on_intent(JsonView());
    scene.loop.Run(1s);
    EXPECT_EQ(scene.outcomes, Outcomes{changes ? kDropped : kWritten});
    EXPECT_EQ(scene.workloads.Replicas("web"), changes ? 4 : 2);
  }
}

TEST(ScaleWriterDeathTest, StartingTwiceIsABug) {
  WriterScene scene;
  scene.Start();
  EXPECT_DEATH(scene.Start(), "event 0 in phase");
}

}  // namespace
}  // namespace ballast::cluster
