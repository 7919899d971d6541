#include "replay/sweep.h"

#include <atomic>
#include <mutex>
#include <thread>

namespace ballast::replay {
namespace {

std::vector<Trial> Grid() {
  std::vector<Trial> trials;
  for (const int target : {40, 50, 60, 65, 70, 75, 80, 85, 90}) {
    for (const int tolerance : {2, 5, 10, 20}) {
      for (const int window : {60, 300, 900, 1800}) {
        trials.push_back({{target, tolerance, std::chrono::seconds{window}}});
      }
    }
  }
  return trials;
}

}  // namespace

std::int64_t TargetFor(const MetricSpec& metric, int percent, double pod_capacity) {
  if (metric.target_type == TargetType::kUtilization) return percent;
  return std::max<Milli>(SaturateReal<Milli>(std::round(pod_capacity * percent * 10)), 1);
}

Setup WithParameters(Setup setup, const SweepParameters& parameters) {
  MetricSpec& metric = setup.spec.metrics[*ReplayedMetric(setup.spec)];
  metric.target = TargetFor(metric, parameters.target_percent, setup.pod_capacity);
  Behavior behavior = *setup.spec.behavior;
  // As a quantity in thousandths is read, so that the suggested YAML replays the same.
  behavior.up.tolerance = behavior.down.tolerance = parameters.tolerance_percent * 10 * 0.001;
  behavior.down.window = parameters.downscale_window;
  setup.spec.behavior = behavior;
  return setup;
}

Result<std::vector<Trial>> Sweep(const Trace& trace, const Setup& setup, unsigned threads,
                                 const Progress& progress) {
  if (const auto metric = ReplayedMetric(setup.spec); !metric) return metric.error();
  std::vector<Trial> trials = Grid();
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;  // Guards the next two, and `progress`.
  std::size_t done = 0;
  std::optional<Error> failure;
  const auto work = [&] {
    for (std::size_t i = next++; i < trials.size(); i = next++) {
      const Result<Outcome> outcome = Simulate(trace, WithParameters(setup, trials[i].parameters));
      const std::scoped_lock lock(mutex);
      if (!outcome) {
        failure = outcome.error();
        next = trials.size();
        return;
      }
      trials[i].outcome = *outcome;
      progress(++done, trials.size());
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (unsigned i = 1; i < threads; ++i) helpers.emplace_back(work);
    work();
  }
  if (failure) return *failure;
  return trials;
}

std::vector<Trial> ParetoFront(std::vector<Trial> trials) {
  std::ranges::sort(trials, {}, [](const Trial& trial) {
    const auto& [parameters, outcome] = trial;
    return std::tuple(outcome.pod_hours, outcome.unserved_share, outcome.scale_writes,
                      parameters.target_percent, parameters.tolerance_percent,
                      parameters.downscale_window);
  });
  std::vector<Trial> front;
  for (const Trial& trial : trials) {
    if (front.empty() || trial.outcome.unserved_share < front.back().outcome.unserved_share) {
      front.push_back(trial);
    }
  }
  return front;
}

const Trial& Suggested(const std::vector<Trial>& front, const Outcome& present) {
  const auto found = std::ranges::find_if(front, [&](const Trial& trial) {
    return trial.outcome.unserved_share <= present.unserved_share;
  });
  return found == front.end() ? front.back() : *found;
}

}  // namespace ballast::replay
