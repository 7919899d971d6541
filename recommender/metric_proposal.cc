#include "recommender/metric_proposal.h"

#include "recommender/pod_class.h"
#include "recommender/pod_totals.h"
#include "recommender/warm_up.h"

namespace ballast::recommender {
namespace {

using Basis = MetricProposal::Basis;
using Cause = MetricFailure::Cause;

constexpr std::string_view kNoPodsMessage = "no pods match the target's selector";

// Total load, in replicas at the target.
struct Demand {
  double replicas = 0;
  // What pods outside the average carry, or may. Only a scale-down allows for it.
  double unseen = 0;
  // The most that it may be, while the workload has more or fewer pods than its count.
  std::optional<double> in_rollout;
};

void KeepCount(MetricProposal& proposal, const Workload& workload, Basis basis) {
  proposal.replicas = workload.spec_replicas;
  proposal.basis = basis;
}

// Turns the demand into the proposal, given the ratio that is already in it.
void SetReplicas(MetricProposal& proposal, const Demand& demand, const Workload& workload,
                 const Rules& rules, Timestamp now) {
  const int current = workload.spec_replicas;
  const bool over_target = proposal.ratio > 1;
  proposal.replicas = SaturateReal<int>(std::ceil(demand.replicas));
  proposal.departures.AddIf(demand.replicas > std::numeric_limits<int>::max(),
                            Departure::kSaturation);
  if (proposal.replicas == current || current == 0) return;
  if ((proposal.replicas > current) != over_target) {
    proposal.departures.AddIf(true, Departure::kDirection);
    KeepCount(proposal, workload, Basis::kDirection);
  } else if (demand.in_rollout &&
             (over_target ? demand.replicas / current <= 1.0 + rules.up_tolerance
                          : *demand.in_rollout / current >= 1.0 - rules.down_tolerance)) {
    proposal.departures.AddIf(true, Departure::kRollout);
    KeepCount(proposal, workload, Basis::kRollout);
  } else if (!over_target) {
    proposal.replicas = CountThatKeeps(
        SaturateReal<int>(std::ceil(demand.replicas + demand.unseen)), workload, rules, now);
    if (proposal.replicas >= current) KeepCount(proposal, workload, Basis::kUnreadyOrMissingPods);
  }
}

std::optional<MetricFailure> FindFailure(const ClassTotals& totals, const MetricSpec& metric) {
  if (!totals.any_sample) {
    return MetricFailure{Cause::kNoMetrics, metric.is_resource()
                                                ? "no metrics returned from resource metrics API"
                                                : "no metrics returned from custom metrics API"};
  }
  if (totals.unfinished == 0) return MetricFailure{Cause::kNoPods, std::string(kNoPodsMessage)};
  if (totals.measurable == 0) {
    return MetricFailure{Cause::kNoPods, "no pod has a container named " + metric.container};
  }
  if (totals.counted.pods == 0) {
    return MetricFailure{Cause::kNoUsableSamples,
                         "did not receive usable metrics for the targeted pods: they are unready, "
                         "or their samples are partial, negative or too old"};
  }
  if (totals.request_error) {
    return MetricFailure{Cause::kMissingRequest, totals.request_error->message};
  }
  if (metric.target_type == TargetType::kUtilization && totals.counted.requests <= 0) {
    return MetricFailure{Cause::kZeroRequests, "the sampled pods request no " + metric.name};
  }
  return std::nullopt;
}

MetricOutcome ProposePerPod(const MetricSpec& metric, const Reading& reading,
                            const Workload& workload, const Rules& rules, Timestamp now) {
  const ClassTotals totals = SumByClass(metric, reading, workload, rules, now);
  if (auto failure = FindFailure(totals, metric)) return std::move(*failure);

  const bool by_request = metric.target_type == TargetType::kUtilization;
  const PodTotals& sampled = totals.counted;
  const auto level = [&](const PodTotals& sum) {
    return by_request ? sum.usage * 100 / std::max<Int128>(sum.requests, 1) : sum.usage / sum.pods;
  };
  const auto ratio = [&](const PodTotals& sum) {
    return static_cast<double>(level(sum)) / static_cast<double>(metric.target);
  };
  MetricProposal proposal{.value = Saturate<Milli>(sampled.usage / sampled.pods),
                          .ratio = ratio(sampled),
                          .departures = totals.departures};
  if (by_request) proposal.utilization = Saturate<int>(level(sampled));

  proposal.total = proposal.ratio * sampled.pods *
                   static_cast<double>(sampled.usage + totals.draining_usage) /
                   static_cast<double>(std::max<Int128>(sampled.usage, 1));

  // For each unready or missing pod, assume the usage that works against a change.
  const bool over_target = proposal.ratio > 1;
  PodTotals uncertain;
  if (proposal.ratio < 1) uncertain = totals.missing;
  if (over_target)
    uncertain = totals.unready + PodTotals{totals.missing.pods, 0, totals.missing.requests};
  if (over_target && totals.any_warming) {
    const Int128 excess = WarmUpExcess(metric, reading, workload, rules, now);
    proposal.departures.AddIf(excess > 0, Departure::kWarmUp);
    uncertain.usage -= excess;
  }
  const double conservative_ratio = ratio(sampled + uncertain);
  if (rules.WithinTolerance(conservative_ratio) || (conservative_ratio > 1) != over_target) {
    const Basis doubt = uncertain.usage < 0 ? Basis::kWarmUp : Basis::kUnreadyOrMissingPods;
    KeepCount(proposal, workload,
              rules.WithinTolerance(proposal.ratio) ? Basis::kWithinTolerance : doubt);
    return proposal;
  }
  const PodTotals all = sampled + uncertain + totals.excluded;
  // Unrounded: a level cut to whole percent would understate the load of many idle surge pods.
  const double units = by_request ? 100.0 * all.pods / static_cast<double>(all.requests) : 1;
  const auto in_replicas = [&](Int128 usage) {
    return static_cast<double>(usage) * units / static_cast<double>(metric.target);
  };
  Demand demand{conservative_ratio * (sampled.pods + uncertain.pods),
                in_replicas(totals.draining_usage + totals.newly_ready_usage)};
  if (totals.unfinished != workload.spec_replicas || totals.any_terminating)
    demand.in_rollout = in_replicas(all.usage);
  proposal.departures.AddIf(!over_target && totals.draining_usage > 0, Departure::kDrainingPods);
  proposal.departures.AddIf(!over_target && totals.newly_ready_usage > 0, Departure::kWarmUp);
  SetReplicas(proposal, demand, workload, rules, now);
  return proposal;
}

Result<Milli, MetricFailure> SumSeries(const Reading& reading, const Rules& rules, Timestamp now) {
  if (reading.series.empty()) {
    return MetricFailure{Cause::kNoMetrics, "no metrics returned from the metrics API"};
  }
  Int128 total = 0;
  for (const Sample& sample : reading.series) {
    if (sample.value < 0) return MetricFailure{Cause::kNoUsableSamples, "the reading is negative"};
    if (!IsPlausible(sample, rules, now)) {
      return MetricFailure{Cause::kNoUsableSamples,
                           "the reading is older than " + FormatDuration(rules.metrics_max_age)};
    }
    total += sample.value;
  }
  return Saturate<Milli>(total);
}

MetricOutcome ProposeForValue(Milli total, Milli target, const Workload& workload,
                              const Rules& rules, Timestamp now) {
  MetricProposal proposal{.value = total,
                          .ratio = static_cast<double>(total) / static_cast<double>(target)};
  if (workload.spec_replicas == 0) {
    SetReplicas(proposal, {proposal.ratio}, workload, rules, now);
    return proposal;
  }
  if (rules.WithinTolerance(proposal.ratio)) {
    KeepCount(proposal, workload, Basis::kWithinTolerance);
    return proposal;
  }
  if (std::ranges::all_of(workload.pods, &Pod::finished)) {
    return MetricFailure{Cause::kNoPods, std::string(kNoPodsMessage)};
  }
  const PodCounts pods = CountPods(workload, rules, now);
  proposal.departures.AddIf(pods.draining > 0, Departure::kDrainingPods);
  if (pods.ready == 0 && total > 0) {
    // The arithmetic would give zero, and undo a scale-up from zero before its pods are ready.
    proposal.departures.AddIf(true, Departure::kDirection);
    KeepCount(proposal, workload, Basis::kUnreadyOrMissingPods);
    return proposal;
  }
  const double handed_over = proposal.ratio * pods.handing_over;
  Demand demand{proposal.ratio * pods.ready, handed_over + pods.in_doubt};
  if (pods.ready != workload.spec_replicas || pods.handing_over > 0)
    demand.in_rollout = demand.replicas + handed_over;
  proposal.departures.AddIf(proposal.ratio < 1 && pods.in_doubt > 0, Departure::kBrokenPods);
  SetReplicas(proposal, demand, workload, rules, now);
  return proposal;
}

MetricOutcome ProposeForAverage(Milli total, Milli target, const Workload& workload,
                                const Rules& rules, Timestamp now) {
  const auto value = static_cast<double>(total);
  const double wanted = value / static_cast<double>(target);
  const int sharing = workload.sharing();
  MetricProposal proposal{.value = total, .ratio = wanted};
  if (sharing > 0) {
    proposal.value = SaturateReal<Milli>(std::ceil(value / sharing));
    proposal.ratio = value / (static_cast<double>(target) * sharing);
  }
  const bool rolling = sharing != workload.spec_replicas;
  // With no pod to average over, stock has no tolerance. We keep it for a fall, which can wait.
  const bool rises_without_pods =
      workload.status_replicas == 0 && workload.pods.empty() && proposal.ratio > 1;
  if (workload.spec_replicas > 0 && !rises_without_pods && rules.WithinTolerance(proposal.ratio)) {
    const bool stock_would_move =
        rolling || (workload.status_replicas == 0 && std::ceil(wanted) != workload.spec_replicas);
    proposal.departures.AddIf(stock_would_move, Departure::kRollout);
    KeepCount(proposal, workload, Basis::kWithinTolerance);
  } else {
    const int in_doubt = proposal.ratio < 1 ? CountPods(workload, rules, now).in_doubt : 0;
    proposal.departures.AddIf(in_doubt > 0, Departure::kBrokenPods);
    SetReplicas(
        proposal,
        {wanted, static_cast<double>(in_doubt), rolling ? std::optional(wanted) : std::nullopt},
        workload, rules, now);
  }
  return proposal;
}

MetricProposal Asleep(const MetricSpec& metric) {
  MetricProposal proposal{.basis = Basis::kAsleep, .ratio = 0};
  if (metric.target_type == TargetType::kUtilization) proposal.utilization = 0;
  return proposal;
}

}  // namespace

MetricOutcome Propose(const MetricSpec& metric, const Reading& reading, const Workload& workload,
                      const Rules& rules, Timestamp now) {
  if (metric.type == MetricType::kUnknown) {
    return MetricFailure{Cause::kInvalidSpec, "unknown metric source type"};
  }
  if (!metric.detail->problem.empty())
    return MetricFailure{Cause::kInvalidSpec, metric.detail->problem};
  if (workload.spec_replicas == 0 && metric.is_per_pod()) return Asleep(metric);
  if (reading.failure) {
    const bool queued = reading.failure->kind == MetricError::Kind::kQueued;
    return MetricFailure{queued ? Cause::kQueued : Cause::kFetch, reading.failure->message};
  }
  if (workload.copies > 1) {
    Workload whole = workload;
    whole.spec_replicas =
        Saturate<int>(Int128{workload.spec_replicas} * std::exchange(whole.copies, 1));
    MetricOutcome outcome = Propose(metric, reading, whole, rules, now);
    if (outcome)
      outcome->replicas =
          Saturate<int>((Int128{outcome->replicas} + workload.copies - 1) / workload.copies);
    return outcome;
  }
  if (metric.is_per_pod()) return ProposePerPod(metric, reading, workload, rules, now);
  const Result<Milli, MetricFailure> total = SumSeries(reading, rules, now);
  if (!total) return total.error();
  return metric.target_type == TargetType::kValue
             ? ProposeForValue(*total, metric.target, workload, rules, now)
             : ProposeForAverage(*total, metric.target, workload, rules, now);
}

}  // namespace ballast::recommender
