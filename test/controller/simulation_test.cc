// The real controller through a day of random demand, delays, errors, conflicts, restarts, resets,
// bad tenants, other installs, and pods that warm up, break and drain, on a manual clock. The
// soak's referee judges every change of count.
#include <fmt/format.h>

#include "test/controller/bad_tenant.h"
#include "test/controller/fixture.h"
#include "test/soak/referee.h"
#include "test/support/dice.h"

namespace ballast::controller {
namespace {

constexpr int kSimulatedWorkloads = 6;
constexpr int kFirstCount = 4;
constexpr int kMaxDemand = 10;
constexpr auto kSyncPeriod = 5s;
constexpr auto kMetricsTimeout = 15s;
// A scrape is read within a period, and stays in use until the next read has timed out.
constexpr auto kReadingDelay = test::FakeWorkloads::kScrapePeriod + kSyncPeriod + kMetricsTimeout;

class Simulation : FakeCluster {
 public:
  explicit Simulation(int seed) : FakeCluster(seed), dice_(seed) {
    options_.autoscalers = {.settings = {.tolerance = 0, .sync_period = kSyncPeriod},
                            .native = true,
                            .max_scale_writes = 2};
    options_.clusters.sync_period = kSyncPeriod;
    options_.clusters.metrics_timeout = kMetricsTimeout;
    options_.lease = {.ns = "default", .retry_period = 4s};
    for (int i = 0; i < kSimulatedWorkloads; ++i) AddSubject(i);
    server.on_write = [this](const std::string& line, const Json& object) {
      if (line.ends_with("/scale") && object["metadata"]["namespace"] == "default")
        referee_.NoteCount(object["metadata"]["name"], object["spec"]["replicas"]);
    };
    Heal();
    process_ = NewProcess();
  }

  void Run(Duration time) {
    for (const Instant end = loop.now() + time; loop.now() < end;) {
      StartFault();
      for (Subject& subject : subjects_) {
        if (dice_.Chance(0.3)) SetDemand(subject, dice_.Between(1, kMaxDemand));
      }
      ChurnPodsFor(dice_.Between(2, 60));
      Heal();
      ChurnPodsFor(dice_.Between(6, 60));
    }
  }

  // With the faults over, each count and its status have to arrive where the demand is.
  Lines Unsettled() {
    loop.Run(10min);
    Lines unsettled;
    for (const Subject& subject : subjects_) {
      const int wanted =
          std::clamp(subject.demand, subject.promise.min_replicas, subject.promise.max_replicas);
      const Json& status = server.Get(subject.plural, subject.name)["status"];
      if (workloads.Replicas(subject.name) != wanted || status["desiredReplicas"] != wanted)
        unsettled.push_back(fmt::format("{} needs {}: {}", subject.name, wanted, status.dump()));
    }
    return unsettled;
  }

  [[nodiscard]] const test::Referee& referee() const { return referee_; }

  [[nodiscard]] int troubles() const { return troubles_; }
  [[nodiscard]] const Lines& slow_reactions() const { return slow_reactions_; }
  [[nodiscard]] int resets() const { return resets_; }
  [[nodiscard]] int slow_restores() const { return slow_restores_; }

 private:
  struct Subject {
    std::string name;
    std::string plural;
    test::Promise promise;
    int demand = kFirstCount;
  };

  std::unique_ptr<Process> NewProcess() {
    return std::make_unique<Process>(loop, transport, options_);
  }

  // Both kinds and both sources, each with a policy, a window or neither.
  void AddSubject(int number) {
    Subject subject{fmt::format("app-{}", number),
                    number % 4 < 2 ? "horizontalpodautoscalers" : "autoscalers",
                    {2, kMaxDemand - 2}};
    test::Promise& promise = subject.promise;
    promise.sees_all_demand = number % 2 == 1;
    Json up = {{"stabilizationWindowSeconds", 0}};
    if (number % 3 == 1) {
      // Longer than a restart, so that the policy depends on what was stored.
      promise.step = 1;
      promise.period = 45s;
      up["policies"] = {
          {{"type", "Pods"}, {"value", promise.step}, {"periodSeconds", promise.period.count()}}};
    }
    if (number % 3 == 2) promise.window = 90s;
    Json down = up;
    down["stabilizationWindowSeconds"] = promise.window.count();
    Json spec = test::FakeWorkloads::Spec(subject.name, promise.sees_all_demand);
    spec.update({{"minReplicas", promise.min_replicas},
                 {"maxReplicas", promise.max_replicas},
                 {"behavior", {{"scaleUp", up}, {"scaleDown", down}}}});
    workloads.Deploy(subject.name, kFirstCount);
    workloads.MakePodsCostly(subject.name);
    server.Apply(subject.plural, subject.name, {{"spec", spec}});
    referee_.Admit(subject.name, promise, kFirstCount);
    subjects_.push_back(subject);
  }

  void SetDemand(Subject& subject, int replicas) {
    subject.demand = replicas;
    referee_.NoteDemand(subject.name, replicas);
    workloads.SetDemand(subject.name, replicas);
  }

  void ChurnPodsFor(int ticks) {
    for (; ticks > 0; --ticks) {
      if (dice_.Chance(0.05))
        workloads.DeleteOnePod(subjects_[dice_.Between(0, kSimulatedWorkloads - 1)].name);
      loop.Run(1s);
    }
  }

  // A share of the requests whose line has `part` meet this fate. The rest are only delayed.
  void Inject(const std::string& part, double share, Fate fate) {
    server.fate = [=, this](const test::ScriptedExchange& exchange) {
      const bool hit = share > 0 && exchange.line().contains(part) && dice_.Chance(share);
      return hit ? fate : Fate{.delay = dice_.Between(1, 30) * 1ms};
    };
  }

  void NoteAllReadable(bool readable) {
    for (const Subject& subject : subjects_) referee_.NoteReadable(subject.name, readable);
  }

  void SetAllBroken(bool broken) {
    for (const Subject& subject : subjects_) workloads.SetBroken(subject.name, broken);
  }

  // As an apply of an old manifest does. The referee judges policies and windows by the counts
  // alone, so it is done to the workloads that have neither.
  void ResetCounts() {
    loop.Run(1min);
    for (const Subject& subject : subjects_) {
      if (subject.promise.step > 0 || subject.promise.window > 0s) continue;
      const int before = workloads.Replicas(subject.name);
      referee_.NoteReset(subject.name, 1);
      server.Apply("deployments", subject.name, {{"spec", {{"replicas", 1}}}});
      loop.Run(1s);
      ++resets_;
      if (workloads.Replicas(subject.name) < std::min(before, subject.demand)) ++slow_restores_;
    }
  }

  void Heal() {
    Inject("", 0, {});
    server.watch_lag = dice_.Between(1, 50) * 1ms;
    NoteAllReadable(true);
    SetAllBroken(false);
    workloads.SetOneServerStuck(false);
  }

  // The new process starts first, as in a rolling update.
  void RestartGracefully() {
    const std::unique_ptr<Process> old = std::exchange(process_, NewProcess());
    loop.Run(dice_.Between(0, 3000) * 1ms);
    bool stopped = false;
    old->manager().Stop([&] { stopped = true; });
    while (!stopped) loop.Run(10ms);
  }

  // It dies with its next scale write on the way.
  void CrashOnScaleWrite() {
    server.fate = [this](const test::ScriptedExchange& exchange) {
      if (exchange.line().ends_with("/scale"))
        server.After({}, [this] { process_ = NewProcess(); });
      return Fate{};
    };
  }

  // Someone else updates the object just ahead of our write.
  void RaceWrites() {
    server.fate = [this](const test::ScriptedExchange& exchange) {
      for (const Subject& subject : subjects_) {
        for (const std::string& plural : {subject.plural, std::string("deployments")}) {
          if (exchange.line().contains('/' + plural + '/' + subject.name) && dice_.Chance(0.7))
            server.Apply(plural, subject.name, Json::object());
        }
      }
      return Fate{};
    };
  }

  // Trouble that is another's, during which a count must follow within a sync period and 2 s.
  void TroubleOthers() {
    loop.Run(1min);
    BadTenant bad(server);
    std::unique_ptr<Process> newcomer;
    const std::pair<const char*, std::function<void()>> troubles[] = {
        {"hung writes", [&] { bad.HangWrites(20); }},
        {"hung queries", [&] { bad.Query(4, 64, {.hang = true}); }},
        {"slow queries", [&] { bad.Query(4, 64, {.delay = 8s}); }},
        {"a huge pod",
         [&] {
           bad.Query(1, 1, {});  // So that its pods are watched.
           bad.AddHugePod();
         }},
        {"more namespaces", [&] { bad.WidenCaches(); }},
        {"a forged HPA", [&] { bad.ForgeDeepManagedFields(loop.system_time()); }},
        {"a forged Lease", [&] { bad.ForgeLease(loop.system_time()); }},
        {"a restore", [&] { server.RewindVersions(); }},
        {"another install",
         [&] {
           Manager::Options other = options_;
           other.lease->name = "other";
           newcomer = std::make_unique<Process>(loop, transport, other);
         }},
    };
    const auto& [name, start] = troubles[troubles_++ % std::ssize(troubles)];
    start();
    loop.Run(dice_.Between(4, 12) * 1s);
    // It has an external metric, and neither a policy nor a window.
    Subject& healthy = subjects_[3];
    const int before = workloads.Replicas(healthy.name);
    SetDemand(healthy, before > 4 ? before - 2 : before + 2);
    loop.Run(kSyncPeriod + 2s);
    if (workloads.Replicas(healthy.name) != healthy.demand ||
        (newcomer && newcomer->reconciles() > 0))
      slow_reactions_.emplace_back(name);
  }

  void StartFault() {
    const double share = dice_.OneOf({0.3, 1.0});
    const auto breaking_watches = [&](const char* part, Fate fate) {
      Inject(part, share, fate);
      server.DropWatches();
    };
    const auto in_metrics = [&](Fate fate) {
      Inject("metrics.k8s.io", 1, fate);
      NoteAllReadable(false);
    };
    const std::function<void()> faults[] = {
        [&] { server.DropWatches(); },
        [&] {
          breaking_watches("", {.status = dice_.OneOf({429, 500, 503})});
        },
        [&] { breaking_watches("watch=true", {.status = 410}); },
        [&] { breaking_watches("/api/v1/namespaces/default/pods", {.status = 403}); },
        [&] {
          Inject("PATCH", share, {.status = dice_.OneOf({403, 409, 500})});
        },
        [&] { Inject("PATCH", share, {.lose_reply = true}); },
        [&] { Inject("/scale", share, {.lose_reply = true}); },
        [&] { Inject("/scale", share, {.hang = true}); },
        [&] { Inject("/leases", share, {.hang = true}); },
        [&] { Inject("", share, {.delay = dice_.Between(100, 1500) * 1ms}); },
        [&] { server.watch_lag = dice_.Between(100, 2000) * 1ms; },
        [&] { in_metrics({.hang = true}); },
        [&] { in_metrics({.status = 503}); },
        [&] {
          in_metrics({.status = 503});
          loop.Run(3min);
        },
        [&] { SetAllBroken(true); },
        [&] { workloads.SetOneServerStuck(true); },
        [&] { TroubleOthers(); },
        [&] { ResetCounts(); },
        [&] { RaceWrites(); },
        [&] { loop.Skip(dice_.Between(1, 30) * 1s); },
        [&] { process_ = NewProcess(); },
        [&] { CrashOnScaleWrite(); },
        [&] { RestartGracefully(); },
    };
    faults[dice_.Between(0, static_cast<int>(std::size(faults)) - 1)]();
  }

  test::Dice dice_;
  test::Referee referee_{[this] { return loop.now(); }, kReadingDelay};
  Manager::Options options_;
  std::vector<Subject> subjects_;
  std::unique_ptr<Process> process_;
  int troubles_ = 0;
  Lines slow_reactions_;
  int resets_ = 0;
  int slow_restores_ = 0;
};

TEST(SimulationTest, KeepsEveryPromiseThroughADayOfFaults) {
  const char* seed = std::getenv("BALLAST_SEED");
  Simulation simulation(seed != nullptr ? std::stoi(seed) : 1);
  simulation.Run(std::chrono::hours{24});
  EXPECT_EQ(simulation.Unsettled(), Lines{});
  EXPECT_EQ(simulation.referee().violations(), Lines{});
  EXPECT_GT(simulation.referee().changes(), 1000);
  EXPECT_GT(simulation.resets(), 20);
  EXPECT_EQ(simulation.slow_restores(), 0);
  EXPECT_GT(simulation.troubles(), 18);
  EXPECT_EQ(simulation.slow_reactions(), Lines{});
}

}  // namespace
}  // namespace ballast::controller
