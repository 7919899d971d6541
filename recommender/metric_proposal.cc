#include "recommender/metric_proposal.h"

#include "recommender/pod_class.h"

namespace ballast::recommender {
namespace {

using Basis = MetricProposal::Basis;
using Cause = MetricFailure::Cause;

constexpr std::string_view kNoPodsMessage = "no pods match the target's selector";

// Total load, in replicas at the target. Excluded pods may carry some of it.
struct Demand {
  double low;
  double high;
};

void KeepCount(MetricProposal& proposal, const Workload& workload, Basis basis) {
  proposal.replicas = workload.spec_replicas;
  proposal.basis = basis;
}

// Turns `wanted` replicas into the proposal, given the ratio that is already in it. `rollout` is
// set while the workload has more or fewer pods than its count.
void SetReplicas(MetricProposal& proposal, double wanted, std::optional<Demand> rollout,
                 const Workload& workload, const Rules& rules) {
  const int current = workload.spec_replicas;
  const bool over_target = proposal.ratio > 1;
  proposal.replicas = SaturateReal<int>(std::ceil(wanted));
  proposal.departures.AddIf(wanted > std::numeric_limits<int>::max(), Departure::kSaturation);
  if (proposal.replicas == current || current == 0) return;
  if ((proposal.replicas > current) != over_target) {
    proposal.departures.AddIf(true, Departure::kDirection);
    KeepCount(proposal, workload, Basis::kDirection);
  } else if (rollout && (over_target ? rollout->low / current <= 1.0 + rules.up_tolerance
                                     : rollout->high / current >= 1.0 - rules.down_tolerance)) {
    proposal.departures.AddIf(true, Departure::kRollout);
    KeepCount(proposal, workload, Basis::kRollout);
  }
}

// Sums over some of the pods.
struct PodTotals {
  int pods = 0;
  Int128 usage = 0;
  Int128 requests = 0;

  PodTotals& operator+=(const PodTotals& other) {
    pods += other.pods;
    usage += other.usage;
    requests += other.requests;
    return *this;
  }
  friend PodTotals operator+(PodTotals left, const PodTotals& right) { return left += right; }
};

struct ClassTotals {
  PodTotals counted;
  PodTotals unknown_pods;
  PodTotals unready;   // At zero usage.
  PodTotals missing;   // At the usage that is assumed before scaling down.
  PodTotals excluded;  // The real samples of unready and terminating pods.
  int unfinished = 0;
  int measurable = 0;
  bool any_sample = false;
  bool any_terminating = false;
  std::optional<Error> request_error;
  Departures departures;
};

void AddToTotals(ClassTotals& totals, const Pod& pod, const std::optional<Sample>& sample,
                 const MetricSpec& metric, const Rules& rules, Timestamp now) {
  const PodClass pod_class = ClassifyPod(pod, sample, metric, rules, now);
  totals.any_sample |= sample.has_value();
  totals.departures.AddIf(pod_class == PodClass::kFinished, Departure::kFinishedPods);
  if (pod_class == PodClass::kFinished) return;
  ++totals.unfinished;
  totals.any_terminating |= pod.terminating;
  totals.departures.AddIf(pod_class == PodClass::kWithoutContainer, Departure::kContainerAbsent);
  if (pod_class == PodClass::kWithoutContainer) return;
  ++totals.measurable;

  Milli request = 0;
  Int128 assumed_usage = metric.target;
  if (metric.target_type == TargetType::kUtilization) {
    const Result<Milli> found = RequestOf(pod, metric, rules);
    if (!found && !totals.request_error) totals.request_error = found.error();
    request = found ? *found : 0;
    assumed_usage = Int128{request} * std::max<std::int64_t>(100, metric.target) / 100;
  }
  const bool plausible = sample && IsPlausible(*sample, rules, now);
  totals.departures.AddIf(sample && !plausible, Departure::kImplausibleReading);
  if (pod_class == PodClass::kCounted) {
    totals.counted += {1, sample->value, request};
  } else if (pod_class == PodClass::kMissing) {
    totals.missing += {1, assumed_usage, request};
  } else {
    if (pod_class == PodClass::kUnready) totals.unready += {1, 0, request};
    if (plausible) totals.excluded += {1, sample->value, request};
  }
}

ClassTotals SumByClass(const MetricSpec& metric, const Reading& reading, const Workload& workload,
                       const Rules& rules, Timestamp now) {
  ClassTotals totals;
  for (std::size_t i = 0; i < workload.pods.size(); ++i) {
    AddToTotals(totals, *workload.pods[i], reading.per_pod[i], metric, rules, now);
  }
  for (const Sample& sample : reading.series) {
    totals.any_sample = true;
    if (IsPlausible(sample, rules, now)) totals.unknown_pods += {1, sample.value, 0};
  }
  return totals;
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
  if (totals.counted.pods + totals.unknown_pods.pods == 0) {
    return MetricFailure{Cause::kNoUsableSamples,
                         "did not receive usable metrics for the targeted pods: they are unready, "
                         "or their samples are negative or too old"};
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

  // An unknown pod has no known request, so it is no part of a utilization.
  const bool by_request = metric.target_type == TargetType::kUtilization;
  const PodTotals sampled = totals.counted + (by_request ? PodTotals{} : totals.unknown_pods);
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

  // For each unready or missing pod, assume the usage that works against a change.
  const bool over_target = proposal.ratio > 1;
  PodTotals uncertain;
  if (proposal.ratio < 1) uncertain = totals.missing;
  if (over_target)
    uncertain = totals.unready + PodTotals{totals.missing.pods, 0, totals.missing.requests};
  const double conservative_ratio = ratio(sampled + uncertain);
  if (rules.WithinTolerance(conservative_ratio) || (conservative_ratio > 1) != over_target) {
    KeepCount(proposal, workload,
              rules.WithinTolerance(proposal.ratio) ? Basis::kWithinTolerance
                                                    : Basis::kUnreadyOrMissingPods);
    return proposal;
  }
  const int pods =
      totals.counted.pods + (uncertain.pods > 0 ? uncertain.pods + totals.unknown_pods.pods : 0);
  const double wanted = conservative_ratio * pods;

  std::optional<Demand> rollout;
  if (totals.unfinished != workload.spec_replicas || totals.any_terminating) {
    const PodTotals all = sampled + uncertain + totals.excluded;
    // Unrounded: a level cut to whole percent would understate the load of many idle surge pods.
    const double units = by_request ? 100.0 * all.pods / static_cast<double>(all.requests) : 1;
    const double high = static_cast<double>(all.usage) * units / static_cast<double>(metric.target);
    rollout = Demand{wanted, high};
  }
  SetReplicas(proposal, wanted, rollout, workload, rules);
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
                              const Rules& rules) {
  MetricProposal proposal{.value = total,
                          .ratio = static_cast<double>(total) / static_cast<double>(target)};
  if (workload.spec_replicas == 0) {
    SetReplicas(proposal, proposal.ratio, std::nullopt, workload, rules);
    return proposal;
  }
  if (rules.WithinTolerance(proposal.ratio)) {
    KeepCount(proposal, workload, Basis::kWithinTolerance);
    return proposal;
  }
  if (std::ranges::all_of(workload.pods, &Pod::finished)) {
    return MetricFailure{Cause::kNoPods, std::string(kNoPodsMessage)};
  }
  const auto ready = std::ranges::count_if(workload.pods, [](const Pod* pod) {
    return pod->phase == Phase::kRunning && pod->readiness == Readiness::kTrue;
  });
  if (ready == 0 && total > 0) {
    // The arithmetic would give zero, and undo a scale-up from zero before its pods are ready.
    proposal.departures.AddIf(true, Departure::kDirection);
    KeepCount(proposal, workload, Basis::kUnreadyOrMissingPods);
    return proposal;
  }
  const double wanted = proposal.ratio * static_cast<double>(ready);
  const bool rolling = ready != workload.spec_replicas;
  SetReplicas(proposal, wanted, rolling ? std::optional<Demand>({wanted, wanted}) : std::nullopt,
              workload, rules);
  return proposal;
}

MetricOutcome ProposeForAverage(Milli total, Milli target, const Workload& workload,
                                const Rules& rules) {
  const auto value = static_cast<double>(total);
  const double wanted = value / static_cast<double>(target);
  // Some custom resources never report a count.
  const int sharing =
      workload.status_replicas > 0 ? workload.status_replicas : workload.spec_replicas;
  MetricProposal proposal{.value = total, .ratio = wanted};
  if (sharing > 0) {
    proposal.value = SaturateReal<Milli>(std::ceil(value / sharing));
    proposal.ratio = value / (static_cast<double>(target) * sharing);
  }
  const bool rolling = sharing != workload.spec_replicas;
  if (workload.spec_replicas > 0 && rules.WithinTolerance(proposal.ratio)) {
    proposal.departures.AddIf(rolling, Departure::kRollout);
    KeepCount(proposal, workload, Basis::kWithinTolerance);
  } else {
    SetReplicas(proposal, wanted, rolling ? std::optional<Demand>({wanted, wanted}) : std::nullopt,
                workload, rules);
  }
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
  if (reading.failure) return MetricFailure{Cause::kFetch, reading.failure->message};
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
             ? ProposeForValue(*total, metric.target, workload, rules)
             : ProposeForAverage(*total, metric.target, workload, rules);
}

}  // namespace ballast::recommender
