// Runs ballast for a long time under changing demand, pod churn and random faults. The seed fixes
// what happens and in which order, but not how it interleaves with ballast's own work.
#include <fmt/format.h>
#include <gflags/gflags.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "api/time.h"
#include "test/soak/referee.h"
#include "test/support/ballast.h"
#include "test/support/dice.h"
#include "test/support/live_workloads.h"
#include "test/support/objects.h"
#include "test/support/program.h"
#include "test/support/prometheus.h"
#include "test/support/proxy.h"

DEFINE_int32(seed, 1, "Chooses the demands and the faults");
DEFINE_string(duration, "20m", "How long faults go on");
DEFINE_int32(workloads, 12, "How many Deployments are autoscaled");

namespace ballast::test {
namespace {

constexpr const char* kSoakNamespace = "default";
constexpr const char* kBadNamespace = "bad";
constexpr int kFirstCount = 4;
constexpr int kMaxDemand = 10;
constexpr auto kCalm = 6s;  // Between faults.

struct Subject {
  std::string name;
  Promise promise;
  int demand = kFirstCount;
  Json autoscaler;
};

class Soak {
 public:
  Soak() {
    InstallCustomResources(cluster_);
    for (int i = 0; i < FLAGS_workloads; ++i) AddSubject(i);
    counts_ = cluster_.api().Watch(
        "/apis/apps/v1/namespaces/default/deployments", [this](std::string_view event) {
          const Json object = Json::parse(event).at("object");
          referee_.NoteCount(At(object, "/metadata/name"), At(object, "/spec/replicas"));
        });
    cluster_.api().Create(Namespace(kBadNamespace));
    const Path kubeconfig = cluster_.WriteKubeconfig(InstallRoles(cluster_), proxy_.Url());
    ballast_.emplace(
        Arguments{"--kubeconfig=" + kubeconfig.string(), "--native-hpa", "--sync-period=2s",
                  "--cpu-initialization-period=0s", "--tolerance=0",
                  "--prometheus-url=http://silent.example.test", "--prometheus-namespaces=*",
                  fmt::format("--leader-elect-resource-namespace={}", kBallastNamespace)},
        Resolving("127.0.0.1"));
    ballast_->AwaitReady();
  }

  // Returns what went wrong.
  std::vector<std::string> Run(Duration duration) {
    const auto start = Stopwatch::now();
    while (Stopwatch::now() < start + duration && !ballast_->process().ExitStatus()) {
      const std::string fault = Round();
      memory_.push_back(ballast_->process().ResidentMebibytes());
      Say(fmt::format("{:5.0f}s  {:28} {:5} changes of count  {:5.1f} MiB", SecondsSince(start),
                      fault, referee_.changes(), memory_.back()));
    }
    std::vector<std::string> problems =
        Unsettled() + referee_.violations() + MemoryGrowth() + intrusions_;
    if (referee_.changes() == 0) problems.emplace_back("no count ever changed");
    if (const std::string fault = ballast_->Stop(); !fault.empty()) problems.push_back(fault);
    if (!problems.empty()) Say("Log of ballast:\n" + Tail(ballast_->process().Log()));
    return problems;
  }

 private:
  // Every mix of object kind, metric source, and policy or window.
  void AddSubject(int number) {
    Subject subject = {fmt::format("app-{}", number), {2, kMaxDemand - 2}};
    const bool on_queue = subject.promise.sees_all_demand = number % 2 == 1;
    Json down = {{"stabilizationWindowSeconds", 0}};
    Json up = down;
    if (number % 3 == 1) {
      subject.promise.step = 1;
      subject.promise.period = 10s;
      up = down = Rules("Pods", subject.promise.step, subject.promise.period);
    } else if (number % 3 == 2) {
      subject.promise.window = 40s;
      down["stabilizationWindowSeconds"] = subject.promise.window.count();
    }
    referee_.Admit(subject.name, subject.promise, kFirstCount);
    SetDemand(subject, kFirstCount);
    const Json metric = on_queue ? ExternalMetric(subject.name, AverageValue("100"))
                                 : ResourceMetric("cpu", Utilization(50));
    subject.autoscaler = With(Autoscaler(number % 4 < 2 ? kNativeKind : kOwnKind,
                                         live_.Deploy(subject.name, kFirstCount), metric),
                              {{"spec",
                                {{"minReplicas", subject.promise.min_replicas},
                                 {"maxReplicas", subject.promise.max_replicas},
                                 {"behavior", {{"scaleUp", up}, {"scaleDown", down}}}}}});
    cluster_.api().Create(subject.autoscaler);
    subjects_.push_back(subject);
  }

  // Half a pod under a whole number, so that rounding cannot change what is needed.
  void SetDemand(Subject& subject, int replicas) {
    subject.demand = replicas;
    referee_.NoteDemand(subject.name, replicas);
    live_.SetDemand(subject.name, (replicas - 0.5) * 0.5);
    metrics_.SetExternal(kSoakNamespace, subject.name, {{std::to_string(replicas * 100 - 50)}});
  }

  std::string Round() {
    std::string fault = StartFault();
    const auto length = dice_.Between(2, 20) * 1s;
    for (Subject& subject : subjects_) {
      if (dice_.Chance(0.3)) SetDemand(subject, dice_.Between(1, kMaxDemand));
    }
    ChurnPodsFor(length);
    EndTrouble();
    proxy_.server().Heal();
    metrics_.server().Heal();
    ballast_->process().Signal(SIGCONT);
    NoteAllReadable(true);
    ChurnPodsFor(kCalm);
    return fault;
  }

  void AddTrouble(const Json& object) { trouble_.push_back(PathOf(cluster_.api().Create(object))); }

  // Autoscalers of another tenant, on Deployments that make no pods.
  void AddBadAutoscalers(int count, const std::string& kind, const Json& patch) {
    for (int i = 0; i < count; ++i) {
      const Json target = With(Target("Deployment", kBadNamespace, fmt::format("bad-{}", i), 1),
                               "/spec/paused", true);
      AddTrouble(target);
      AddTrouble(With(Autoscaler(kind, target), patch));
    }
  }

  void EndTrouble() {
    for (const std::string& path : std::exchange(trouble_, {})) cluster_.api().Delete(path);
    if (!newcomer_) return;
    if (newcomer_->Metric("ballast_api_requests_total", {R"(verb="patch")"}))
      intrusions_.emplace_back("a second install wrote beside the first");
    if (const std::string fault = newcomer_->Stop(); !fault.empty()) intrusions_.push_back(fault);
    newcomer_.reset();
  }

  void HogQueries() {
    metrics_.server().Inject({AnyRequest("/namespaces/bad/"), metrics_.Delayed(8s)});
    Json list;
    for (int i = 0; i < 256; ++i)
      list.push_back(ExternalMetric(fmt::format("slow-{}", i), AverageValue("1")));
    AddBadAutoscalers(1, kOwnKind, With({}, "/spec/metrics", list));
  }

  void WidenCaches() {
    for (int i = 0; i < 8; ++i) {
      const std::string ns = fmt::format("team-{}", i);
      cluster_.api().Put(Namespace(ns));
      AddTrouble(Autoscaler(kOwnKind, Target("Deployment", ns, "absent", 1)));
    }
  }

  void ForgeManagedFields() {
    AddBadAutoscalers(1, kNativeKind, Json::object());
    cluster_.api().Patch(trouble_.back(), ForgedStockWrite());
  }

  // Every other list of resource metrics is the one of this moment.
  void StickOneMetricsServer() {
    const HttpResponse stuck = cluster_.api().Call("GET", "/apis/metrics.k8s.io/v1beta1/pods");
    metrics_.server().Inject({[lists = std::make_shared<int>()](const HttpRequest& request) {
                                return request.target.ends_with("/pods") && ++*lists % 2 == 0;
                              },
                              Answer({200, stuck.body})});
  }

  // What a client sees after a restore of etcd: a resumed watch is silent, and the server's version
  // is lower. A real restore would also undo counts, and the referee's own watch.
  void FeignRestore() {
    const auto listed = std::make_shared<std::set<std::string>>();
    proxy_.server().Inject({[listed](const HttpRequest& request) {
                              const std::string path =
                                  request.target.substr(0, request.target.find('?'));
                              if (request.Parameter("limit") == "2000") listed->insert(path);
                              return request.Parameter("limit") == "1" ||
                                     (Watches()(request) && !listed->contains(path));
                            },
                            [](const HttpRequest& request, Connection& client) {
                              if (!Watches()(request))
                                return client.Send(HttpResponse{
                                    200, R"({"metadata":{"resourceVersion":"1"},"items":[]})"});
                              client.SendHead({});
                              client.WaitForClose();
                            }});
    proxy_.server().DropConnections();
    WaitUntil(Stopwatch::now() + 3s);
  }

  std::string StartFault() {
    const auto at_proxy = [&](const RequestFilter& filter, const Handler& effect) {
      return [=, this] {
        proxy_.server().Inject({filter, effect});
        proxy_.server().DropConnections();
      };
    };
    const auto at_metrics = [&](const Handler& effect) {
      return [=, this] {
        metrics_.server().Inject({[](const HttpRequest& request) {
                                    return request.target.contains("/namespaces/") ||
                                           request.target.ends_with("/pods");
                                  },
                                  effect});
        NoteAllReadable(false);
      };
    };
    const std::pair<const char*, std::function<void()>> faults[] = {
        {"none", [] {}},
        {"connections dropped", [&] { proxy_.server().DropConnections(); }},
        {"500 for everything",
         at_proxy(AnyRequest(), Answer(StatusResponse(500, "InternalError")))},
        {"429 for everything", at_proxy(AnyRequest(), Throttle(1s))},
        {"410 as a status", at_proxy(Watches(), Answer(StatusResponse(410, "Gone")))},
        {"410 as an event", at_proxy(Watches(), ExpireInStream())},
        {"409 for writes", at_proxy(Writes("/s"), Answer(StatusResponse(409, "Conflict")))},
        {"answers to writes lost", at_proxy(Writes(), proxy_.LoseResponse())},
        {"403 for pods", at_proxy(AnyRequest("/pods"), Answer(StatusResponse(403, "Forbidden")))},
        {"metrics hang", at_metrics(Hang())},
        {"metrics cut short", at_metrics(CutShort(R"({"items":[{"value":"0"},)"))},
        {"metrics empty", at_metrics(Answer({200, R"({"items":[]})"}))},
        {"a tenant's writes hang",
         [&] {
           proxy_.server().Inject({Writes("/namespaces/bad/deployments/"), Hang()});
           AddBadAutoscalers(20, kOwnKind, With({}, "/spec/minReplicas", 2));
         }},
        {"a tenant's queries are slow", [&] { HogQueries(); }},
        {"a tenant forges stock's write", [&] { ForgeManagedFields(); }},
        {"a huge pod",
         [&] {
           AddTrouble(
               With(Pod(kSoakNamespace, "big", "other"), "/spec/containers/0/env",
                    Json::array({{{"name", "DOC"}, {"value", std::string(1'450'000, '<')}}})));
         }},
        {"silent DNS",
         [&] {
           AddBadAutoscalers(
               2, kOwnKind,
               With({}, "/spec/metrics", Json::array({PrometheusMetric("up", AverageValue("1"))})));
           proxy_.server().DropConnections();
         }},
        {"a metrics server is stuck", [&] { StickOneMetricsServer(); }},
        {"eight more namespaces", [&] { WidenCaches(); }},
        {"etcd seems restored", [&] { FeignRestore(); }},
        {"a second install",
         [&] {
           Await("the first install to lead",
                 [&] { return ballast_->Metric("ballast_leader") == 1; });
           newcomer_.emplace(
               Arguments{"--kubeconfig=" + cluster_.admin_kubeconfig().string(), "--native-hpa"});
           newcomer_->AwaitReady();
         }},
        {"ballast paused", [&] { ballast_->process().Signal(SIGSTOP); }},
    };
    // Each comes once first, so that the memory which it needs is not taken for growth.
    const auto count = static_cast<int>(std::size(faults));
    const auto round = static_cast<int>(memory_.size());
    const auto& [name, start] = faults[round < count ? round : dice_.Between(0, count - 1)];
    start();
    return name;
  }

  void NoteAllReadable(bool readable) {
    for (const Subject& subject : subjects_) referee_.NoteReadable(subject.name, readable);
  }

  void ChurnPodsFor(std::chrono::seconds length) {
    for (auto step = 0ms; step < length; step += 500ms) {
      const Subject& subject = subjects_[dice_.Between(0, FLAGS_workloads - 1)];
      if (const std::vector<RunningPod> pods = live_.Pods(subject.name); pods.size() > 1) {
        cluster_.api().Call("DELETE",
                            PathOf(Object("v1", "Pod", kSoakNamespace, pods.front().name)));
      }
      WaitUntil(Stopwatch::now() + 500ms);
    }
  }

  // With the faults over, each count has to arrive where its demand is.
  std::vector<std::string> Unsettled() {
    std::vector<std::string> unsettled;
    const auto settled = [&] {
      unsettled.clear();
      for (const Subject& subject : subjects_) {
        const Promise& promise = subject.promise;
        const int wanted = std::clamp(subject.demand, promise.min_replicas, promise.max_replicas);
        const auto running = std::ssize(live_.Pods(subject.name));
        if (running == wanted) continue;
        unsettled.push_back(
            fmt::format("{} settled at {} pods, not {}: {}", subject.name, running, wanted,
                        cluster_.api().Get(PathOf(subject.autoscaler))["status"].dump()));
      }
      return unsettled.empty();
    };
    return Eventually(settled, 3min) ? std::vector<std::string>() : unsettled;
  }

  // Compares the last quarter of the run with the second, by which time the caches are warm.
  [[nodiscard]] std::vector<std::string> MemoryGrowth() const {
    const auto quarter = std::ssize(memory_) / 4;
    if (quarter == 0) {
      Say("The run was too short to judge memory.");
      return {};
    }
    const double early =
        *std::max_element(memory_.begin() + quarter, memory_.begin() + 2 * quarter);
    const double late = *std::min_element(memory_.end() - quarter, memory_.end());
    const std::string trend = fmt::format("Memory went from {:.1f} to {:.1f} MiB.", early, late);
    Say(trend);
    return late > early * 1.05 + 1 ? std::vector{trend} : std::vector<std::string>();
  }

  Dice dice_{FLAGS_seed};
  Referee referee_{Stopwatch::now, 15s};
  Cluster cluster_;
  MetricsApi metrics_{cluster_};
  Proxy proxy_{cluster_};
  LiveWorkloads live_{cluster_, metrics_, kSoakNamespace, 2s, {.startup = 500ms}};
  std::vector<Subject> subjects_;
  std::vector<double> memory_;
  std::jthread counts_;
  std::optional<Ballast> ballast_;
  std::vector<std::string> trouble_;  // The paths of the present fault's objects.
  std::optional<Ballast> newcomer_;
  std::vector<std::string> intrusions_;
};

int RunSoak() {
  const auto duration = ParseDuration(FLAGS_duration);
  if (!duration) throw std::invalid_argument("--duration: " + duration.error().message);
  if (FLAGS_workloads < 1) throw std::invalid_argument("--workloads must be at least 1");
  const std::vector<std::string> problems = Soak().Run(*duration);
  for (const std::string& problem : problems) Say("VIOLATION: " + problem);
  Say(fmt::format("Seed {}, {}: {} violations", FLAGS_seed, FLAGS_duration, problems.size()));
  return problems.empty() ? 0 : 1;
}

}  // namespace
}  // namespace ballast::test

int main(int argc, char** argv) {
  return ballast::test::RunProgram(argc, argv, "checks ballast's invariants under random faults",
                                   ballast::test::RunSoak);
}
