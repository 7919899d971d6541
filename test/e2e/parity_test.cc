// Gives ballast and the real kube-controller-manager the same random HPAs, avoiding the cases
// in which ballast differs on purpose. BALLAST_SEED draws other cases.
#include <fmt/format.h>

#include <mutex>

#include "test/e2e/fixture.h"
#include "test/support/dice.h"

namespace ballast::test {
namespace {

constexpr int kParityCases = 60;

Json DrawRules(Dice& dice) {
  Json rules = dice.Chance(0.5) ? Rules("Pods", dice.Between(1, 5), 60s)
                                : Rules("Percent", dice.Between(10, 150), 60s);
  rules["policies"].push_back(Rules("Pods", dice.Between(1, 3), 15s)["policies"][0]);
  rules["selectPolicy"] = dice.OneOf({"Max", "Max", "Min", "Disabled"});
  if (dice.Chance(0.2)) rules["stabilizationWindowSeconds"] = 300;
  if (dice.Chance(0.3)) rules["tolerance"] = dice.OneOf({"0", "30m", "400m"});
  return rules;
}

// The whole-object Value targets come last.
Json DrawMetric(Dice& dice, const std::string& name, bool allow_value) {
  const Json metrics[] = {ResourceMetric("cpu", Utilization(dice.Between(30, 80))),
                          ResourceMetric("cpu", AverageValue("450m")),
                          ResourceMetric("memory", Utilization(dice.Between(30, 80))),
                          ResourceMetric("memory", AverageValue("0.5Gi")),
                          ContainerMetric("app", "cpu", Utilization(50)),
                          PodsMetric(name, AverageValue("50")),
                          ServiceMetric(name, name, AverageValue("20")),
                          ExternalMetric(name, AverageValue("12500m")),
                          ExternalMetric("absent", AverageValue("1")),
                          ServiceMetric(name, name, Value("50")),
                          ExternalMetric(name, Value("0.06k"))};
  return metrics[dice.Between(0, allow_value ? 10 : 8)];
}

// Records the first status of each HPA in a namespace, and the first count written to its target.
class FirstDecisions {
 public:
  FirstDecisions(ApiClient& api, const std::string& ns)
      : autoscalers_(api.Watch(CollectionOf(Object("autoscaling/v2", kNativeKind, ns, "")),
                               std::bind_front(&FirstDecisions::Observe, this))),
        targets_(api.Watch(CollectionOf(Object("apps/v1", "Deployment", ns, "")),
                           std::bind_front(&FirstDecisions::Observe, this))) {
    Await("both watches",
          [&] { return ForAllCases([](const Json& each) { return each.at("seen") == 2; }); });
  }

  Json AwaitAll() {
    Await("a decision on every HPA", [&] {
      return ForAllCases([](const Json& each) {
        return each.contains("conditions") &&
               (each.contains("written") || At(each, "/conditions/0") != "True SucceededRescale");
      });
    });
    const std::lock_guard lock(mutex_);
    return decisions_;
  }

 private:
  bool ForAllCases(const std::function<bool(const Json&)>& complete) {
    const std::lock_guard lock(mutex_);
    return std::count_if(decisions_.begin(), decisions_.end(), complete) == kParityCases;
  }

  void Observe(std::string_view text) {
    const Json event = Json::parse(text);
    const Json& object = event.at("object");
    const std::lock_guard lock(mutex_);
    Json& decision = decisions_[At(object, "/metadata/name").get<std::string>()];
    if (event.at("type") == "ADDED") {
      decision["seen"] = decision.contains("seen") ? 2 : 1;
    } else if (object.at("kind") == "Deployment") {
      decision.emplace("written", At(object, "/spec/replicas"));
    } else if (!decision.contains("conditions") && !ConditionOf(object, "AbleToScale").empty()) {
      for (const char* type : {"AbleToScale", "ScalingActive", "ScalingLimited"}) {
        decision["conditions"].push_back(ConditionOf(object, type));
      }
      for (const std::string field : {"currentReplicas", "desiredReplicas", "currentMetrics"}) {
        decision[field] = At(object, "/status/" + field);
      }
    }
  }

  std::mutex mutex_;
  Json decisions_;
  std::jthread autoscalers_;
  std::jthread targets_;
};

class ParityTest : public ClusterTest {
 protected:
  static void CreateCase(const std::string& where, int seed, int number) {
    Dice dice(seed * kParityCases + number);
    const std::string name = fmt::format("case-{}", number);
    const int replicas = dice.Between(1, 6);
    const double load = dice.OneOf({0.0, 10.0, 30.0, 48.0, 54.0, 70.0, 110.0, 260.0});
    // With unready pods under a Value target, stock can move against the metric.
    const bool all_ready = dice.Chance(0.5);

    Workload workload(api(), metrics(), Target("Deployment", where, name, replicas));
    std::vector<Series> pod_values;
    for (int i = 0; i < replicas; ++i) {
      const Json status = all_ready || dice.Chance(0.7)
                              ? Json::object()
                              : dice.OneOf<Json>({{{"phase", "Pending"}, {"conditions", nullptr}},
                                                  RunningStatus(10s, false),
                                                  RunningStatus(1h, false)});
      workload.AddPods(1, {{"status", status}});
      if (dice.Chance(0.1)) continue;
      const double percent = load * dice.Between(85, 115) / 100;
      const std::string& pod = workload.pods().back();
      metrics().Amend([&](Scrape& scrape) {
        scrape.SetPod(where, pod, AppLabels(name), {{"app", PercentOfRequest(percent)}});
      });
      pod_values.push_back({fmt::format("{:.3f}", percent), pod, AppLabels(name)});
    }
    metrics().SetCustom(where, "pods", name, pod_values);
    metrics().SetCustom(where, "services", name, {{fmt::format("{}", load), name}});
    metrics().SetExternal(where, name, {{fmt::format("{}", load)}, {"2500m"}});

    Json spec = {{"minReplicas", dice.OneOf({1, 1, 1, 3})},
                 {"maxReplicas", dice.OneOf({5, 40, 40})}};
    for (int count = dice.OneOf({1, 1, 2, 3}); count > 0; --count) {
      spec["metrics"].push_back(DrawMetric(dice, name, all_ready));
    }
    if (dice.Chance(0.5)) {
      for (const char* side : {"scaleUp", "scaleDown"}) spec["behavior"][side] = DrawRules(dice);
    }
    workload.Autoscale(kNativeKind, spec);
  }

  static void CreateCases(const std::string& where) {
    const char* seed = std::getenv("BALLAST_SEED");
    InParallel(kParityCases, [&](int number) {
      CreateCase(where, seed != nullptr ? std::stoi(seed) : 1, number);
    });
  }
};

TEST_F(ParityTest, FirstDecisionsAreThoseOfTheStockController) {
  CreateCases(ns());
  FirstDecisions our_record(api(), ns());
  Ballast& ballast = Start({"--sync-period=1m"});
  const Json ours = our_record.AwaitAll();
  ASSERT_EQ(ballast.Stop(), "");

  // The stock controller cannot be confined to a namespace, so it goes second.
  CreateCases("default");
  FirstDecisions stock_record(api(), "default");
  const auto stock = cluster().StartControllerManager(
      kStockAutoscaler, {"--horizontal-pod-autoscaler-sync-period=3s", "--kube-api-qps=500",
                         "--horizontal-pod-autoscaler-downscale-stabilization=0s"});
  const Json theirs = stock_record.AwaitAll();

  int scaled = 0;
  for (const auto& [name, decision] : theirs.items()) {
    EXPECT_EQ(ours.at(name).dump(), decision.dump())
        << api().Get(PathOf(Object("autoscaling/v2", kNativeKind, "default", name)))["spec"];
    scaled += decision.contains("written") ? 1 : 0;
  }
  EXPECT_GT(scaled, kParityCases / 4) << "the cases are too tame to show anything";
}

}  // namespace
}  // namespace ballast::test
