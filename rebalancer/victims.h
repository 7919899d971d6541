#pragma once

#include <vector>

#include "rebalancer/move_log.h"
#include "scheduling/node_index.h"
#include "scheduling/usage_history.h"

namespace ballast::rebalancer {

struct Victim {
  const PodInfo* info = nullptr;
  scheduling::PodUsage usage;
};

// The part of a node's `excess` that a pod removes: 1 or more if the pod alone removes all of it.
[[nodiscard]] double Relief(Load usage, Load excess);

// Sorts pods into the order of eviction. For high load: lowest priority and QoS first, then the
// smallest pod that removes the whole excess, or else the largest. For memory pressure: best-effort
// pods, then lowest priority, then the largest.
void RankVictims(Cause cause, Load excess, std::vector<Victim>& victims);

}  // namespace ballast::rebalancer
