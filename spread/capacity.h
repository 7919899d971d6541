#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scheduling/node_index.h"
#include "scheduling/score.h"
#include "scheduling/usage_history.h"

namespace ballast::spread {

// A cluster's capacity for one member of a Spread.
struct MemberCapacity {
  std::optional<int> room;  // Further pods that fit. Absent if the template cannot be judged.
  int score = 50;           // From 0 to 100: the mean over the measured nodes that it may use.
};

// Each node's score by measured headroom and resource balance; nothing without a fresh sample.
[[nodiscard]] std::vector<std::optional<double>> ScoreNodes(const scheduling::NodeIndex& index,
                                                            const scheduling::UsageHistory& history,
                                                            scheduling::ScoreWeights weights,
                                                            Timestamp now);

// `pod` is made from the member's template, and must outlive `index`. `ns` is one of the namespaces
// of the index's snapshot. Room is counted no further than `limit`.
[[nodiscard]] MemberCapacity MeasureMember(const scheduling::NodeIndex& index,
                                           std::span<const std::optional<double>> node_scores,
                                           const scheduling::NamespaceView& ns, const Pod& pod,
                                           int limit);

}  // namespace ballast::spread
