#pragma once

#include <cmath>

#include "scheduling/load.h"

namespace ballast::scheduling {

// The scores are inline because a large plan computes them millions of times.

// Neither is negative.
struct ScoreWeights {
  double headroom = 1;
  double balance = 1;
};

// From 50 to 100: how evenly CPU and memory are requested. This is the scheduler's measure.
[[nodiscard]] inline int BalanceScore(Load requested, Load allocatable) {
  if (allocatable.cpu <= 0 || allocatable.memory <= 0) return 100;
  const double cpu = std::min(requested.cpu / allocatable.cpu, 1.0);
  const double memory = std::min(requested.memory / allocatable.memory, 1.0);
  return static_cast<int>((1 - std::abs((cpu - memory) / 2)) * 100);
}

// From 50 to 100: what a pod does to that balance, where 75 is nothing.
[[nodiscard]] inline int BalanceImprovement(Load requested, Load pod_requests, Load allocatable) {
  const int with_pod = BalanceScore(requested + pod_requests, allocatable);
  return 50 + (50 + with_pod - BalanceScore(requested, allocatable)) / 2;
}

// From 0 to 100: the weighted mean of `balance` and of the percentage that `usage` leaves of the
// scarcer resource. Balance alone would tie a full node with an empty one.
[[nodiscard]] inline double PlacementScore(Load usage, Load allocatable, int balance,
                                           ScoreWeights weights) {
  const double total = weights.headroom + weights.balance;
  if (total <= 0) return 0;
  const double headroom = 100 * std::max(1 - usage.ShareOf(allocatable), 0.0);
  return (weights.headroom * headroom + weights.balance * balance) / total;
}

}  // namespace ballast::scheduling
