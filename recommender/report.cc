#include "recommender/report.h"

#include <fmt/core.h>

#include <array>
#include <ranges>

namespace ballast::recommender {
namespace {

// A query can be far too long for a message.
std::string ShortName(const MetricSpec& metric) {
  constexpr std::size_t kMaxLength = 100;
  const std::string_view subject = metric.subject();
  if (metric.is_native() || subject.size() <= kMaxLength) return std::string(subject);
  std::size_t end = kMaxLength;
  while (end > 0 && (subject[end] & 0xC0) == 0x80) --end;  // Not inside a UTF-8 character.
  return std::string(subject.substr(0, end)) + "...";
}

void AppendLabel(std::string& text, const MetricSpec& metric, const Tuning& tuning) {
  if (metric.is_resource()) {
    text += metric.name;
    text += metric.type == MetricType::kContainerResource ? " container resource" : " resource";
    if (metric.target_type == TargetType::kUtilization) {
      text += tuning.utilization_of_limits ? " utilization (percentage of limit)"
                                           : " utilization (percentage of request)";
    }
    return;
  }
  if (!metric.is_native()) {
    const MetricTypeInfo& type = InfoOf(metric.type);
    text.append(type.name)
        .append(" ")
        .append(type.subject_field)
        .append(" ")
        .append(ShortName(metric));
  } else if (metric.type == MetricType::kPods) {
    text.append("pods metric ").append(metric.name);
  } else if (metric.type == MetricType::kObject && metric.target_type == TargetType::kValue) {
    text.append(metric.detail->described.kind).append(" metric ").append(metric.name);
  } else {
    text.append("external metric ").append(metric.name).append("(");
    text.append(metric.detail->selector.empty() ? "nil" : metric.detail->selector).append(")");
  }
}

std::string Until(std::optional<Instant> end, const Now& now) {
  return end ? " until " + FormatTimestamp(now.WallAt(*end)) : "";
}

void ReportAbleToScale(Conditions& conditions, const Decision& decision, const Now& clock) {
  const Timestamp now = clock.wall;
  const auto able = [&](std::string_view reason, std::string_view message) {
    conditions.Set(kAbleToScale, true, reason, message, now);
  };
  if (decision.paused_replicas) {
    conditions.Set(kAbleToScale, false, "Paused",
                   "spec.mode keeps the count; otherwise it would be " +
                       std::to_string(*decision.paused_replicas),
                   now);
  } else if (const Hold* hold = decision.hold) {
    conditions.Set(kAbleToScale, false, hold->condition.reason, hold->condition.message, now);
  } else if (decision.verdict != Decision::Verdict::kComputed) {
    able("SucceededGetScale", "the target's current scale is known");
  } else if (decision.stabilized.replicas == decision.proposal) {
    able("ReadyForNewScale", "no stabilization window holds the count");
  } else if (decision.proposal >= decision.current) {
    able("ScaleUpStabilized", "a lower proposal inside the scale-up window holds the count" +
                                  Until(decision.stabilized.until, clock));
  } else {
    able("ScaleDownStabilized",
         (decision.departures.Has(Departure::kWindowEvidence)
              ? "the scale-down window has lacked readings, and holds the count"
              : "a higher proposal inside the scale-down window holds the count") +
             Until(decision.stabilized.until, clock));
  }
}

void ReportComputed(Conditions& conditions, const AutoscalerSpec& spec, const Decision& decision,
                    Timestamp now) {
  std::string message;
  message.reserve(128);
  message = "the replica count follows ";
  if (decision.raised_by_forecast) {
    message += "the forecast";
  } else if (decision.idle) {
    message += "the metrics, which show no work";
  } else {
    AppendLabel(message, spec.metrics[decision.deciding_metric], spec.tuning);
  }
  conditions.Set(kScalingActive, true, "ValidMetricFound", message, now);

  constexpr auto kMessages = std::to_array<std::string_view>(
      {"no bound or policy cuts the count", "the scale-up rate cuts the count",
       "the scale-down rate keeps the count up", "the metrics ask for more than maxReplicas",
       "the metrics ask for fewer than minReplicas"});
  const Limit limit = decision.limited.limit;
  conditions.Set(kScalingLimited, limit != Limit::kNone, NameOf(limit),
                 kMessages.at(static_cast<std::size_t>(limit)), now);
}

void ReportFallback(Conditions& conditions, const AutoscalerSpec& spec, const Decision& decision,
                    Timestamp now) {
  if (!spec.fallback) return conditions.Remove(kFallbackActive);
  if (!decision.fallback_active) {
    return conditions.Set(kFallbackActive, false, "NotNeeded",
                          "no metric has failed for long enough", now);
  }
  conditions.Set(
      kFallbackActive, true, "MetricFailing",
      "the count is at least " +
          std::to_string(std::min(spec.fallback->replicas, decision.scheduled.bounds.max)) +
          " until no metric has failed for " + FormatDuration(spec.fallback->after),
      now);
}

void ReportSchedules(Conditions& conditions, const AutoscalerSpec& spec, Timestamp now) {
  if (spec.schedules.empty()) return conditions.Remove(kSchedulesValid);
  std::string problems;
  for (const Schedule& schedule : spec.schedules) {
    if (schedule.problem.empty()) continue;
    problems += (problems.empty() ? "" : "; ") + ("schedule " + schedule.name) +
                " is ignored: " + schedule.problem;
  }
  if (problems.empty())
    return conditions.Set(kSchedulesValid, true, "Valid", "every schedule is in use", now);
  conditions.Set(kSchedulesValid, false, "InvalidSchedule", problems, now);
}

void ReportWaiting(Conditions& conditions, const Decision& decision, Timestamp now) {
  if (decision.waiting_replicas == 0) return conditions.Remove(kWaitingAtZero);
  const bool for_work = decision.proposal > 0;
  conditions.Set(kWaitingAtZero, true, for_work ? "WorkWaiting" : "ScheduleWaiting",
                 fmt::format("someone else set the target to zero replicas, but {} is waiting; set "
                             "it to 1 or more to resume",
                             for_work ? "work" : "a schedule"),
                 now);
}

void ReportLeftZero(Conditions& conditions, Timestamp now) {
  if (!conditions.IsTrue(kScaledToZero)) return;
  conditions.Set(kScaledToZero, false, "NotScaledToZero", "the target has replicas", now);
}

}  // namespace

void ReportDecision(Conditions& conditions, const AutoscalerSpec& spec, const Decision& decision,
                    const Now& clock) {
  ReportAbleToScale(conditions, decision, clock);
  const Timestamp now = clock.wall;
  if (decision.current > 0) ReportLeftZero(conditions, now);
  ReportFallback(conditions, spec, decision, now);
  ReportSchedules(conditions, spec, now);
  ReportWaiting(conditions, decision, now);
  if (decision.verdict == Decision::Verdict::kComputed) {
    ReportComputed(conditions, spec, decision, now);
  } else if (decision.verdict == Decision::Verdict::kDisabled) {
    conditions.Set(kScalingActive, false, "ScalingDisabled",
                   "scaling is off because someone else set the target to zero replicas", now);
  } else if (decision.verdict == Decision::Verdict::kMetricsFailed) {
    // A failure says more than a wait in our own queue.
    const auto indexes = std::views::iota(std::size_t{0}, decision.metrics.size());
    auto found =
        std::ranges::find_if(indexes, [&](std::size_t i) { return decision.IsFailing(i); });
    if (found == indexes.end())
      found = std::ranges::find_if(indexes, [&](std::size_t i) { return decision.IsQueued(i); });
    if (found == indexes.end()) return;
    const MetricSpec& metric = spec.metrics[*found];
    conditions.Set(kScalingActive, false,
                   decision.IsQueued(*found) ? "QueryQueued" : FailureReasonOf(metric),
                   "the replica count cannot be computed: " +
                       FailureMessageOf(metric, decision.metrics[*found].error()),
                   now);
  }
}

void ReportRescale(Conditions& conditions, int replicas, Timestamp now) {
  conditions.Set(kAbleToScale, true, "SucceededRescale",
                 "the target's scale was set to " + std::to_string(replicas), now);
  replicas == 0 ? ReportScaledToZero(conditions, now) : ReportLeftZero(conditions, now);
}

void ReportScaledToZero(Conditions& conditions, Timestamp now) {
  conditions.Set(kScaledToZero, true, "ScaledToZero", "this autoscaler set the zero", now);
}

void ReportAdoptedZero(Conditions& conditions, Timestamp now) {
  conditions.Set(kScaledToZero, true, "AdoptedZero",
                 "this autoscaler found the zero, and may leave it", now);
}

std::string RescaleReason(const AutoscalerSpec& spec, const Decision& decision) {
  if (decision.raised_by_fallback) return "fallback while a metric is failing";
  if (decision.restored == decision.replicas)
    return "restoring the count after someone else lowered it";
  if (const auto& active = decision.scheduled.windows.active;
      !active.empty() && decision.verdict != Decision::Verdict::kComputed) {
    return "outside the bounds during schedule " + active.front().name;
  }
  if (decision.verdict == Decision::Verdict::kAboveMaximum) {
    return "Current number of replicas above Spec.MaxReplicas";
  }
  if (decision.verdict == Decision::Verdict::kBelowMinimum) {
    return "Current number of replicas below Spec.MinReplicas";
  }
  if (decision.proposal < decision.current) return "All metrics below target";
  if (decision.raised_by_forecast) return "forecast demand above target";
  return LabelOf(spec.metrics[decision.deciding_metric], spec.tuning) + " above target";
}

std::string LabelOf(const MetricSpec& metric, const Tuning& tuning) {
  std::string label;
  AppendLabel(label, metric, tuning);
  return label;
}

std::string FailureReasonOf(const MetricSpec& metric) {
  if (metric.type == MetricType::kUnknown) return "InvalidMetricSourceType";
  return "FailedGet" + std::string(InfoOf(metric.type).name) + "Metric";
}

std::string FailureMessageOf(const MetricSpec& metric, const MetricFailure& failure) {
  const bool utilization = metric.target_type == TargetType::kUtilization;
  const std::string subject = !metric.is_resource() ? "metric " + ShortName(metric)
                              : utilization         ? metric.name + " utilization"
                                                    : metric.name + " usage";
  return "failed to get " + subject + ": " + failure.message;
}

}  // namespace ballast::recommender
