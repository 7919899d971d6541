#pragma once

#include <string>

#include "api/reading.h"
#include "recommender/departure.h"
#include "recommender/inputs.h"

namespace ballast::recommender {

struct MetricFailure {
  enum class Cause : std::uint8_t {
    kInvalidSpec,
    kFetch,
    kNoMetrics,
    kNoPods,
    kNoUsableSamples,
    kMissingRequest,
    kZeroRequests,
    kQueued,  // As in MetricError.
  };

  Cause cause;
  std::string message;
};

// The count that one metric asks for, and why.
struct MetricProposal {
  enum class Basis : std::uint8_t {
    kProportional,          // The count that would bring the metric to its target.
    kWithinTolerance,       // This and those below keep the current count.
    kUnreadyOrMissingPods,  // Pods that are unready or have no sample could explain the reading.
    kRollout,               // Surplus or absent pods explain it: total demand suits the count.
    kDirection,             // The arithmetic pointed the other way from the metric.
    kSpentReading,          // This reading has already changed the count.
    kWarmUp,                // Pods that are warming up explain the reading.
    kAsleep,                // The count is zero, so there is no pod to measure.
  };

  int replicas = 0;
  Basis basis = Basis::kProportional;
  Milli value = 0;                 // The average, or the whole value for a Value target.
  std::optional<int> utilization;  // In percent, for a Utilization target.
  double ratio = 1;                // Of the reading to its target.
  double total = 0;  // For a per-pod metric: the load in replicas, with that of pods handing over.
  // For a Value that has not moved since it changed the count: what it asked for then.
  std::optional<int> spent_replicas;
  Departures departures;
};

using MetricOutcome = Result<MetricProposal, MetricFailure>;

// Never proposes against the metric's own direction, and never overflows.
MetricOutcome Propose(const MetricSpec& metric, const Reading& reading, const Workload& workload,
                      const Rules& rules, Timestamp now);

}  // namespace ballast::recommender
