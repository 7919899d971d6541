#include "test/replay/support/comparison.h"

#include <cmath>

namespace ballast::replay {

Setup PlainSetup(double pod_capacity) {
  return {.spec = {.max_replicas = kMaxPods,
                   .metrics = {{MetricType::kResource, TargetType::kUtilization, 80, "cpu"}},
                   .behavior = Behavior{}},
          .pod_capacity = pod_capacity,
          .pod_startup = std::chrono::minutes{2}};
}

Result<Comparison> CompareForecast(const Trace& trace, Setup setup) {
  constexpr int kStep = 2;
  const Result<Outcome> plain = Simulate(trace, setup);
  if (!plain) return plain.error();
  setup.spec.forecast.emplace();
  std::int64_t& target = setup.spec.metrics[0].target;
  Result<Outcome> near = Simulate(trace, setup);
  if (!near) return near.error();
  const int step = near->pod_hours > plain->pod_hours ? kStep : -kStep;
  for (target += step; target > 0 && target <= 150; target += step) {
    const Result<Outcome> far = Simulate(trace, setup);
    if (!far) return far.error();
    const double near_excess = near->pod_hours - plain->pod_hours;
    const double far_excess = far->pod_hours - plain->pod_hours;
    if (near_excess * far_excess <= 0) {
      const double way = near_excess == 0 ? 0 : near_excess / (near_excess - far_excess);
      return Comparison{*plain, static_cast<double>(target) - step * (1 - way),
                        std::lerp(near->unserved_share, far->unserved_share, way),
                        std::lerp(near->scale_writes, far->scale_writes, way)};
    }
    near = far;
  }
  return Error{"no target up to 150% gives the forecast the same pod-hours"};
}

}  // namespace ballast::replay
