#pragma once

#include <optional>

#include "rebalancer/options.h"
#include "rebalancer/skip_reason.h"
#include "scheduling/node_index.h"

namespace ballast::rebalancer {

// The property of the pod that forbids its eviction, if any. Even memory pressure respects it.
[[nodiscard]] std::optional<SkipReason> FindProtection(const PodInfo& info,
                                                       const VictimFilter& filter, Timestamp now);

}  // namespace ballast::rebalancer
