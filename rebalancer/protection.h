#pragma once

#include <optional>

#include "rebalancer/options.h"
#include "rebalancer/skip_reason.h"
#include "scheduling/node_index.h"

namespace ballast::rebalancer {

// What about the pod itself forbids its eviction, if anything. No cause overrides these.
[[nodiscard]] std::optional<SkipReason> FindProtection(const PodInfo& info,
                                                       const VictimFilter& filter, Timestamp now);

}  // namespace ballast::rebalancer
