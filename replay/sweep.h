#pragma once

#include <functional>

#include "replay/simulation.h"

namespace ballast::replay {

// The settings that a sweep varies.
struct SweepParameters {
  int target_percent = 0;     // Of a pod's capacity.
  int tolerance_percent = 0;  // In both directions.
  std::chrono::seconds downscale_window{};
};

struct Trial {
  SweepParameters parameters;
  Outcome outcome;
};

// The replayed metric's target for that share of a pod's capacity, in the metric's own terms.
[[nodiscard]] std::int64_t TargetFor(const MetricSpec& metric, int percent, double pod_capacity);

// `setup` has a metric that can be replayed.
[[nodiscard]] Setup WithParameters(Setup setup, const SweepParameters& parameters);

// Called from any thread, but one at a time.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

// Replays a grid of settings. The result does not depend on `threads`.
Result<std::vector<Trial>> Sweep(const Trace& trace, const Setup& setup, unsigned threads,
                                 const Progress& progress);

// The trials that no other beats on both pod-hours and unserved load, cheapest first. Of equal
// ones, that with the fewest writes stays.
[[nodiscard]] std::vector<Trial> ParetoFront(std::vector<Trial> trials);

// The cheapest that serves as much as `present` does, or else the one that serves most.
[[nodiscard]] const Trial& Suggested(const std::vector<Trial>& front, const Outcome& present);

}  // namespace ballast::replay
