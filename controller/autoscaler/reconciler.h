#pragma once

#include "controller/autoscaler/input_collector.h"
#include "controller/autoscaler/scale_write_limiter.h"
#include "controller/status_writer.h"
#include "controller/telemetry.h"
#include "kube/event_recorder.h"

namespace ballast::controller {

class Reconciler;

// What one pass saw and decided. Either the obstacle is set, or the rest are.
struct ReconcileReport {
  const BlockedCondition* obstacle = nullptr;
  const recommender::RecommenderInput* input = nullptr;
  const recommender::Decision* decision = nullptr;
};

// What all reconcilers share.
struct ReconcilerContext {
  recommender::Settings settings;
  bool dry_run = false;
  Sources& sources;
  Telemetry& telemetry;
  kube::EventRecorder events;
  StatusQueue statuses;
  ScaleWriteLimiter steps;
  Signal<const Reconciler&, const ReconcileReport&> on_pass;
  bool stopping = false;
};

// The loop of one autoscaler, of either kind: gather, decide, write. It lasts as long as the
// object's UID. Loop only.
class Reconciler {
 public:
  Reconciler(ReconcilerContext& context, std::string_view ns, CachedAutoscaler autoscaler);
  ~Reconciler();

  // Puts the caches that it needs in demand; again after each change of spec.
  void OnSpecChanged();

  // Passes run only while active. Resuming keeps what was remembered, unless Reset came between.
  void SetActive(bool active);
  // Someone else may have acted on this autoscaler.
  void Reset();

  void Enqueue();
  void OnAvailability();
  void OnUsageRead();

  [[nodiscard]] const std::string& ns() const { return ns_; }
  [[nodiscard]] const CachedAutoscaler& autoscaler() const { return autoscaler_; }
  [[nodiscard]] const kube::AutoscalerObject& object() const { return *autoscaler_.object; }
  // Null unless it is active and has decided. It may be ahead of what is stored.
  [[nodiscard]] const AutoscalerStatus* status() const {
    return active_ && last_pass_ != Instant{} ? &status_ : nullptr;
  }

  [[nodiscard]] recommender::Bounds bounds() const;

  void RecordEvent(kube::EventType type, std::string_view reason, std::string_view message);

 private:
  // A change of count that is being written.
  struct PendingStep {
    recommender::ScaleChange step;
    kube::Scale seen;
    std::string reason;
    Instant pass_began;
    Telemetry::Fault fault;
    Subscription slot;
  };

  [[nodiscard]] const AutoscalerSpec& spec() const { return object().spec; }
  void OnDue();
  void Reconcile();
  void Hold(const BlockedCondition& obstacle, const Now& now);
  void Decide(const Inputs& inputs, const recommender::Rules& rules, const Now& now);
  Telemetry::Fault ReportMetrics(const recommender::Decision& decision, Duration took);
  void ReportRules(const recommender::Decision& decision, const Now& now);
  void PrepareForecaster();
  void ReportForecast(const recommender::Decision& decision);
  void Conclude(Telemetry::Action action, Telemetry::Fault fault, Instant began);

  // In reconciler_step.cc.
  void BeginStep(const Inputs& inputs, const recommender::RecommenderInput& input,
                 const recommender::Decision& decision, Telemetry::Fault fault);
  void WriteScale();
  void OnScaleWritten(const Result<ScaleClient::Written, kube::ApiError>& outcome);
  void ReportStepFailure(const kube::ApiError& error);
  void AbandonStep(Duration wait);

  ReconcilerContext& context_;
  std::string ns_;
  CachedAutoscaler autoscaler_;
  std::unique_ptr<InputCollector> collector_;
  recommender::History history_;
  std::unique_ptr<recommender::Forecaster> forecaster_;  // Null without `spec.forecast`.
  AutoscalerStatus status_;
  StatusWriter status_writer_;
  std::unique_ptr<PendingStep> step_;
  Subscription waiting_for_slot_;
  Instant last_pass_;
  Instant next_step_at_;  // After a failed write.
  Backoff step_backoff_;
  int conflicts_ = 0;  // In a row.
  bool active_ = false;
  bool loaded_ = false;
  bool blocked_ = false;      // The last pass lacked something that a cache or discovery may bring.
  bool pass_wanted_ = false;  // As soon as the write that is under way has ended.
  bool must_bind_ = false;
  Timer timer_{[this] { OnDue(); }};
};

}  // namespace ballast::controller
