#pragma once

#include <optional>
#include <string>

#include "api/selector.h"
#include "api/time.h"

namespace ballast {

// Percentages of a node's allocatable. An omitted resource has no threshold.
struct Thresholds {
  std::optional<double> cpu;
  std::optional<double> memory;

  bool operator==(const Thresholds&) const = default;
};

// Rebalancing thresholds as an operator writes them, in flags or in a NodeSLO.
struct NodeThresholds {
  std::optional<Thresholds> thresholds;         // Low.
  std::optional<Thresholds> target_thresholds;  // High.
  bool use_deviation_thresholds = false;        // Both are distances from the mean.
  std::optional<int> memory_evict_threshold_percent;
  std::optional<int> memory_evict_lower_percent;
};

struct NodeSlo {
  std::string name;
  Timestamp created{};
  Selector node_selector;
  NodeThresholds thresholds;
};

}  // namespace ballast
