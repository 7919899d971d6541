#include "metrics/adapter/adapter_source.h"

#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "test/metrics/source_harness.h"

namespace ballast::metrics {
namespace {

using namespace std::chrono_literals;

struct AdapterHarness : test::SourceHarness {
  explicit AdapterHarness(MetricType type, ObjectRef described = {}) {
    metric.type = type;
    metric.name = "Jobs";
    metric.detail.Edit().described = std::move(described);
  }

  // Reads, answers discovery, and returns the query.
  test::ExchangePtr Start() {
    for (;;) {
      EXPECT_TRUE(Read(*watch).pending());
      auto request = Take();
      if (request->line().contains("/namespaces/")) return request;
      request->Reply(200, R"({"versions": [{"version": "v1beta2"}],
                             "resources": [{"name": "ingresses", "kind": "Ingress"}]})");
    }
  }

  // Starts that many more watches, whose names begin with `prefix`.
  void StartOthers(const std::string& prefix, int count) {
    const std::string name = metric.name;
    for (int i = 0; i < count; ++i) {
      metric.name = prefix + std::to_string(i);
      others.push_back(pool.StartWatch(NewWatchRequest(), AdapterQuery));
      EXPECT_TRUE(Read(*others.back()).pending());
    }
    metric.name = name;
  }

  // From pairs of an object's name and its value.
  static std::string ValueList(const std::vector<std::pair<const char*, const char*>>& values) {
    std::string items;
    for (const auto& [name, value] : values) {
      items.append(items.empty() ? "" : ",").append(R"({"describedObject": {"name": ")");
      items.append(name).append(R"("}, "value": ")").append(value).append(R"("})");
    }
    return R"({"items": [)" + items + "]}";
  }

  std::unique_ptr<Watch> watch = pool.StartWatch(NewWatchRequest(), AdapterQuery);
  std::vector<std::unique_ptr<Watch>> others;
};

TEST(AdapterSourceTest, EveryPathStaysInsideTheNamespace) {
  const std::string custom = "GET /apis/custom.metrics.k8s.io/v1beta2/namespaces/shop/";
  const struct {
    MetricType type;
    ObjectRef described;
    std::string line;
  } cases[] = {
      {MetricType::kExternal,
       {},
       "GET /apis/external.metrics.k8s.io/v1beta1/namespaces/shop/a%2Fjobs?labelSelector=q%3D1"},
      {MetricType::kPods,
       {},
       custom + "pods/*/a%2FJobs?labelSelector=app%3Dweb&metricLabelSelector=q%3D1"},
      {MetricType::kObject,
       {"networking.k8s.io/v1", "Ingress", "x/y"},
       custom + "ingresses.networking.k8s.io/x%2Fy/a%2FJobs?metricLabelSelector=q%3D1"},
      {MetricType::kObject,
       {"v1", "Namespace", "kube-system"},
       custom + "metrics/a%2FJobs?metricLabelSelector=q%3D1"},
      {MetricType::kObject,
       {"networking.k8s.io/v1", "INGRESS", "x"},
       custom + "ingresses.networking.k8s.io/x/a%2FJobs?metricLabelSelector=q%3D1"},
      {MetricType::kObject,
       {"v1", "namespace", "kube-system"},
       custom + "metrics/a%2FJobs?metricLabelSelector=q%3D1"},
  };
  for (const auto& c : cases) {
    AdapterHarness h(c.type, c.described);
    h.metric.name = "a/Jobs";
    h.metric.detail.Edit().selector = "q=1";
    h.selector = *Selector::Parse("app=web");
    EXPECT_EQ(h.Start()->line(), c.line);
  }
}

TEST(AdapterSourceTest, AssignsSamplesToPodsDropsForeignOnesAndKeepsUnknownOnes) {
  AdapterHarness h(MetricType::kPods);
  const Pod a{"a"};
  const Pod b{"b"};
  const Pod unmeasured{"unmeasured"};
  const Pod foreign{"foreign"};
  h.pods = {&b, &unmeasured, &a};
  h.foreign_pods = {&foreign};
  h.Start()->Reply(
      200, h.ValueList({{"a", "9"}, {"foreign", "3"}, {"b", "2"}, {"new", "4"}, {"a", "1"}}));
  EXPECT_EQ(test::PerPodValues(*h.Read(*h.watch)), "2000 - 1000");
  EXPECT_EQ(h.Read(*h.watch)->series, std::vector<Sample>{{4000}});

  const Pod arrived{"new"};
  h.pods = {&a, &b, &arrived};
  EXPECT_EQ(test::PerPodValues(*h.Read(*h.watch)), "1000 2000 4000");
  EXPECT_TRUE(h.Read(*h.watch)->series.empty());
}

TEST(AdapterSourceTest, AnExternalMetricKeepsEverySeriesAndItsTimestamp) {
  AdapterHarness h(MetricType::kExternal);
  h.Start()->Reply(200, R"({"items": [{"value": "1", "timestamp": "2027-01-04T00:00:00Z"},
                                      {"value": "250m", "timestamp": "0001-01-01T00:00:00Z"}]})");
  EXPECT_EQ(h.Read(*h.watch)->series,
            (std::vector<Sample>{{1000, test::ManualLoop::kStartTime}, {250}}));
}

TEST(AdapterSourceTest, FailuresHaveAKind) {
  using enum MetricError::Kind;
  const struct {
    int status;  // Zero for no answer.
    std::string body;
    MetricError::Kind kind;
    const char* message;
  } cases[] = {
      {403, "no", kForbidden, "cannot query custom.metrics.k8s.io: no (HTTP 403)"},
      {503, "down", kUnavailable, "down (HTTP 503)"},
      {200, "<html>", kUnavailable, "malformed JSON"},
      {0, "", kTimedOut, "timed out"},
      {200, AdapterHarness::ValueList({{"a", "much"}}), kInvalid, "malformed answer"},
      {200, AdapterHarness::ValueList({{"a", "1"}, {"b", "2"}}), kInvalid,
       "2 values for one object"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.message);
    AdapterHarness h(MetricType::kObject, {"v1", "Namespace", "shop"});
    const auto query = h.Start();
    if (c.status != 0) query->Reply(c.status, c.body);
    h.loop.Run(c.status == 0 ? h.timeout : 0s);
    const MetricError error = h.Read(*h.watch).error();
    EXPECT_EQ(error.kind, c.kind);
    EXPECT_PRED2(test::Contains, error.message, c.message);
  }
}

TEST(AdapterSourceTest, SaysWhenNoUsableAdapterIsInstalled) {
  const std::pair<int, const char*> cases[] = {{404, "is a metrics adapter installed?"},
                                               {200, "serves neither v1beta2 nor v1beta1"}};
  for (const auto& [status, message] : cases) {
    AdapterHarness h(MetricType::kPods);
    EXPECT_TRUE(h.Read(*h.watch).pending());
    h.Take()->Reply(status, R"({"versions": [{"version": "v9"}]})");
    EXPECT_PRED2(test::Contains, h.Read(*h.watch).error().message, message);
  }
}

TEST(AdapterSourceTest, AFailureLeadsToTheVersionOfAReplacedAdapter) {
  AdapterHarness h(MetricType::kPods);
  h.Start()->Reply(200, h.ValueList({}));
  h.TakeAfter(15s)->Reply(404);
  EXPECT_TRUE(h.Read(*h.watch).failed());
  h.Take()->Reply(200, R"({"versions": [{"version": "v1beta1"}]})");
  EXPECT_PRED2(test::Contains, h.Start()->line(), "/v1beta1/namespaces/shop/");
}

TEST(AdapterSourceTest, AnAnswerIsUsedUntilTheTimeout) {
  for (const Duration timeout : {2s, 30s, 90s}) {
    AdapterHarness h(MetricType::kExternal);
    h.timeout = timeout;
    h.watch = h.pool.StartWatch(h.NewWatchRequest(), AdapterQuery);
    const auto query = h.Start();
    h.loop.Run(timeout - test::kTick);
    query->Reply(200, h.ValueList({{"", "40"}}));
    EXPECT_EQ(h.Read(*h.watch)->series, std::vector<Sample>{{40'000}});
    h.loop.Run(15s + timeout);
    EXPECT_EQ(h.Read(*h.watch).error().kind, MetricError::Kind::kTimedOut);
  }
}

TEST(AdapterSourceTest, QueriesThatTimedOutWaitInASmallLaneOfTheirOwn) {
  AdapterHarness h(MetricType::kExternal);
  h.StartOthers("hung", 60);
  for (int i = 0; i < 60; ++i) h.Take("hung");
  h.loop.Run(h.timeout);
  EXPECT_EQ(h.Untaken("hung"), 32);
  EXPECT_TRUE(h.Read(*h.watch).pending());
  EXPECT_EQ(h.Untaken("jobs"), 1);
}

TEST(AdapterSourceTest, TheManyQueriesOfOneAutoscalerLeaveRoomForItsNeighbour) {
  AdapterHarness h(MetricType::kExternal);
  h.owner = HashName("greedy");
  h.StartOthers("slow", 256);
  EXPECT_EQ(h.Untaken("slow"), 104);
  EXPECT_TRUE(h.Read(*h.watch).pending());
  EXPECT_EQ(h.Untaken("jobs"), 1);
}

}  // namespace
}  // namespace ballast::metrics
