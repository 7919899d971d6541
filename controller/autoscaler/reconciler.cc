#include "controller/autoscaler/reconciler.h"

#include <glog/logging.h>

#include "controller/autoscaler/stored_history.h"
#include "recommender/forecaster.h"
#include "recommender/report.h"

namespace ballast::controller {

using recommender::Decision;
using Action = Telemetry::Action;
using Fault = Telemetry::Fault;

Reconciler::Reconciler(ReconcilerContext& context, std::string_view ns, CachedAutoscaler autoscaler)
    : context_(context),
      ns_(ns),
      autoscaler_(autoscaler),
      status_writer_(context.statuses, context.sources.cluster.client(), context.sources.objects,
                     ns_, autoscaler, status_,
                     {.on_failure =
                          [this](const kube::ApiError& error) {
                            LOG_EVERY_T(WARNING, 10) << "cannot write the status of " << ns_ << '/'
                                                     << object().name << ": " << error.message;
                            RecordEvent(kube::EventType::kWarning, "FailedUpdateStatus",
                                        error.message);
                          },
                      .on_idle =
                          [this] {
                            if (pass_wanted_) Enqueue();
                          }}) {}

Reconciler::~Reconciler() = default;

void Reconciler::OnSpecChanged() {
  // The write that is under way belongs to the old target, and must be seen to its end.
  must_bind_ = step_ != nullptr;
  if (must_bind_) return;
  history_.spent.clear();
  if (loaded_) {
    status_.metrics.clear();
    status_writer_.Withdraw();
    status_writer_.NoteSpecChange();
  }
  collector_.reset();
  if (object().problem.empty()) {
    collector_ =
        std::make_unique<InputCollector>(context_.sources, ns_, autoscaler_, [this] { Enqueue(); });
  }
  Enqueue();
}

void Reconciler::SetActive(bool active) {
  if (std::exchange(active_, active) == active) return;
  if (active) return Enqueue();
  timer_.Cancel();
  waiting_for_slot_.reset();
  status_writer_.Withdraw();
  if (collector_) collector_->Suspend();
}

void Reconciler::Reset() {
  if (!std::exchange(loaded_, false)) return;
  status_writer_.Forget();
  if (std::exchange(step_, nullptr)) OnSpecChanged();
  Enqueue();
}

void Reconciler::Enqueue() {
  if (active_) timer_.FireBy(SteadyNow());
}

void Reconciler::OnAvailability() {
  if (blocked_) Enqueue();
}

void Reconciler::OnUsageRead() {
  if (!active_ || !collector_ || !collector_->uses_usage()) return;
  // A read that brings nothing new stands in for the sync period's pass, if that is near.
  if (blocked_ || collector_->HasNewUsage() ||
      SteadyNow() - last_pass_ > context_.settings.sync_period * 3 / 4) {
    Enqueue();
  }
}

void Reconciler::OnDue() {
  context_.telemetry.NoteLateness(SteadyNow() - timer_.due());
  Reconcile();
}

void Reconciler::Reconcile() {
  pass_wanted_ = step_ != nullptr;
  if (pass_wanted_) return;
  waiting_for_slot_.reset();
  if (context_.stopping) return;
  const Now now = context_.sources.cluster.client().now();
  if (now.instant < next_step_at_) return timer_.FireAt(next_step_at_);
  const recommender::Rules rules(context_.settings, spec());
  // Reads come at least once in each period and bring their own pass, so this one only backs them
  // up.
  const bool led_by_reads =
      collector_ && collector_->uses_usage() && rules.sync_period == context_.settings.sync_period;
  timer_.FireAt(now.instant + rules.sync_period +
                (led_by_reads ? rules.sync_period / 20 : Duration{}));
  if (!std::exchange(loaded_, true)) {
    status_ = object().status;
    history_ = LoadHistory(spec(), status_, now);
    forecaster_.reset();
  }
  if (!collector_) return Hold({kScalingActive, "InvalidSpec", object().problem}, now);
  const InputCollector::Outcome outcome = collector_->Collect(history_, rules, now.wall);
  blocked_ = true;
  if (const auto* obstacle = std::get_if<BlockedCondition>(&outcome)) Hold(*obstacle, now);
  if (const auto* inputs = std::get_if<const Inputs*>(&outcome)) Decide(**inputs, rules, now);
}

void Reconciler::Hold(const BlockedCondition& obstacle, const Now& now) {
  last_pass_ = now.instant;
  status_.observed_generation = object().generation;
  status_.conditions.Set(obstacle.condition, false, obstacle.reason, obstacle.message, now.wall);
  if (status_.forecast) status_.forecast->state = ForecastStatus::State::kNoDemand;
  RecordEvent(kube::EventType::kWarning, obstacle.reason, obstacle.message);
  context_.on_pass(*this, {.obstacle = &obstacle});
  Conclude(Action::kNone, collector_ ? Fault::kInternal : Fault::kSpec, now.instant);
}

void Reconciler::Decide(const Inputs& inputs, const recommender::Rules& rules, const Now& now) {
  last_pass_ = now.instant;
  PrepareForecaster();
  const recommender::RecommenderInput input{
      spec(), rules, inputs.workload, inputs.readings(), now, forecaster_.get()};
  if (forecaster_) forecaster_->Observe(input);
  const bool only_reports = context_.dry_run || spec().mode != Mode::kActive;
  if (only_reports && history_.begun && status_.current_replicas != inputs.workload.spec_replicas) {
    // Another's steps stand in for ours, so that the policies bind as they would if we were acting.
    RecordScaleChange(history_, {status_.current_replicas, inputs.workload.spec_replicas, {}},
                      now.instant);
  }
  const Decision decision = Recommend(input, history_);
  RecordDecision(history_, input, decision);

  status_.observed_generation = object().generation;
  status_.current_replicas = decision.current;
  ReportRules(decision, now);
  ReportForecast(decision);
  if (decision.recheck_at) timer_.FireBy(*decision.recheck_at);
  Fault fault = ReportMetrics(decision, SteadyNow() - now.instant);
  if (const std::optional<BlockedCondition>& obstacle = inputs.pods_unknown) {
    status_.conditions.Set(obstacle->condition, false, obstacle->reason, obstacle->message,
                           now.wall);
    const bool has_none = inputs.scale->selector && inputs.scale->selector->empty();
    RecordEvent(kube::EventType::kWarning, has_none ? "SelectorRequired" : obstacle->reason,
                obstacle->message);
    fault = Fault::kInternal;
  }
  blocked_ = fault != Fault::kNone || (decision.hold != nullptr);
  context_.on_pass(*this,
                   {inputs.pods_unknown ? &*inputs.pods_unknown : nullptr, &input, &decision});

  if (decision.replicas != decision.current && !only_reports)
    return BeginStep(inputs, input, decision, fault);
  if (decision.raised_by_fallback || (decision.verdict != Decision::Verdict::kPodsUnknown &&
                                      decision.verdict != Decision::Verdict::kMetricsFailed)) {
    status_.desired_replicas = decision.replicas;
  }

  Conclude(Action::kNone, fault, now.instant);
}

void Reconciler::ReportRules(const Decision& decision, const Now& now) {
  using enum kube::EventType;
  const bool had_fallback = status_.conditions.IsTrue(kFallbackActive);
  const bool was_paused = status_.conditions.HasReason(kAbleToScale, "Paused");
  ReportDecision(status_.conditions, spec(), decision, now);
  if (const Condition* fallback = status_.conditions.Find(kFallbackActive);
      fallback != nullptr && fallback->status != had_fallback) {
    RecordEvent(had_fallback ? kNormal : kWarning, had_fallback ? "FallbackEnded" : "FallbackBegan",
                fallback->message());
  }
  if (decision.withheld && !was_paused) RecordEvent(kNormal, "Paused", "spec.mode keeps the count");
  if (const Condition* valid = status_.conditions.Find(kSchedulesValid);
      valid != nullptr && !valid->status) {
    RecordEvent(kWarning, valid->reason(), valid->message());
  }
  const auto announce = [this](const ScheduleStatus& with, const ScheduleStatus& without,
                               const char* reason, const char* verb) {
    for (const WindowEdge& window : with.active) {
      if (std::ranges::find(without.active, window.name, &WindowEdge::name) != without.active.end())
        continue;
      RecordEvent(kNormal, reason, "the window of schedule " + window.name + verb);
    }
  };
  announce(status_.schedule, decision.scheduled.windows, "ScheduleEnded", " has ended");
  announce(decision.scheduled.windows, status_.schedule, "ScheduleBegan", " has begun");
  status_.schedule = decision.scheduled.windows;
}

void Reconciler::PrepareForecaster() {
  if (!spec().forecast) return forecaster_.reset();
  const std::uint64_t subject = recommender::DemandSubject(spec());
  if (forecaster_ && forecaster_->state().subject == subject) return;
  recommender::ForecastState state{.subject = subject};
  if (object().forecast_model) {
    Result<recommender::ForecastState> stored = LoadForecastState(*object().forecast_model);
    if (!stored) {
      RecordEvent(kube::EventType::kWarning, "ForecastRestarted",
                  stored.error().message + "; learning begins again");
    } else if (stored->subject == subject) {
      state = std::move(*stored);
    }
  }
  forecaster_ = std::make_unique<recommender::Forecaster>(std::move(state));
}

void Reconciler::ReportForecast(const Decision& decision) {
  status_.forecast = decision.forecast;
  if (!forecaster_ || !forecaster_->ShouldSave() || context_.dry_run) return;
  status_writer_.SaveForecastModel(StoreForecastState(forecaster_->state()));
  forecaster_->MarkSaved();
}

recommender::Bounds Reconciler::bounds() const {
  return recommender::BoundsAt(spec(), context_.sources.cluster.client().now().wall).bounds;
}

Fault Reconciler::ReportMetrics(const Decision& decision, Duration took) {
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
                                     Fault::kNone, share);
      continue;
    }
    status_.metrics[i].reset();
    const std::string message = FailureMessageOf(metric, outcome.error());
    RecordEvent(kube::EventType::kWarning, recommender::FailureReasonOf(metric), message);
    context_.telemetry.CountMetric(
        metric.type, Action::kNone,
        metric.type == MetricType::kUnknown ? Fault::kSpec : Fault::kInternal, share);
    if (first_failure.empty()) first_failure = message;
  }
  if (decision.verdict == Decision::Verdict::kMetricsFailed) {
    RecordEvent(kube::EventType::kWarning, "FailedComputeMetricsReplicas",
                "invalid metrics, first error is: " + first_failure);
  }
  return first_failure.empty() ? Fault::kNone : Fault::kInternal;
}

void Reconciler::Conclude(Action action, Fault fault, Instant began) {
  if (!context_.dry_run && active_) status_writer_.Publish();
  context_.telemetry.CountReconcile(action, fault, SteadyNow() - began);
}

void Reconciler::RecordEvent(kube::EventType type, std::string_view reason,
                             std::string_view message) {
  if (context_.dry_run || spec().mode == Mode::kDryRun) return;
  const kube::Resource& resource = ResourceOf(autoscaler_.kind);
  const ObjectRef ref{resource.group + '/' + resource.version,
                      std::string(NameOf(autoscaler_.kind)), object().name};
  context_.events.Record({ref, ns_, object().uid}, type, reason, message);
}

}  // namespace ballast::controller
