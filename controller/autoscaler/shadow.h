#pragma once

#include "controller/autoscaler/reconciler.h"
#include "controller/autoscaler/reset_tracker.h"

namespace ballast::controller {

// Compares the reconciles that only report with what the target's real autoscaler does, and logs
// and counts each difference once, with the rule behind it.
//
// The two read the metrics at different moments, so either may be a period or two ahead. A
// difference which that lag could explain is not reported. Loop only.
class Shadow {
 public:
  explicit Shadow(ReconcilerContext& context);

  void Forget(const kube::AutoscalerObject* object) { comparisons_.erase(object); }

 private:
  // One metric's reading, in a form that a change of count does not move at once.
  struct MetricLevel {
    double amount = 0;
    double ratio = 0;
    MetricStatus shown;
    std::optional<int> spent_replicas;
  };

  // What one of our reconciles decided.
  struct Observation {
    std::int64_t generation = 0;
    int current = 0;
    int replicas = 0;
    int eventual = 0;           // Once the windows and policies that are about to end have ended.
    bool unsure = false;        // It held for pods that may be ready by the owner's reconcile.
    bool held_by_rule = false;  // On these very pods, the stock arithmetic gives another count.
    std::vector<std::optional<MetricLevel>> levels;
    std::vector<std::string_view> rules;  // The likeliest cause of a difference first.
    std::optional<Timestamp> owner_scaled_at;
  };

  // A change of count that we would not have made, until it is known that lag does not explain it.
  struct SuspectChange {
    Observation before;
    int to = 0;
    Instant seen_at;
    bool by_the_owner = false;  // And not by a person.
    bool on_our_readings = false;
  };

  struct Comparison {
    Instant since;
    std::optional<Observation> latest;
    Instant differing_since;  // Since when we have wanted to leave this count in this direction.
    std::optional<SuspectChange> suspect;
    ResetTracker resets;
    std::string_view open_rule;  // Of the difference that has been reported and has not ended.
    Instant open_until;          // At least.
    Telemetry::Gauge differs;
  };

  void OnAutoscaler(std::string_view ns, const kube::AutoscalerObject* before,
                    const kube::AutoscalerObject* after);
  void OnReconcile(const Reconciler& reconciler, const ReconcileReport& report);
  [[nodiscard]] const kube::AutoscalerObject* OwnerOf(const Reconciler& reconciler) const;
  Comparison& ComparisonOf(const Reconciler& reconciler, Instant now);
  [[nodiscard]] Observation Observe(const Reconciler& reconciler, const ReconcileReport& report,
                                    const kube::AutoscalerObject& owner, Instant since) const;
  [[nodiscard]] static bool CompoundsAValue(const SuspectChange& change, const Observation& after,
                                            const recommender::Decision& decision);
  [[nodiscard]] static bool LagExplains(const SuspectChange& change, const Observation& after,
                                        const ReconcileReport& report);
  void JudgeChange(const Reconciler& reconciler, Comparison& comparison,
                   const kube::AutoscalerObject& owner, const ReconcileReport& report);
  void JudgeReset(const Reconciler& reconciler, Comparison& comparison,
                  const kube::AutoscalerObject& owner, const ResetTracker::Reset& reset,
                  Instant now);
  void Report(const Reconciler& reconciler, Comparison& comparison, const Observation& observation,
              std::string_view what);

  ReconcilerContext& context_;
  Duration lag_allowance_;
  std::unordered_map<const kube::AutoscalerObject*, Comparison> comparisons_;
  // Noted as each status arrives, since the next may replace it before we reconcile.
  std::unordered_map<const kube::AutoscalerObject*, Instant> scaled_down_at_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace ballast::controller
