#pragma once

#include "recommender/inputs.h"
#include "replay/trace.h"

namespace ballast::replay {

inline constexpr int kMaxPods = 10'000;
inline constexpr std::int64_t kMaxReconciles = 10'000'000;

// Everything but the load.
struct Setup {
  AutoscalerSpec spec;
  recommender::Settings settings;
  double pod_capacity = 1;  // The load that puts one pod at 100% of its CPU request.
  Duration pod_startup{};
};

struct Outcome {
  double pod_hours = 0;       // Starting pods count.
  double unserved_share = 0;  // Of all load: what exceeded the ready pods' capacity.
  double overloaded_seconds = 0;
  double gap_seconds = 0;
  int scale_writes = 0;

  bool operator==(const Outcome&) const = default;
};

// An interval in which both the load and the pods are constant.
struct Segment : Interval {
  int replicas = 0;
  int ready = 0;

  // Load per second.
  [[nodiscard]] double Unserved(double pod_capacity) const {
    return std::max(load.value_or(0) - ready * pod_capacity, 0.0);
  }
  [[nodiscard]] double seconds() const { return Seconds(end - start); }
};
using Timeline = std::vector<Segment>;

// The metric that the trace drives; the others are left out. It is the first on CPU utilization,
// or else the first that is no resource and has an AverageValue target, whose total the load is.
Result<std::size_t> ReplayedMetric(const AutoscalerSpec& spec);

// Runs the recommender over the trace, once each sync period. Safe on any thread.
Result<Outcome> Simulate(const Trace& trace, const Setup& setup, Timeline* timeline = nullptr);

}  // namespace ballast::replay
