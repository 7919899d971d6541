#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rebalancer/node_load_snapshot.h"

namespace ballast::rebalancer {

struct CostChange {
  const Pod* pod = nullptr;
  std::optional<std::int32_t> cost;  // Absent: remove the value that we set earlier.

  bool operator==(const CostChange&) const = default;
};

// The pod-deletion-cost writes that make a workload which is about to lose `removals` of its
// `pods` lose those that relieve hot nodes most. A value that a user set is never changed.
[[nodiscard]] std::vector<CostChange> PlanDeletionCosts(const NodeLoadSnapshot& loads,
                                                        std::span<const Pod* const> pods,
                                                        int removals);

}  // namespace ballast::rebalancer
