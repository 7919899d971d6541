#include "replay/simulated_pods.h"

namespace ballast::replay {

SimulatedPods::SimulatedPods(const std::string& container, Duration startup)
    : startup_(OnWallClock(startup)) {
  const ResourceList cpu{{{"cpu", kCpuRequest}}};
  resources_ = std::make_shared<PodResources>(
      PodResources{.containers = {{.name = container, .requests = cpu, .limits = cpu}}});
}

void SimulatedPods::BeginWith(int count, Timestamp now) {
  Resize(count, now - startup_ - std::chrono::days{1});
  AdvanceTo(now);
}

void SimulatedPods::Resize(int count, Timestamp now) {
  pods_.resize(count, {.resources = resources_, .start_time = now, .readiness = Readiness::kFalse});
  ready_ = std::min(ready_, count);
  view_.clear();
  for (const Pod& pod : pods_) view_.push_back(&pod);
  AdvanceTo(now);
}

Timestamp SimulatedPods::NextReady() const {
  return ready_ < size() ? *pods_[ready_].start_time + startup_ : Timestamp::max();
}

void SimulatedPods::AdvanceTo(Timestamp now) {
  for (; NextReady() <= now; ++ready_) {
    Pod& pod = pods_[ready_];
    pod.readiness_changed = NextReady();
    pod.phase = Phase::kRunning;
    pod.readiness = Readiness::kTrue;
  }
}

}  // namespace ballast::replay
