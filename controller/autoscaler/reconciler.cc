#include "controller/autoscaler/reconciler.h"

#include <glog/logging.h>

#include "controller/autoscaler/stored_history.h"
#include "recommender/report.h"
#include "recommender/warm_up.h"

namespace ballast::controller {
namespace {

using recommender::Decision;

// A scale-up under a policy no longer than this is recorded afterwards, with the status: a
// successor could not begin much sooner, and the pods are needed now.
constexpr std::chrono::seconds kMinFailoverTime{15};
// The watch may not show new deletion costs yet, and a refused one must not be tried for ever.
constexpr std::chrono::seconds kDeletionCostsLast{5};
constexpr double kResizeBurst = 5;
// Scale-ups go ahead of the scale-downs of their namespace that have waited less than this.
constexpr std::chrono::seconds kScaleDownHandicap{2};
// A costly autoscaler rests this many times as long as its reconcile took, up to a limit.
constexpr int kRestFactor = 20;
constexpr Duration kMaxRest = std::chrono::seconds{1};

}  // namespace

Reconciler::Reconciler(ReconcilerContext& context, std::string_view ns,
                       const kube::AutoscalerObject& object)
    : context_(context),
      ns_(ns),
      object_(object),
      loop_(context.sources.cluster.loop(), [this] { Reconcile(); }),
      status_writer_(context.statuses, context.sources.cluster, ns_, object, status_,
                     [this](const kube::ApiError* error) { OnStatusReply(error); }) {}

Reconciler::~Reconciler() = default;

void Reconciler::OnSpecChanged() {
  // The write that is under way belongs to the old target, and must be seen to its end.
  if (pending_) {
    pending_->spec_changed = true;
    return scale_writer_->OnSpecChanged();
  }
  if (loaded_) {
    status_.metrics.clear();
    status_writer_.NoteSpecChange();
  }
  collector_.reset();
  if (object_.problem.empty()) {
    collector_ = std::make_unique<InputCollector>(
        context_.sources, ns_, object_, [this](bool changed) { OnInputUpdate(changed); },
        [this] { OnTargetResized(); });
  }
  Enqueue();
}

void Reconciler::ForgetWhatChanged(const AutoscalerSpec& before) {
  const bool same_target = before.target == spec().target;
  if (!same_target) history_.kept.reset();
  if (same_target && before.metrics == spec().metrics && before.tuning == spec().tuning) return;
  history_.spent.clear();
  unwritten_spent_.clear();
  if (pending_) pending_->change.spent.clear();
}

void Reconciler::SetActive(bool active) {
  if (loop_.active() == active) return;
  loop_.SetActive(active);
  if (active) return;
  ticket_.reset();
  status_writer_.Withdraw();
  if (collector_) collector_->Suspend();
}

void Reconciler::Reset() {
  if (!std::exchange(loaded_, false)) return;
  status_writer_.Reset();
  scale_writer_.reset();
  loop_.Unblock();
  if (std::exchange(pending_, nullptr)) OnSpecChanged();
  Enqueue();
}

void Reconciler::OnAvailability() {
  if (incomplete_) Enqueue();
}

void Reconciler::OnInputUpdate(bool changed) {
  // A read that brings nothing new stands in for the periodic reconcile, if that is near.
  if (changed || incomplete_ ||
      now().instant - reconciled_at_ > context_.settings.sync_period * 3 / 4)
    Enqueue();
}

void Reconciler::OnTargetResized() {
  if (pending_) return;  // It is our own write, or will make that fail.
  // The budget keeps a fight with another controller slow. Each reconcile comes in the end.
  if (!resize_budget_) {
    resize_budget_ = std::make_unique<TokenBucket>(1 / Seconds(context_.settings.sync_period),
                                                   kResizeBurst, now().instant);
  }
  if (resize_budget_->TryTake(now().instant)) Enqueue();
}

void Reconciler::OnStatusReply(const kube::ApiError* error) {
  if (error != nullptr) {
    LOG_EVERY_T(WARNING, 10) << "cannot write the status of " << ns_ << '/' << object_.name << ": "
                             << error->message;
    RecordEvent(kube::EventType::kWarning, "FailedUpdateStatus", error->message);
  }
  if (std::exchange(awaits_status_, false)) Enqueue();
}

void Reconciler::Reconcile() {
  CHECK(!pending_) << "a reconcile began while a scale was being written";
  const Now began = now();
  if (began.instant >= loop_.due()) context_.telemetry.NoteLateness(began.instant - loop_.due());
  awaits_status_ = false;
  if (context_.stopping) return ticket_.reset();
  CollectAndDecide(began);
  const Instant ended = now().instant;
  loop_.RateLimitUntil(ended + std::min(kRestFactor * (ended - began.instant), kMaxRest));
}

void Reconciler::CollectAndDecide(const Now& began) {
  const recommender::Rules rules(context_.settings, spec());
  // Resource metrics are read once in each period, and each read brings a reconcile. The timer is
  // then only a backstop.
  const bool led_by_reads = rules.sync_period == context_.settings.sync_period &&
                            std::ranges::any_of(spec().metrics, &MetricSpec::is_resource);
  loop_.Enqueue(rules.sync_period + (led_by_reads ? rules.sync_period / 20 : Duration{}));

  if (!std::exchange(loaded_, true)) {
    status_ = object_.status;
    history_ = LoadHistory(object_, began);
    forecaster_.reset();
  }
  if (!collector_) return ReportBlocked(InvalidSpec(object_), began);
  Loadable<Inputs, BlockedCondition> inputs = collector_->Collect(history_, rules, began);
  incomplete_ = true;
  // A slot waits a moment for inputs, since a custom kind's scale may be read for each reconcile.
  if (inputs.pending() && ticket_ && ticket_->holding() &&
      began.instant - ticket_->entered_at() > FairQueue::kSlotTime)
    ticket_.reset();
  if (inputs.failed()) ReportBlocked(inputs.error(), began);
  if (inputs) Decide(*inputs, rules, began);
}

void Reconciler::Decide(Inputs& inputs, const recommender::Rules& rules, const Now& now) {
  if (context_.pod_mover != nullptr) {
    const std::vector<std::size_t> warming = context_.pod_mover->WarmingReplacements(inputs.pods);
    for (Reading& reading : inputs.readings) recommender::DiscountWarmUp(reading, warming);
  }
  UpdateForecaster();
  AdoptZero(*inputs.scale, now);
  const recommender::RecommenderInput input{spec(),          rules, inputs.workload,
                                            inputs.readings, now,   forecaster_.get()};
  if (forecaster_) forecaster_->Observe(input);
  const bool only_reports = context_.dry_run || spec().mode != Mode::kActive;
  if (only_reports && history_.initialized &&
      status_.current_replicas != inputs.workload.spec_replicas) {
    // Another's changes stand in for ours, so that the policies bind as they would if we were
    // acting.
    RecordScaleChange(history_,
                      {status_.current_replicas, inputs.workload.spec_replicas, unwritten_spent_},
                      now.instant);
  }

  const Decision decision = Recommend(input, history_);
  RecordDecision(history_, input, decision);
  if (only_reports) unwritten_spent_ = ScaleChangeOf(input, decision).spent;
  if (decision.recheck_at) loop_.EnqueueAt(*decision.recheck_at);
  const Telemetry::ErrorKind error = ReportDecision(inputs, decision, now);
  incomplete_ = error != Telemetry::ErrorKind::kNone || decision.hold != nullptr;
  context_.reports.Notify(*this, {&input, &decision});

  if (decision.replicas != decision.current && !only_reports)
    return StartScaling(*inputs.scale, input, decision, error);
  if (decision.raised_by_fallback || (decision.verdict != Decision::Verdict::kPodsUnknown &&
                                      decision.verdict != Decision::Verdict::kMetricsFailed)) {
    status_.desired_replicas = decision.replicas;
  }
  Conclude(Telemetry::Action::kNone, error, now.instant);
}

void Reconciler::AdoptZero(const kube::Scale& scale, const Now& now) {
  if (!history_.scaled_to_zero && FindsZero(spec(), status_, scale)) {
    history_.scaled_to_zero = true;
    recommender::ReportAdoptedZero(status_.conditions, now.wall);
  }
  if (!spec().may_sleep()) {
    status_.target_uid = {};
  } else if (*status_.target_uid != scale.uid) {
    status_.target_uid = scale.uid;
  }
}

void Reconciler::UpdateForecaster() {
  if (forecaster_ && spec().forecast &&
      forecaster_->state().subject == recommender::DemandSubject(spec()))
    return;
  forecaster_ = LoadForecaster(object_, [this](const Error& error) {
    RecordEvent(kube::EventType::kWarning, "ForecastRestarted",
                error.message + "; learning begins again");
  });
}

void Reconciler::Conclude(Telemetry::Action action, Telemetry::ErrorKind error, Instant began) {
  ticket_.reset();
  if (!context_.dry_run && loop_.active()) status_writer_.Publish();
  context_.telemetry.CountReconcile(action, error, now().instant - began);
}

// False while it has to wait. It keeps its place, and a reconcile follows in its turn.
bool Reconciler::TakeSlot(bool rising) {
  if (!ticket_) {
    ticket_ = std::make_unique<FairQueue::Ticket>(
        context_.scale_writes, FairQueue::Flow{HashName(ns_), HashName(object_.uid)},
        [this] { loop_.RunNow(); });
  }
  return ticket_->TryEnter(rising ? Duration{} : kScaleDownHandicap);
}

// False while deletion costs are being written. A reconcile follows them.
bool Reconciler::PreparePodRemoval(const kube::Scale& scale, int removals) {
  if (context_.pod_mover != nullptr && !setting_deletion_costs_ &&
      now().instant - deletion_costs_set_at_ >= kDeletionCostsLast) {
    setting_deletion_costs_ =
        context_.pod_mover->SetDeletionCosts(collector_->target(), scale, removals, [this] {
          deletion_costs_set_at_ = now().instant;
          Enqueue();
          setting_deletion_costs_.reset();
        });
  }
  return !setting_deletion_costs_;
}

void Reconciler::StartScaling(const kube::Scale& scale, const recommender::RecommenderInput& input,
                              const Decision& decision, Telemetry::ErrorKind error) {
  const bool rising = decision.replicas > decision.current;
  // Recording a scale-down first also proves that its spec is still the stored one.
  const bool needs_intent =
      !rising || (decision.restored != decision.replicas &&
                  MaxPolicyPeriod(spec().behavior, true, input.rules) > kMinFailoverTime);
  // Until the outcome is known, the status would show a decision that has had no effect.
  status_writer_.Withdraw();
  awaits_status_ = needs_intent && status_writer_.busy();
  if (awaits_status_) return;
  if (!rising && !PreparePodRemoval(scale, decision.current - decision.replicas)) return;
  if (!TakeSlot(rising)) return;

  loop_.Block();
  pending_ = std::make_unique<PendingChange>(
      PendingChange{ScaleChangeOf(input, decision), RescaleReason(spec(), decision),
                    input.now.instant, error, std::move(ticket_)});
  if (!scale_writer_) {
    scale_writer_ = std::make_unique<cluster::ScaleWriter>(
        context_.sources.cluster.loop(), std::bind_front(&Reconciler::OnScaleOutcome, this));
  }
  const auto record_intent = [&](std::function<void(const kube::JsonReply&)> on_reply) {
    std::vector<recommender::ScaleEvent> events = history_.events;
    events.push_back({input.now.instant, pending_->change.under_policies(), false});
    AutoscalerStatus intent = status_writer_.basis();
    intent.scale_events = StoreEvents(events, input.now);
    if (intent.conditions.list().empty()) {
      intent.current_replicas = decision.current;
      intent.desired_replicas = decision.replicas;
    }
    if (decision.replicas == 0) recommender::ReportScaledToZero(intent.conditions, input.now.wall);
    if (decision.current == 0 && !intent.conditions.IsTrue(kScaledToZero))
      recommender::ReportAdoptedZero(intent.conditions, input.now.wall);
    status_writer_.RecordIntent(intent, std::move(on_reply));
  };
  scale_writer_->Start(collector_->target(), scale, decision.replicas,
                       needs_intent ? record_intent : cluster::ScaleWriter::RecordIntent());
}

void Reconciler::OnScaleOutcome(cluster::ScaleWriter::Outcome outcome,
                                const kube::ApiError& error) {
  using enum cluster::ScaleWriter::Outcome;
  const Now time = now();
  if (outcome == kUnknown) {
    pending_->slot.reset();  // The wait may be long, and must not hold up others.
    // The write may yet turn out to have happened, so its intent has to stay in the status.
    status_.scale_events = object_.status.scale_events;
    if (pending_->change.to == 0) recommender::ReportScaledToZero(status_.conditions, time.wall);
    return ReportScaleFailure(error);
  }
  if (outcome == kWritten) {
    RecordScaleChange(history_, pending_->change, time.instant);
  }
  if (outcome == kWritten || outcome == kFailed) {
    status_.scale_events = StoreEvents(history_.events, time);
    outcome == kWritten ? ReportRescale(time) : ReportScaleFailure(error);
  }
  if (const auto ended = std::move(pending_); ended && ended->spec_changed) OnSpecChanged();
  if (!scale_writer_->idle()) return;
  loop_.Unblock();
  outcome == kWritten ? scale_writer_.reset() : Enqueue();
}

}  // namespace ballast::controller
