#include "recommender/metric_proposal.h"

#include "recommender/pod_class.h"

namespace ballast::recommender {
namespace {

using Basis = MetricProposal::Basis;
using Cause = MetricFailure::Cause;

constexpr std::string_view kNoPodsMessage = "no pods match the target's selector";

// Total load, in replicas at the target. Pods that are set aside may carry some of it.
struct Demand {
  double least;
  double most;
};

void Hold(MetricProposal& proposal, const Workload& workload, Basis basis) {
  proposal.replicas = workload.spec_replicas;
  proposal.basis = basis;
}

// Turns `wanted` replicas into the proposal, given the ratio that is already in it. `rollout` is
// set while the workload has more or fewer pods than its count.
void Conclude(MetricProposal& proposal, double wanted, std::optional<Demand> rollout,
              const Workload& workload, const Rules& rules) {
  const int current = workload.spec_replicas;
  const bool over_target = proposal.ratio > 1;
  proposal.replicas = SaturateReal<int>(std::ceil(wanted));
  proposal.departures.AddIf(wanted > std::numeric_limits<int>::max(), Departure::kSaturation);
  if (proposal.replicas == current || current == 0) return;
  if ((proposal.replicas > current) != over_target) {
    proposal.departures.AddIf(true, Departure::kDirection);
    Hold(proposal, workload, Basis::kDirection);
  } else if (rollout && (over_target ? rollout->least / current <= 1.0 + rules.up_tolerance
                                     : rollout->most / current >= 1.0 - rules.down_tolerance)) {
    proposal.departures.AddIf(true, Departure::kRollout);
    Hold(proposal, workload, Basis::kRollout);
  }
}

// Sums over some of the pods.
struct Tally {
  int pods = 0;
  Int128 usage = 0;
  Int128 requests = 0;

  Tally& operator+=(const Tally& other) {
    pods += other.pods;
    usage += other.usage;
    requests += other.requests;
    return *this;
  }
  friend Tally operator+(Tally left, const Tally& right) { return left += right; }
};

struct PodTallies {
  Tally counted;
  Tally strays;
  Tally unready;    // At zero usage.
  Tally missing;    // At the usage that is assumed before scaling down.
  Tally set_aside;  // The real samples of unready and terminating pods.
  int unfinished = 0;
  int measurable = 0;
  bool any_sample = false;
  bool any_terminating = false;
  std::optional<Error> request_error;
  Departures departures;
};

void TallyPod(PodTallies& tallies, const Pod& pod, const std::optional<Sample>& sample,
              const MetricSpec& metric, const Rules& rules, Timestamp now) {
  const PodClass pod_class = ClassifyPod(pod, sample, metric, rules, now);
  tallies.any_sample |= sample.has_value();
  tallies.departures.AddIf(pod_class == PodClass::kFinished, Departure::kFinishedPods);
  if (pod_class == PodClass::kFinished) return;
  ++tallies.unfinished;
  tallies.any_terminating |= pod.terminating;
  tallies.departures.AddIf(pod_class == PodClass::kWithoutContainer, Departure::kContainerAbsent);
  if (pod_class == PodClass::kWithoutContainer) return;
  ++tallies.measurable;

  Milli request = 0;
  Int128 stand_in = metric.target;
  if (metric.target_type == TargetType::kUtilization) {
    const Result<Milli> found = RequestOf(pod, metric, rules);
    if (!found && !tallies.request_error) tallies.request_error = found.error();
    request = found ? *found : 0;
    stand_in = Int128{request} * std::max<std::int64_t>(100, metric.target) / 100;
  }
  const bool believable = sample && IsPlausible(*sample, rules, now);
  tallies.departures.AddIf(sample && !believable, Departure::kImplausibleReading);
  if (pod_class == PodClass::kCounted) {
    tallies.counted += {1, sample->value, request};
  } else if (pod_class == PodClass::kMissing) {
    tallies.missing += {1, stand_in, request};
  } else {
    if (pod_class == PodClass::kUnready) tallies.unready += {1, 0, request};
    if (believable) tallies.set_aside += {1, sample->value, request};
  }
}

PodTallies TallyPods(const MetricSpec& metric, const Reading& reading, const Workload& workload,
                     const Rules& rules, Timestamp now) {
  PodTallies tallies;
  for (std::size_t i = 0; i < workload.pods.size(); ++i) {
    TallyPod(tallies, *workload.pods[i], reading.per_pod[i], metric, rules, now);
  }
  for (const Sample& stray : reading.series) {
    tallies.any_sample = true;
    if (IsPlausible(stray, rules, now)) tallies.strays += {1, stray.value, 0};
  }
  return tallies;
}

std::optional<MetricFailure> FindFailure(const PodTallies& tallies, const MetricSpec& metric) {
  if (!tallies.any_sample) {
    return MetricFailure{Cause::kNoMetrics, metric.is_resource()
                                                ? "no metrics returned from resource metrics API"
                                                : "no metrics returned from custom metrics API"};
  }
  if (tallies.unfinished == 0) return MetricFailure{Cause::kNoPods, std::string(kNoPodsMessage)};
  if (tallies.measurable == 0) {
    return MetricFailure{Cause::kNoPods, "no pod has a container named " + metric.container};
  }
  if (tallies.counted.pods + tallies.strays.pods == 0) {
    return MetricFailure{Cause::kNoUsableSamples,
                         "did not receive usable metrics for the targeted pods: they are unready, "
                         "or their samples are negative or too old"};
  }
  if (tallies.request_error) {
    return MetricFailure{Cause::kMissingRequest, tallies.request_error->message};
  }
  if (metric.target_type == TargetType::kUtilization && tallies.counted.requests <= 0) {
    return MetricFailure{Cause::kZeroRequests, "the sampled pods request no " + metric.name};
  }
  return std::nullopt;
}

MetricOutcome ProposePerPod(const MetricSpec& metric, const Reading& reading,
                            const Workload& workload, const Rules& rules, Timestamp now) {
  const PodTallies tallies = TallyPods(metric, reading, workload, rules, now);
  if (auto failure = FindFailure(tallies, metric)) return std::move(*failure);

  // A stray has no known request, so it is no part of a utilization.
  const bool by_request = metric.target_type == TargetType::kUtilization;
  const Tally sampled = tallies.counted + (by_request ? Tally{} : tallies.strays);
  const auto level = [&](const Tally& tally) {
    return by_request ? tally.usage * 100 / std::max<Int128>(tally.requests, 1)
                      : tally.usage / tally.pods;
  };
  const auto ratio = [&](const Tally& tally) {
    return static_cast<double>(level(tally)) / static_cast<double>(metric.target);
  };
  MetricProposal proposal{.value = Saturate<Milli>(sampled.usage / sampled.pods),
                          .ratio = ratio(sampled),
                          .departures = tallies.departures};
  if (by_request) proposal.utilization = Saturate<int>(level(sampled));

  // Assume of each pod in doubt whatever argues against moving.
  const bool over_target = proposal.ratio > 1;
  Tally doubtful;
  if (proposal.ratio < 1) doubtful = tallies.missing;
  if (over_target)
    doubtful = tallies.unready + Tally{tallies.missing.pods, 0, tallies.missing.requests};
  const double cautious = ratio(sampled + doubtful);
  if (rules.WithinTolerance(cautious) || (cautious > 1) != over_target) {
    Hold(proposal, workload,
         rules.WithinTolerance(proposal.ratio) ? Basis::kWithinTolerance : Basis::kUnsurePods);
    return proposal;
  }
  const int pods =
      tallies.counted.pods + (doubtful.pods > 0 ? doubtful.pods + tallies.strays.pods : 0);
  const double wanted = cautious * pods;

  std::optional<Demand> rollout;
  if (tallies.unfinished != workload.spec_replicas || tallies.any_terminating) {
    const Tally all = sampled + doubtful + tallies.set_aside;
    // Unrounded: a level cut to whole percent would understate the load of many idle surge pods.
    const double units = by_request ? 100.0 * all.pods / static_cast<double>(all.requests) : 1;
    const double most = static_cast<double>(all.usage) * units / static_cast<double>(metric.target);
    rollout = Demand{wanted, most};
  }
  Conclude(proposal, wanted, rollout, workload, rules);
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
    Conclude(proposal, proposal.ratio, std::nullopt, workload, rules);
    return proposal;
  }
  if (rules.WithinTolerance(proposal.ratio)) {
    Hold(proposal, workload, Basis::kWithinTolerance);
    return proposal;
  }
  if (std::ranges::all_of(workload.pods, &Pod::finished)) {
    return MetricFailure{Cause::kNoPods, std::string(kNoPodsMessage)};
  }
  const auto ready = std::ranges::count_if(workload.pods, [](const Pod* pod) {
    return pod->phase == Phase::kRunning && pod->readiness == Readiness::kTrue;
  });
  if (ready == 0 && total > 0) {
    // The arithmetic would give zero, and put a workload that is waking straight back to sleep.
    proposal.departures.AddIf(true, Departure::kDirection);
    Hold(proposal, workload, Basis::kUnsurePods);
    return proposal;
  }
  const double wanted = proposal.ratio * static_cast<double>(ready);
  const bool rolling = ready != workload.spec_replicas;
  Conclude(proposal, wanted, rolling ? std::optional<Demand>({wanted, wanted}) : std::nullopt,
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
    Hold(proposal, workload, Basis::kWithinTolerance);
  } else {
    Conclude(proposal, wanted, rolling ? std::optional<Demand>({wanted, wanted}) : std::nullopt,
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
