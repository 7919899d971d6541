#include "recommender/hold.h"

#include <gtest/gtest.h>

#include "recommender/report.h"
#include "test/recommender/scenario.h"

namespace ballast::recommender {
namespace {

TEST(HoldTest, AStaleCacheHoldsOnlyAScaleDown) {
  const struct {
    const char* name;
    bool stale;
    double load;
    int max_replicas;
    int want;
    bool held;
  } cases[] = {
      {"scale-down on a current cache", false, 3, 20, 3, false},
      {"scale-down", true, 3, 20, 6, true},
      {"scale-down to the maximum", true, 6, 4, 6, true},
      {"no change", true, 6, 20, 6, false},
      {"scale-up", true, 9, 20, 9, false},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    Scenario scenario(Scenario::AllMetrics()[0], 6);
    scenario.stale = c.stale;
    scenario.spec.max_replicas = c.max_replicas;
    scenario.Measure(c.load);
    const Decision decision = scenario.Reconcile();
    EXPECT_EQ(decision.replicas, c.want);
    EXPECT_EQ(decision.hold != nullptr, c.held);
    EXPECT_EQ(decision.departures.Has(Departure::kStaleCache), c.held);
    Conditions conditions;
    ReportDecision(conditions, scenario.spec, decision, scenario.now);
    EXPECT_EQ(conditions.IsTrue(kAbleToScale), !c.held);
    EXPECT_EQ(conditions.HasReason(kAbleToScale, "StaleCache"), c.held);
  }
}

}  // namespace
}  // namespace ballast::recommender
