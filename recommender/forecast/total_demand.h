#pragma once

#include "recommender/recommend.h"

// What a forecast reads from a reconcile's input.
namespace ballast::recommender {

// The load on the whole workload, in thousandths of its metric's unit. Unlike a utilization, it
// stays the same when the count changes.
struct TotalDemand {
  Timestamp at;
  double total = 0;
  double per_replica = 1;  // What one replica carries at the target. Above zero.
};

// Whether its total does not depend on the count: CPU, or a metric that is no resource and has an
// AverageValue target. Memory grows with each pod, and a Value such as latency falls.
[[nodiscard]] bool GivesTotalDemand(const MetricSpec& metric);

// The first such metric, which is the one that is forecast.
[[nodiscard]] std::optional<std::size_t> DemandMetric(const AutoscalerSpec& spec);

// A hash of that metric and the workload, stored with the forecast. It leaves out the metric's
// target, so that changing the target keeps what has been learnt.
[[nodiscard]] std::uint64_t DemandSubject(const AutoscalerSpec& spec);

// Nothing without such a metric, or without a usable reading of it.
[[nodiscard]] std::optional<TotalDemand> MeasureDemand(const RecommenderInput& input);

// The ready pods' median time from start to readiness.
[[nodiscard]] std::optional<std::chrono::seconds> MeasureStartup(const Workload& workload);

}  // namespace ballast::recommender
