#pragma once

#include "controller/autoscaler/reconciler.h"

namespace ballast::controller {

// Compares the passes that only report with what the target's real autoscaler does, and logs and
// counts each difference once, with the rule behind it.
//
// The two read the metrics at different moments, so either may be a period or two ahead. Whatever
// that could explain is no difference. Loop only.
class Shadow {
 public:
  Shadow(ReconcilerContext& context, const AutoscalerObjects& objects);

  void Forget(const kube::AutoscalerObject* object) { watched_.erase(object); }
  void ForgetAll() { watched_.clear(); }

 private:
  // One metric's reading, in a form that a change of count does not move at once.
  struct Level {
    double amount = 0;
    double ratio = 0;
    MetricStatus shown;
  };

  // What one of our passes made of the count that it found.
  struct Opinion {
    std::int64_t generation = 0;
    int current = 0;
    int replicas = 0;
    int eventual = 0;           // Once the windows and policies that are about to end have ended.
    bool unsure = false;        // It held for pods that may be ready by the other's pass.
    bool held_by_rule = false;  // On these very pods, the stock arithmetic gives another count.
    std::vector<std::optional<Level>> levels;
    std::vector<std::string_view> rules;  // The likeliest cause of a difference first.
    std::optional<Timestamp> other_scaled_at;
  };

  // A change of count that we would not have made, until it is known that lag does not explain it.
  struct SuspectStep {
    Opinion before;
    int to = 0;
    Instant seen_at;
    bool by_the_other = false;  // And not by a person.
    bool on_our_readings = false;
  };

  struct Watched {
    Instant since;
    std::optional<Opinion> latest;
    Instant wanting_since;  // Since when we have wanted to leave this count in this direction.
    std::optional<SuspectStep> suspect;
    std::string_view open_rule;  // Of the difference that has been reported and has not ended.
    Instant open_until;          // At least.
    Telemetry::Gauge differs;
  };

  void OnReconcile(const Reconciler& reconciler, const ReconcileReport& report);
  [[nodiscard]] const CachedAutoscaler* OtherDriverOf(const Reconciler& reconciler) const;
  Watched& Watch(const Reconciler& reconciler, Instant now);
  [[nodiscard]] Opinion OpinionOf(const Reconciler& reconciler, const ReconcileReport& report,
                                  const kube::AutoscalerObject& other, Instant since) const;
  [[nodiscard]] static bool LagExplains(const SuspectStep& step, const Opinion& after,
                                        const ReconcileReport& report);
  void JudgeStep(const Reconciler& reconciler, Watched& watched, const CachedAutoscaler& other,
                 const ReconcileReport& report);
  void Report(const Reconciler& reconciler, Watched& watched, const Opinion& opinion,
              std::string_view what);

  ReconcilerContext& context_;
  const AutoscalerObjects& objects_;
  Duration patience_;
  std::unordered_map<const kube::AutoscalerObject*, Watched> watched_;
  Subscription subscription_;
};

}  // namespace ballast::controller
