#pragma once

#include <span>
#include <vector>

#include "recommender/history.h"
#include "recommender/hold.h"
#include "recommender/limit.h"
#include "recommender/metric_proposal.h"
#include "recommender/stabilize.h"

namespace ballast::recommender {

class Forecaster;

// Everything that one reconcile reads.
struct RecommenderInput {
  const AutoscalerSpec& spec;
  Rules rules;
  Workload workload;
  std::span<const Reading> readings;  // One for each metric of the spec.
  Now now;
  const Forecaster* forecaster = nullptr;  // Set if the spec asks for a forecast.
};

struct Decision {
  enum class Verdict : std::uint8_t {
    kComputed,       // The metrics decided.
    kDisabled,       // Someone else set the count to zero.
    kAboveMaximum,   // Straight to the bound, whatever the metrics and policies.
    kBelowMinimum,   // Likewise.
    kPodsUnknown,    // Held.
    kMetricsFailed,  // Held: all failed, or some did and the rest would scale down.
  };

  int current = 0;
  int replicas = 0;
  Verdict verdict = Verdict::kComputed;
  const Hold* hold = nullptr;  // What keeps `replicas` at `current`, if anything.
  bool fallback_active = false;
  bool raised_by_fallback = false;
  std::optional<int> paused_replicas;  // The count that a paused autoscaler would have set.
  ScheduledBounds scheduled;
  // When time alone may change the decision: a policy eases, a window opens or a fallback begins.
  std::optional<Instant> recheck_at;
  std::vector<MetricOutcome> metrics;  // One for each of the spec's, if they were looked at.

  std::optional<ForecastStatus> forecast;  // If the input has a forecaster.
  bool raised_by_forecast = false;  // `proposal` is the forecast's, which is above every metric's.

  bool idle = false;  // Nothing keeps the workload awake, whatever its CPU and memory propose.
  std::optional<int> restored;  // The count to go back to, after someone else lowered it.
  int waiting_replicas = 0;  // Under kDisabled: what work or a schedule asks for, if it may sleep.

  // The stages from the metrics to `replicas`, under kComputed.
  std::size_t deciding_metric = 0;
  int proposal = 0;
  Stabilized stabilized;
  Limited limited;

  Departures departures;

  [[nodiscard]] bool IsQueued(std::size_t metric) const {
    return !metrics[metric] && metrics[metric].error().cause == MetricFailure::Cause::kQueued;
  }
  // A workload that someone has stopped is not let down by its metrics.
  [[nodiscard]] bool IsFailing(std::size_t metric) const {
    return !metrics[metric] && !IsQueued(metric) && verdict != Verdict::kDisabled;
  }
  void RecheckBy(Instant at) { recheck_at = std::min(at, recheck_at.value_or(at)); }
};

// Whether a reconcile at this count would read metrics at all.
[[nodiscard]] bool NeedsMetrics(const AutoscalerSpec& spec, int current, const History& history,
                                const Rules& rules, const Now& now);

// Decides the count. Pure, so safe on any thread.
[[nodiscard]] Decision Recommend(RecommenderInput input, const History& history);

// Call after every Recommend, whether or not its count is written.
void RecordDecision(History& history, const RecommenderInput& input, const Decision& decision);

// What to remember of a decision if its count comes to be written.
struct ScaleChange {
  int from = 0;
  int to = 0;
  std::vector<SpentReading> spent;
  std::optional<int> restored;
  std::optional<Instant> decided_at;

  [[nodiscard]] int under_policies() const { return to - restored.value_or(from); }
};

[[nodiscard]] ScaleChange ScaleChangeOf(const RecommenderInput& input, const Decision& decision);

// Call once the count is written.
void RecordScaleChange(History& history, const ScaleChange& change, Instant now);

}  // namespace ballast::recommender
