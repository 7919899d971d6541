#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "rebalancer/node_load_snapshot.h"

namespace ballast::rebalancer {

// Answers for the scheduler's extender calls, one for each of `nodes`, in order. The scheduler has
// already applied its hard rules to them.

enum class Admission : std::uint8_t { kAdmitted, kMemoryPressure, kNoHeadroom, kNotTheDestination };

// Confines a replacement to its planned destination, or if that is not offered to nodes that can
// take it. Other pods are only kept from memory pressure. Never refuses every node.
[[nodiscard]] std::vector<Admission> FilterNodes(const NodeLoadSnapshot& loads, const Pod& pod,
                                                 std::span<const std::string_view> nodes);

// Scores from 0 to 10: 0 where the pod would cross a threshold, 5 where nothing is known, and
// otherwise the planner's score, stretched so that the best node offered gets 10 and the worst 1.
[[nodiscard]] std::vector<int> PrioritizeNodes(const NodeLoadSnapshot& loads, const Pod& pod,
                                               std::span<const std::string_view> nodes);

}  // namespace ballast::rebalancer
