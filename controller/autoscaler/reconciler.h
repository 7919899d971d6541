#pragma once

#include "cluster/scale_writer.h"
#include "controller/autoscaler/autoscaler_status.h"
#include "controller/autoscaler/input_collector.h"
#include "controller/telemetry.h"
#include "kube/event_recorder.h"
#include "recommender/recommend.h"
#include "runtime/fair_queue.h"
#include "runtime/reconcile_loop.h"
#include "runtime/token_bucket.h"

namespace ballast::controller {

class Reconciler;

// What one reconcile saw and decided. Both are null if it was blocked.
struct ReconcileReport {
  const recommender::RecommenderInput* input = nullptr;
  const recommender::Decision* decision = nullptr;
};

// What all reconcilers share.
struct ReconcilerContext {
  recommender::Settings settings;
  bool dry_run = false;
  InputSources sources;
  const PodMover* pod_mover = nullptr;  // Null if the rebalancer is off.
  StatusQueue& statuses;
  Telemetry& telemetry;
  kube::EventRecorder events;
  // A waiter holds no decision. It decides again in its turn, so no count comes from old inputs.
  FairQueue scale_writes;
  Signal<const Reconciler&, const ReconcileReport&> reports;
  bool stopping = false;
};

// Reconciles one autoscaler, of either kind: collect, decide, write. It lasts as long as the
// object's UID. Loop only.
class Reconciler {
 public:
  // `object` is the cached record.
  Reconciler(ReconcilerContext& context, std::string_view ns, const kube::AutoscalerObject& object);
  ~Reconciler();

  // Acquires the caches that the spec needs. Call it once at the start too.
  void OnSpecChanged();
  // Drops the history that was about the spec `before` and says nothing of the present one.
  void ForgetWhatChanged(const AutoscalerSpec& before);
  // It reconciles only while active. Resuming keeps its history, unless Reset came between.
  void SetActive(bool active);
  // Someone else may have acted on this autoscaler.
  void Reset();
  void Enqueue() { loop_.Enqueue(); }
  void OnAvailability();

  [[nodiscard]] const std::string& ns() const { return ns_; }
  [[nodiscard]] const kube::AutoscalerObject& object() const { return object_; }
  // Null unless it is active and has decided. It may be ahead of what is stored.
  [[nodiscard]] const AutoscalerStatus* status() const {
    return loop_.active() && reconciled_at_ != Instant{} ? &status_ : nullptr;
  }
  // As of the latest reconcile.
  [[nodiscard]] recommender::Bounds bounds() const { return bounds_; }

  void RecordEvent(kube::EventType type, std::string_view reason, std::string_view message);

 private:
  // A change of count, from the start of its write to the final outcome.
  struct PendingChange {
    recommender::ScaleChange change;
    std::string reason;
    Instant reconcile_began;
    Telemetry::ErrorKind error;
    std::unique_ptr<FairQueue::Ticket> slot;
    bool spec_changed = false;
  };

  [[nodiscard]] const AutoscalerSpec& spec() const { return object_.spec; }
  [[nodiscard]] Now now() const { return context_.sources.cluster.client().now(); }

  void OnInputUpdate(bool changed);
  void OnTargetResized();
  void OnStatusReply(const kube::ApiError* error);
  void Reconcile();
  void CollectAndDecide(const Now& began);
  void Decide(Inputs& inputs, const recommender::Rules& rules, const Now& now);
  void AdoptZero(const kube::Scale& scale, const Now& now);
  void UpdateForecaster();
  void Conclude(Telemetry::Action action, Telemetry::ErrorKind error, Instant began);

  bool TakeSlot(bool rising);
  bool PreparePodRemoval(const kube::Scale& scale, int removals);
  void StartScaling(const kube::Scale& scale, const recommender::RecommenderInput& input,
                    const recommender::Decision& decision, Telemetry::ErrorKind error);
  void OnScaleOutcome(cluster::ScaleWriter::Outcome outcome, const kube::ApiError& error);

  // These turn what happened into status, events and series. They are in reconciler_report.cc.
  void ReportBlocked(const BlockedCondition& blocked, const Now& now);
  Telemetry::ErrorKind ReportDecision(const Inputs& inputs, const recommender::Decision& decision,
                                      const Now& now);
  void ReportRules(const recommender::Decision& decision, const Now& now);
  Telemetry::ErrorKind ReportMetrics(const recommender::Decision& decision, Duration took);
  void ReportRescale(const Now& now);
  void ReportScaleFailure(const kube::ApiError& error);

  ReconcilerContext& context_;
  std::string ns_;
  const kube::AutoscalerObject& object_;
  ReconcileLoop loop_;
  std::unique_ptr<InputCollector> collector_;  // Null while the spec is invalid.
  recommender::History history_;
  std::unique_ptr<recommender::Forecaster> forecaster_;  // Null without `spec.forecast`.
  AutoscalerStatus status_;
  AutoscalerStatusWriter status_writer_;
  std::unique_ptr<cluster::ScaleWriter> scale_writer_;  // Only until a write has succeeded.
  std::unique_ptr<PendingChange> pending_;
  std::unique_ptr<FairQueue::Ticket> ticket_;  // From wanting another count until its write begins.
  Subscription setting_deletion_costs_;
  std::unique_ptr<TokenBucket> resize_budget_;  // Only once someone else has changed the count.
  // Of the latest decision, if it only reports.
  std::vector<recommender::SpentReading> unwritten_spent_;
  Instant deletion_costs_set_at_;
  Instant reconciled_at_;
  recommender::Bounds bounds_;
  bool loaded_ = false;         // The status and the history have been read from the object.
  bool incomplete_ = false;     // The last reconcile lacked something that a cache may bring.
  bool awaits_status_ = false;  // An intent has to wait for a status write that is under way.
};

}  // namespace ballast::controller
