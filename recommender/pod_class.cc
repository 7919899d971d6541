#include "recommender/pod_class.h"

namespace ballast::recommender {
namespace {

bool IsMeasured(const Container& container, const MetricSpec& metric) {
  return container.role != Container::Role::kInit &&
         (metric.type != MetricType::kContainerResource || container.name == metric.container);
}

bool ShowsStartUpWork(const Pod& pod, const Sample& sample, const Rules& rules, Timestamp now) {
  if (pod.readiness == Readiness::kUnreported || !pod.start_time) return true;
  const bool unready = pod.readiness == Readiness::kFalse;
  if (now - *pod.start_time < OnWallClock(rules.cpu_initialization_period)) {
    return unready || sample.at.value_or(now) - pod.readiness_changed < OnWallClock(sample.window);
  }
  const bool never_was_ready =
      pod.readiness_changed - *pod.start_time < OnWallClock(rules.initial_readiness_delay);
  return unready && never_was_ready;
}

std::optional<Milli> BaseOf(const Container& container, const MetricSpec& metric,
                            const Rules& rules) {
  return (rules.utilization_of_limits ? container.limits : container.requests).Find(metric.name);
}

bool UsesPodLevelResources(const PodResources& resources, const MetricSpec& metric,
                           const Rules& rules) {
  if (metric.type != MetricType::kResource) return false;
  if (rules.utilization_of_limits) return resources.pod_limits.Find(metric.name).has_value();
  return std::ranges::any_of(resources.pod_requests.amounts, [](const auto& request) {
    return request.first == "cpu" || request.first == "memory" ||
           request.first.starts_with("hugepages-");
  });
}

}  // namespace

bool IsPlausible(const Sample& sample, const Rules& rules, Timestamp now) {
  return sample.value >= 0 &&
         (!sample.at || now - *sample.at <= OnWallClock(rules.metrics_max_age));
}

PodClass ClassifyPod(const Pod& pod, const std::optional<Sample>& sample, const MetricSpec& metric,
                     const Rules& rules, Timestamp now) {
  if (pod.finished()) return PodClass::kFinished;
  if (metric.type == MetricType::kContainerResource &&
      std::ranges::none_of(pod.resources->containers,
                           [&](const Container& each) { return IsMeasured(each, metric); })) {
    return PodClass::kWithoutContainer;
  }
  if (pod.terminating) return PodClass::kTerminating;
  if (pod.phase == Phase::kPending) return PodClass::kUnready;
  if (!sample || !IsPlausible(*sample, rules, now)) return PodClass::kMissing;
  const bool is_cpu = metric.is_resource() && metric.name == std::string_view("cpu");
  return is_cpu && ShowsStartUpWork(pod, *sample, rules, now) ? PodClass::kUnready
                                                              : PodClass::kCounted;
}

bool IsSkipped(const Container& container, const Pod& pod, const MetricSpec& metric,
               const Rules& rules) {
  return rules.skip_containers_without_requests && metric.type == MetricType::kResource &&
         metric.target_type == TargetType::kUtilization && !BaseOf(container, metric, rules) &&
         !UsesPodLevelResources(*pod.resources, metric, rules);
}

Result<Milli> RequestOf(const Pod& pod, const MetricSpec& metric, const Rules& rules) {
  const PodResources& resources = *pod.resources;
  if (UsesPodLevelResources(resources, metric, rules)) {
    if (rules.utilization_of_limits) return *resources.pod_limits.Find(metric.name);
    if (const auto request = resources.EffectiveRequest(metric.name)) return *request;
    return Error{"missing pod-level request for " + metric.name + " in Pod " + pod.name};
  }
  std::optional<Int128> total;
  const Container* lacking = nullptr;
  for (const Container& container : resources.containers) {
    if (!IsMeasured(container, metric)) continue;
    if (const std::optional<Milli> base = BaseOf(container, metric, rules)) {
      total = total.value_or(0) + *base;
    } else if (lacking == nullptr) {
      lacking = &container;
    }
  }
  if (lacking == nullptr || (total && IsSkipped(*lacking, pod, metric, rules)))
    return Saturate<Milli>(total.value_or(0));
  return Error{(rules.utilization_of_limits ? "missing limit for " : "missing request for ") +
               metric.name + " in container " + lacking->name + " of Pod " + pod.name};
}

}  // namespace ballast::recommender
