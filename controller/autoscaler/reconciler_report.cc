// The part of a Reconciler that turns what happened into status, events and series.
#include <fmt/format.h>
#include <glog/logging.h>

#include "controller/autoscaler/reconciler.h"
#include "controller/autoscaler/stored_history.h"
#include "recommender/report.h"

namespace ballast::controller {

using recommender::Decision;
using Action = Telemetry::Action;
using ErrorKind = Telemetry::ErrorKind;

void Reconciler::ReportBlocked(const BlockedCondition& blocked, const Now& now) {
  reconciled_at_ = now.instant;
  status_.observed_generation = object_.generation;
  bounds_ = recommender::BoundsAt(spec(), now.wall).bounds;
  status_.conditions.Set(blocked.type, false, blocked.reason, blocked.message, now.wall);
  if (status_.forecast) status_.forecast->state = ForecastStatus::State::kNoDemand;
  RecordEvent(kube::EventType::kWarning, blocked.reason, blocked.message);
  context_.reports.Notify(*this, {});
  Conclude(Action::kNone, collector_ ? ErrorKind::kInternal : ErrorKind::kSpec, now.instant);
}

ErrorKind Reconciler::ReportDecision(const Inputs& inputs, const Decision& decision,
                                     const Now& now) {
  reconciled_at_ = now.instant;
  status_.observed_generation = object_.generation;
  status_.current_replicas = decision.current;
  bounds_ = decision.scheduled.bounds;
  ReportRules(decision, now);
  if (decision.hold != nullptr && inputs.set_aside != nullptr) {
    status_.conditions.Set(
        kAbleToScale, false, decision.hold->condition.reason,
        fmt::format("{}: {}", decision.hold->condition.message, inputs.set_aside->message),
        now.wall);
  }
  status_.forecast = decision.forecast;
  if (forecaster_ && forecaster_->ShouldSave() && !context_.dry_run) {
    status_writer_.SaveForecastModel(StoreForecastState(forecaster_->state()));
    forecaster_->MarkSaved();
  }
  const ErrorKind error = ReportMetrics(decision, this->now().instant - now.instant);
  const std::optional<BlockedCondition>& unknown = inputs.pods_unknown;
  if (decision.verdict != Decision::Verdict::kPodsUnknown) return error;
  status_.conditions.Set(unknown->type, false, unknown->reason, unknown->message, now.wall);
  const bool no_selector = inputs.scale->selector && inputs.scale->selector->empty();
  RecordEvent(kube::EventType::kWarning, no_selector ? "SelectorRequired" : unknown->reason,
              unknown->message);
  return ErrorKind::kInternal;
}

void Reconciler::ReportRules(const Decision& decision, const Now& now) {
  using enum kube::EventType;
  const bool had_fallback = status_.conditions.IsTrue(kFallbackActive);
  const bool was_paused = status_.conditions.HasReason(kAbleToScale, "Paused");
  recommender::ReportDecision(status_.conditions, spec(), decision, now);
  status_.stabilized_until.reset();
  if (const auto until = decision.stabilized.until;
      until && status_.conditions.IsTrue(kAbleToScale))
    status_.stabilized_until = std::chrono::floor<std::chrono::seconds>(now.WallAt(*until));
  if (const Condition* fallback = status_.conditions.Find(kFallbackActive);
      fallback != nullptr && fallback->status != had_fallback) {
    RecordEvent(had_fallback ? kNormal : kWarning, had_fallback ? "FallbackEnded" : "FallbackBegan",
                fallback->message());
  }
  if (decision.paused_replicas && !was_paused)
    RecordEvent(kNormal, "Paused", "spec.mode keeps the count");
  if (const Condition* valid = status_.conditions.Find(kSchedulesValid);
      valid != nullptr && !valid->status) {
    RecordEvent(kWarning, valid->reason(), valid->message());
  }
  if (const Condition* waiting = status_.conditions.Find(kWaitingAtZero))
    RecordEvent(kWarning, waiting->reason(), waiting->message());
  const auto announce = [this](const ScheduleStatus& with, const ScheduleStatus& without,
                               const char* reason, const char* verb) {
    for (const WindowEdge& window : with.active) {
      if (std::ranges::contains(without.active, window.name, &WindowEdge::name)) continue;
      RecordEvent(kNormal, reason, "the window of schedule " + window.name + verb);
    }
  };
  announce(status_.schedule, decision.scheduled.windows, "ScheduleEnded", " has ended");
  announce(decision.scheduled.windows, status_.schedule, "ScheduleBegan", " has begun");
  status_.schedule = decision.scheduled.windows;
}

ErrorKind Reconciler::ReportMetrics(const Decision& decision, Duration took) {
  status_.metrics.resize(decision.metrics.size());
  std::string first_failure;
  for (std::size_t i = 0; i < decision.metrics.size(); ++i) {
    const MetricSpec& metric = spec().metrics[i];
    const recommender::MetricOutcome& outcome = decision.metrics[i];
    const Duration share = took / std::ssize(decision.metrics);
    if (outcome) {
      status_.metrics[i] = {outcome->value, outcome->utilization};
      context_.telemetry.CountMetric(metric.type,
                                     Telemetry::ActionOf(decision.current, outcome->replicas),
                                     ErrorKind::kNone, share);
      continue;
    }
    status_.metrics[i].reset();
    if (!decision.IsFailing(i)) continue;
    const std::string message = FailureMessageOf(metric, outcome.error());
    RecordEvent(kube::EventType::kWarning, recommender::FailureReasonOf(metric), message);
    context_.telemetry.CountMetric(
        metric.type, Action::kNone,
        metric.type == MetricType::kUnknown ? ErrorKind::kSpec : ErrorKind::kInternal, share);
    if (first_failure.empty()) first_failure = message;
  }
  if (decision.verdict == Decision::Verdict::kMetricsFailed && !first_failure.empty()) {
    RecordEvent(kube::EventType::kWarning, "FailedComputeMetricsReplicas",
                "invalid metrics, first error is: " + first_failure);
  }
  return first_failure.empty() ? ErrorKind::kNone : ErrorKind::kInternal;
}

void Reconciler::ReportRescale(const Now& now) {
  const recommender::ScaleChange& change = pending_->change;
  status_.desired_replicas = change.to;
  status_.last_scale_time = std::chrono::floor<std::chrono::seconds>(now.wall);
  recommender::ReportRescale(status_.conditions, change.to, now.wall);
  LOG(INFO) << fmt::format("scaled {}/{} from {} to {}: {}", ns_, object_.name, change.from,
                           change.to, pending_->reason);
  RecordEvent(kube::EventType::kNormal, "SuccessfulRescale",
              fmt::format("New size: {}; reason: {}", change.to, pending_->reason));
  status_writer_.NoteRescale();
  Conclude(Telemetry::ActionOf(change.from, change.to), pending_->error, pending_->reconcile_began);
}

void Reconciler::ReportScaleFailure(const kube::ApiError& error) {
  if (error.kind == kube::ApiError::Kind::kNotSent && !loop_.active()) return;
  const int replicas = pending_->change.to;
  LOG_EVERY_T(WARNING, 1) << fmt::format("cannot scale {}/{} to {}: {}", ns_, object_.name,
                                         replicas, error.message);
  status_.conditions.Set(kAbleToScale, false, "FailedUpdateScale",
                         "cannot write the target's scale: " + error.message, now().wall);
  RecordEvent(kube::EventType::kWarning, "FailedRescale",
              fmt::format("New size: {}; reason: {}; error: {}", replicas, pending_->reason,
                          error.message));
  Conclude(Action::kNone, ErrorKind::kInternal, pending_->reconcile_began);
}

void Reconciler::RecordEvent(kube::EventType type, std::string_view reason,
                             std::string_view message) {
  if (context_.dry_run || spec().mode == Mode::kDryRun) return;
  const kube::Resource& resource = ResourceOf(object_.kind);
  const ObjectRef ref{resource.group + '/' + resource.version, std::string(NameOf(object_.kind)),
                      object_.name};
  context_.events.Record({ref, ns_, object_.uid}, type, reason, message);
}

}  // namespace ballast::controller
