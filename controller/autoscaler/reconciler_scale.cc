// The part of a Reconciler that writes a new count.
#include <fmt/core.h>
#include <glog/logging.h>

#include "controller/autoscaler/reconciler.h"
#include "controller/autoscaler/stored_history.h"
#include "recommender/report.h"

namespace ballast::controller {
namespace {

// A scale-up under a policy no longer than this is recorded afterwards, with the status: a
// successor could not begin much sooner, and the pods are needed now.
constexpr std::chrono::seconds kMinFailover{15};

constexpr int kPromptRetries = 5;

}  // namespace

void Reconciler::BeginStep(const Inputs& inputs, const recommender::RecommenderInput& input,
                           const recommender::Decision& decision, Telemetry::Fault fault) {
  const Now& now = input.now;
  const bool rising = decision.replicas > decision.current;
  // Recording a scale-down first also proves that its spec is still the stored one.
  const bool record_first =
      !rising || MaxPolicyPeriod(spec().behavior, true, input.rules) > kMinFailover;
  // Until the outcome is known, the status would show a decision with nothing come of it.
  status_writer_.Withdraw();
  pass_wanted_ = record_first && status_writer_.busy();
  if (pass_wanted_) return;
  if (!rising && !collector_->PrepareRemoval(inputs, decision.current - decision.replicas)) return;
  Subscription slot = context_.steps.TryEnter();
  if (!slot) {
    waiting_for_slot_ = context_.steps.Wait(rising, [this] { Reconcile(); });
    return;
  }
  step_ = std::make_unique<PendingStep>(PendingStep{ScaleChangeOf(input, decision), *inputs.scale,
                                                    RescaleReason(spec(), decision), now.instant,
                                                    fault, std::move(slot)});
  if (!record_first) return WriteScale();

  std::vector<recommender::ScaleEvent> events = history_.events;
  events.push_back({now.instant, decision.replicas - decision.current, false});
  AutoscalerStatus ahead = status_writer_.basis();
  ahead.scale_events = StoreEvents(events, now);
  if (decision.replicas == 0) recommender::ReportOwnZero(ahead.conditions, now.wall);
  status_writer_.WriteAhead(ahead, [this](const kube::JsonReply& reply) {
    if (reply && !must_bind_) return WriteScale();
    if (!reply && reply.error().code != kube::kConflict) ReportStepFailure(reply.error());
    AbandonStep(reply ? Duration{} : step_backoff_.Next(reply.error().retry_after));
  });
}

void Reconciler::WriteScale() {
  collector_->target().Write(
      step_->seen, step_->step.to, [this](const auto& outcome) { OnScaleWritten(outcome); },
      [this](const kube::ApiError& error) {
        step_->slot.reset();  // The wait may be long, and must not hold up others.
        ReportStepFailure(error);
      });
}

void Reconciler::OnScaleWritten(const Result<ScaleClient::Written, kube::ApiError>& outcome) {
  if (!outcome) {
    status_.scale_events = StoreEvents(history_.events, context_.sources.cluster.client().now());
    ReportStepFailure(outcome.error());
    return AbandonStep(step_backoff_.Next(outcome.error().retry_after));
  }
  if (*outcome == ScaleClient::Written::kConflict) {
    if (++conflicts_ < kPromptRetries) return AbandonStep({});
    ReportStepFailure({.message = "the target keeps changing before its scale can be written"});
    return AbandonStep(step_backoff_.Next());
  }
  const std::unique_ptr<PendingStep> done = std::move(step_);
  const recommender::ScaleChange& step = done->step;
  const Now now = context_.sources.cluster.client().now();
  conflicts_ = 0;
  step_backoff_.Reset();
  RecordScaleChange(history_, step, now.instant);
  status_.desired_replicas = step.to;
  status_.last_scale_time = std::chrono::floor<std::chrono::seconds>(now.wall);
  status_.scale_events = StoreEvents(history_.events, now);
  recommender::ReportRescale(status_.conditions, step.to, now.wall);
  LOG(INFO) << fmt::format("scaled {}/{} from {} to {}: {}", ns_, object().name, step.from, step.to,
                           done->reason);
  RecordEvent(kube::EventType::kNormal, "SuccessfulRescale",
              fmt::format("New size: {}; reason: {}", step.to, done->reason));
  status_writer_.NoteStep();
  Conclude(Telemetry::ActionOf(step.from, step.to), done->fault, done->pass_began);
  if (must_bind_) return OnSpecChanged();
  if (pass_wanted_) Enqueue();
}

void Reconciler::ReportStepFailure(const kube::ApiError& error) {
  if (error.kind == kube::ApiError::Kind::kNotSent && !active_) return;
  LOG_EVERY_T(WARNING, 1) << fmt::format("cannot scale {}/{} to {}: {}", ns_, object().name,
                                         step_->step.to, error.message);
  status_.conditions.Set(kAbleToScale, false, "FailedUpdateScale",
                         "cannot write the target's scale: " + error.message,
                         context_.sources.cluster.client().now().wall);
  // The write may yet turn out to have happened, so what was recorded ahead of it has to stay.
  if (!step_->slot) {
    status_.scale_events = object().status.scale_events;
    if (step_->step.to == 0)
      recommender::ReportOwnZero(status_.conditions, context_.sources.cluster.client().now().wall);
  }
  RecordEvent(kube::EventType::kWarning, "FailedRescale",
              fmt::format("New size: {}; reason: {}; error: {}", step_->step.to, step_->reason,
                          error.message));
  Conclude(Telemetry::Action::kNone, Telemetry::Fault::kInternal, step_->pass_began);
}

void Reconciler::AbandonStep(Duration wait) {
  step_.reset();
  next_step_at_ = SteadyNow() + wait;
  if (must_bind_) OnSpecChanged();
  if (active_) timer_.FireBy(next_step_at_);
}

}  // namespace ballast::controller
