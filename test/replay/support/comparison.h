#pragma once

#include "replay/simulation.h"

namespace ballast::replay {

// CPU at an 80% target under `behavior: {}`, from 1 to kMaxPods pods that take 2 minutes to start.
[[nodiscard]] Setup PlainSetup(double pod_capacity);

// A forecast buys headroom, as a lower target would. So that this cannot pass for skill, its target
// is raised until it uses the pod-hours of the plain autoscaler.
struct Comparison {
  Outcome plain;
  double target = 0;  // This and the next two are interpolated between neighbouring targets.
  double unserved_share = 0;
  double scale_writes = 0;

  // How many times less load goes unserved.
  [[nodiscard]] double gain() const {
    return plain.unserved_share == unserved_share ? 1 : plain.unserved_share / unserved_share;
  }
  [[nodiscard]] double write_ratio() const {
    return scale_writes / std::max(plain.scale_writes, 1);
  }
};

// `setup` has one metric, on CPU utilization, and no forecast.
Result<Comparison> CompareForecast(const Trace& trace, Setup setup);

}  // namespace ballast::replay
