#pragma once

#include <span>
#include <vector>

#include "api/pod.h"

namespace ballast::replay {

// The simulated pods of one workload, oldest first. A new pod serves after the start-up time, and
// the newest go first, at once.
class SimulatedPods {
 public:
  // What each pod requests. It is large so that rounding a pod's usage loses nothing.
  static constexpr Milli kCpuRequest = 1'000'000;

  SimulatedPods(const std::string& container, Duration startup);

  // The first pods have long been ready.
  void BeginWith(int count, Timestamp now);

  void Resize(int count, Timestamp now);
  void AdvanceTo(Timestamp now);

  [[nodiscard]] int size() const { return static_cast<int>(pods_.size()); }
  [[nodiscard]] int ready() const { return ready_; }
  // Timestamp::max() if no pod is starting.
  [[nodiscard]] Timestamp NextReady() const;
  // Valid until the next Resize.
  [[nodiscard]] std::span<const Pod* const> pods() const { return view_; }

 private:
  std::shared_ptr<const PodResources> resources_;
  Timestamp::duration startup_;
  std::vector<Pod> pods_;
  std::vector<const Pod*> view_;
  int ready_ = 0;
};

}  // namespace ballast::replay
