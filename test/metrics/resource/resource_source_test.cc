#include "metrics/resource/resource_source.h"

#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <vector>

#include "test/metrics/resource/usage_harness.h"

namespace ballast::metrics {
namespace {

using namespace std::chrono_literals;

struct ResourceSourceTest : testing::Test, test::UsageHarness {
  ResourceSourceTest() {
    metric = {MetricType::kResource, TargetType::kUtilization, 50, "cpu"};
    pods = {&unmeasured, &web};
  }

  const Pod unmeasured{"unmeasured"};
  const Pod web{.name = "web",
                .resources = std::make_shared<PodResources>(PodResources{
                    {{.name = "app", .requests = {{{"cpu", 200}}}}, {.name = "proxy"}}})};
  std::unique_ptr<Watch> watch = StartResourceWatch(NewWatchRequest());
};

TEST_F(ResourceSourceTest, SumsTheContainersThatTheMetricCounts) {
  EXPECT_TRUE(Read(*watch).pending());
  loop.Run();
  const struct {
    MetricType type;
    const char* resource;
    const char* container;
    bool skip_containers_without_requests;
    const char* values;
  } cases[] = {
      {MetricType::kResource, "cpu", "", false, "- 105"},
      {MetricType::kResource, "cpu", "", true, "- 100"},
      {MetricType::kResource, "memory", "", false, "- -"},
      {MetricType::kContainerResource, "cpu", "proxy", true, "- 5"},
      {MetricType::kContainerResource, "cpu", "absent", false, "- -"},
  };
  for (const auto& c : cases) {
    metric = {c.type, TargetType::kUtilization, 50, c.resource, c.container};
    rules.skip_containers_without_requests = c.skip_containers_without_requests;
    EXPECT_EQ(test::PerPodValues(*Read(*watch)), c.values) << &c - cases;
  }
}

TEST_F(ResourceSourceTest, ReportsEachReadOfItsNamespaceAndWhetherItChanged) {
  const Subscription lab = usage.Acquire("lab");
  loop.Run();
  const ReadingId first = Read(*watch)->id;
  loop.Run(20s);
  EXPECT_EQ(Read(*watch)->id, first);
  ++scrape;
  loop.Run(1s);
  EXPECT_NE(Read(*watch)->id, first);
  EXPECT_EQ(requests["namespaces/lab/pods"].size(), 3);
  EXPECT_EQ(reads, (std::vector{true, false, true}));
}

TEST_F(ResourceSourceTest, GivesItsLastValueAsStaleBeforeItFails) {
  loop.Run();
  status = 503;
  loop.Run(15s);
  EXPECT_EQ(reads, (std::vector{true, false}));
  EXPECT_TRUE(Read(*watch)->stale);
  EXPECT_EQ(test::PerPodValues(*Read(*watch)), "- 105");
  loop.Run(15s);
  EXPECT_EQ(Read(*watch).error().kind, MetricError::Kind::kUnavailable);
}

TEST_F(ResourceSourceTest, KeepsReadingWhileSuspended) {
  watch->Suspend();
  loop.Run(1min);
  ++scrape;
  loop.Run(1s);
  EXPECT_EQ(test::PerPodValues(*Read(*watch)), "- 106");
}

}  // namespace
}  // namespace ballast::metrics
