#pragma once

#include "api/reading.h"
#include "recommender/inputs.h"

namespace ballast::recommender {

// The part that one pod plays in a per-pod metric.
enum class PodClass : std::uint8_t {
  kCounted,
  kUnready,           // Pending, or its CPU sample may show start-up work.
  kMissing,           // It has no plausible sample.
  kTerminating,       // Left out.
  kFinished,          // Left out.
  kWithoutContainer,  // Left out: it lacks the container that the metric names.
};

// False for a negative sample or one over the maximum age. One without a timestamp is fresh.
[[nodiscard]] bool IsPlausible(const Sample& sample, const Rules& rules, Timestamp now);

[[nodiscard]] PodClass ClassifyPod(const Pod& pod, const std::optional<Sample>& sample,
                                   const MetricSpec& metric, const Rules& rules, Timestamp now);

// Whether the tuning leaves this container's usage out of the metric, for having no request.
[[nodiscard]] bool IsSkipped(const Container& container, const Pod& pod, const MetricSpec& metric,
                             const Rules& rules);

// What the pod's usage is measured against: its request, or its limit if the tuning says so. The
// error names the container that has none.
Result<Milli> RequestOf(const Pod& pod, const MetricSpec& metric, const Rules& rules);

}  // namespace ballast::recommender
