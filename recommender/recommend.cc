#include "recommender/recommend.h"

#include "recommender/forecast/forecaster.h"

namespace ballast::recommender {
namespace {

using Verdict = Decision::Verdict;

std::optional<Verdict> VerdictWithoutMetrics(Bounds bounds, int current, const History& history) {
  if (current == 0 && !history.scaled_to_zero) return Verdict::kDisabled;
  if (current > bounds.max) return Verdict::kAboveMaximum;
  if (current < bounds.min) return Verdict::kBelowMinimum;
  return std::nullopt;
}

// A reading taken before the last scale change does not show that change's effect. Its proposal is
// therefore capped at what it first proposed.
void CapAtFirstUse(MetricProposal& proposal, int first_proposal, int current) {
  const auto [low, high] = std::minmax(current, first_proposal);
  const int capped = std::clamp(proposal.replicas, low, high);
  if (capped == proposal.replicas) return;
  proposal.replicas = capped;
  proposal.basis = MetricProposal::Basis::kSpentReading;
  proposal.departures.AddIf(true, Departure::kSpentReading);
}

// Fills in each metric's outcome and the largest proposal. False if they justify no count.
bool EvaluateMetrics(Decision& decision, const RecommenderInput& input, const History& history) {
  const std::vector<MetricSpec>& metrics = input.spec.metrics;
  decision.metrics.reserve(metrics.size());
  std::size_t usable = 0;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    const Reading& reading = input.readings[i];
    MetricOutcome& outcome = decision.metrics.emplace_back(
        Propose(metrics[i], reading, input.workload, input.rules, input.now.wall));
    if (!outcome) {
      decision.departures.AddIf(!metrics[i].is_per_pod() &&
                                    outcome.error().cause == MetricFailure::Cause::kNoUsableSamples,
                                Departure::kImplausibleReading);
      continue;
    }
    if (i < history.spent.size() && history.spent[i].id == reading.id &&
        history.spent[i].replicas) {
      CapAtFirstUse(*outcome, *history.spent[i].replicas, decision.current);
    }
    decision.departures.Add(outcome->departures);
    if (decision.proposal == 0 || outcome->replicas > decision.proposal) {
      decision.proposal = outcome->replicas;
      decision.deciding_metric = i;
    }
    ++usable;
  }
  return usable > 0 && (usable == metrics.size() || decision.proposal >= decision.current);
}

void ApplyForecast(Decision& decision, const RecommenderInput& input) {
  if (input.forecaster == nullptr) return;
  const int predicted = input.forecaster->Proposal(decision.current, input.rules);
  decision.raised_by_forecast = predicted > decision.proposal;
  if (decision.raised_by_forecast) decision.proposal = predicted;
}

void ApplyWindowsAndLimits(Decision& decision, const RecommenderInput& input,
                           const History& history) {
  const AutoscalerSpec& spec = input.spec;
  const Instant now = input.now.instant;
  const Proposal initial{now, decision.current};
  const auto earlier = history.initialized ? std::span(history.proposals) : std::span(&initial, 1);
  decision.stabilized = Stabilize(decision.current, {now, decision.proposal}, earlier, input.rules);
  decision.limited =
      ApplyLimits(decision.current, decision.stabilized.replicas, decision.scheduled.bounds,
                  spec.behavior, history.events, input.rules, now);
  decision.replicas = decision.limited.replicas;
  if (spec.behavior) return;
  const auto is_higher_peak = [&](const Proposal& past) {
    return past.replicas > decision.stabilized.replicas && now - past.at < input.rules.down_window;
  };
  decision.departures.AddIf(std::ranges::any_of(earlier, is_higher_peak),
                            Departure::kWindowOnlyHolds);
  decision.departures.AddIf(decision.limited.until.has_value(), Departure::kDoublingPerPeriod);
}

void RecheckBy(Decision& decision, Instant at) {
  decision.recheck_at = std::min(at, decision.recheck_at.value_or(at));
}

void ScheduleRechecks(Decision& decision, const Now& now) {
  if (decision.limited.until) RecheckBy(decision, *decision.limited.until);
  const ScheduleStatus& windows = decision.scheduled.windows;
  for (const WindowEdge& end : windows.active)
    RecheckBy(decision, now.instant + (end.at - now.wall));
  if (windows.next) RecheckBy(decision, now.instant + (windows.next->at - now.wall));
}

// At zero, a metric that needs pods has nothing to read, and that is no fault.
bool IsFailing(const Decision& decision, const AutoscalerSpec& spec, std::size_t metric) {
  return !decision.metrics[metric] && (decision.current > 0 || !spec.metrics[metric].is_per_pod());
}

// It begins once a metric has failed for `after`, and ends only once none has for as long, so a
// source that comes and goes cannot make the count flap.
void ApplyFallback(Decision& decision, const AutoscalerSpec& spec, const History& history,
                   Instant now) {
  const Fallback& fallback = *spec.fallback;
  bool any_failing = false;
  for (std::size_t i = 0; i < decision.metrics.size(); ++i) {
    if (!IsFailing(decision, spec, i)) continue;
    any_failing = true;
    const Instant since =
        i < history.failing_since.size() ? history.failing_since[i].value_or(now) : now;
    decision.fallback_active |= now - since >= fallback.after;
    if (now - since < fallback.after) RecheckBy(decision, since + fallback.after);
  }
  if (const auto latest = history.fallback_failure_at) {
    decision.fallback_active |=
        any_failing || decision.metrics.empty() || now - *latest < fallback.after;
  }
  const int minimum = std::min(fallback.replicas, decision.scheduled.bounds.max);
  decision.raised_by_fallback = decision.fallback_active &&
                                decision.verdict != Verdict::kDisabled &&
                                decision.replicas < minimum;
  if (decision.raised_by_fallback) decision.replicas = minimum;
}

void RecordFailures(History& history, const AutoscalerSpec& spec, const Decision& decision,
                    Instant now) {
  if (!decision.fallback_active) history.fallback_failure_at.reset();
  if (!spec.fallback) return history.failing_since.clear();
  history.failing_since.resize(spec.metrics.size());
  for (std::size_t i = 0; i < decision.metrics.size(); ++i) {
    std::optional<Instant>& since = history.failing_since[i];
    since = IsFailing(decision, spec, i) ? std::optional(since.value_or(now)) : std::nullopt;
    if (since && decision.fallback_active) history.fallback_failure_at = now;
  }
}

}  // namespace

bool NeedsMetrics(const AutoscalerSpec& spec, int current, const History& history, Timestamp now) {
  return !VerdictWithoutMetrics(BoundsAt(spec, now).bounds, current, history);
}

Decision Recommend(const RecommenderInput& input, const History& history) {
  const AutoscalerSpec& spec = input.spec;
  const int current = input.workload.spec_replicas;
  Decision decision{
      .current = current, .replicas = current, .scheduled = BoundsAt(spec, input.now.wall)};
  const Bounds bounds = decision.scheduled.bounds;
  decision.departures.AddIf(input.workload.foreign_pods > 0, Departure::kForeignPods);
  if (const auto verdict = VerdictWithoutMetrics(bounds, current, history)) {
    decision.verdict = *verdict;
    if (verdict == Verdict::kDisabled) {
      decision.departures.AddIf(spec.min_replicas == 0, Departure::kManualZero);
    } else {
      decision.replicas = std::clamp(current, bounds.min, bounds.max);
    }
  } else if (!input.workload.pods_known) {
    decision.verdict = Verdict::kPodsUnknown;
  } else if (!EvaluateMetrics(decision, input, history)) {
    decision.verdict = Verdict::kMetricsFailed;
  } else {
    ApplyForecast(decision, input);
    ApplyWindowsAndLimits(decision, input, history);
  }
  if (input.forecaster != nullptr) decision.forecast = input.forecaster->status();
  ScheduleRechecks(decision, input.now);
  if (spec.fallback) ApplyFallback(decision, spec, history, input.now.instant);
  if (spec.mode == Mode::kPaused)
    decision.paused_replicas = std::exchange(decision.replicas, current);
  decision.hold = FindHold(input, decision);
  if (decision.hold != nullptr) {
    decision.replicas = current;
    decision.departures.AddIf(true, decision.hold->departure);
  }
  return decision;
}

void RecordDecision(History& history, const RecommenderInput& input, const Decision& decision) {
  const Instant now = input.now.instant;
  const Rules& rules = input.rules;
  std::vector<Proposal>& proposals = history.proposals;
  if (!history.initialized) proposals.push_back({now, decision.current});
  history.initialized = true;
  RecordFailures(history, input.spec, decision, now);
  if (decision.current > 0) history.scaled_to_zero = false;
  if (decision.verdict == Verdict::kComputed) {
    // Of equal neighbours only the later can matter to a window.
    if (!proposals.empty() && proposals.back().replicas == decision.proposal) proposals.pop_back();
    proposals.push_back({now, decision.proposal});
  }
  const Duration window = std::max(rules.up_window, rules.down_window);
  std::erase_if(proposals, [&](const Proposal& past) { return now - past.at >= window; });
  if (history.events.empty()) return;
  const auto& behavior = input.spec.behavior;
  const Duration period =
      std::max(MaxPolicyPeriod(behavior, true, rules), MaxPolicyPeriod(behavior, false, rules));
  std::erase_if(history.events, [&](const ScaleEvent& past) { return now - past.at >= period; });
}

ScaleChange ScaleChangeOf(const RecommenderInput& input, const Decision& decision) {
  ScaleChange change{decision.current, decision.replicas, {}};
  for (std::size_t i = 0; i < decision.metrics.size(); ++i) {
    const MetricOutcome& outcome = decision.metrics[i];
    change.spent.push_back(
        {input.readings[i].id, outcome ? std::optional(outcome->replicas) : std::nullopt});
  }
  return change;
}

void RecordScaleChange(History& history, const ScaleChange& change, Instant now) {
  history.events.push_back({now, change.to - change.from});
  history.scaled_to_zero = change.to == 0;
  history.spent.resize(change.spent.size());
  for (std::size_t i = 0; i < change.spent.size(); ++i) {
    // If a policy limited the change, keep the reading's first proposal.
    SpentReading& spent = history.spent[i];
    if (spent.id != change.spent[i].id || !spent.replicas) spent = change.spent[i];
  }
}

}  // namespace ballast::recommender
