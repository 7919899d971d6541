#include "rebalancer/victims.h"

#include <algorithm>
#include <tuple>

namespace ballast::rebalancer {

double Relief(Load usage, Load excess) {
  double sum = 0;
  double weakest = std::numeric_limits<double>::infinity();
  int overused = 0;
  for (const Resource resource : kResources) {
    if (excess[resource] <= 0) continue;
    const double part = usage[resource] / excess[resource];
    weakest = std::min(weakest, part);
    sum += std::min(part, 1.0);
    ++overused;
  }
  if (overused == 0) return 0;
  return weakest >= 1 ? weakest : sum / overused;
}

void RankVictims(Cause cause, Load excess, std::vector<Victim>& victims) {
  std::ranges::sort(victims, {}, [&](const Victim& victim) {
    const PodScheduling& rules = victim.info->scheduling();
    const double relief = Relief(victim.usage.latest, excess);
    const bool pressure = cause == Cause::kMemoryPressure;
    const bool suffices = !pressure && relief >= 1;
    return std::tuple(pressure && rules.qos != QosClass::kBestEffort, rules.priority,
                      pressure ? QosClass::kBestEffort : rules.qos, !suffices,
                      suffices ? relief : -relief, victim.info->ns->name,
                      std::string_view(victim.info->pod->name));
  });
}

}  // namespace ballast::rebalancer
