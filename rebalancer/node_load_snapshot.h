#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "rebalancer/node_load.h"

namespace ballast::rebalancer {

// A copy of what others need from the rebalancer between plans. It refers to nothing and never
// changes, so any thread may read it.
class NodeLoadSnapshot {
 public:
  struct Entry {
    NodeLoad load;
    Load requested;
    Load reserved;  // For replacements that are not bound yet.
  };

  NodeLoadSnapshot(const NodeIndex& index, const MoveLog& move_log, const Context& context);

  // Null for a node that is unknown or has no fresh sample.
  [[nodiscard]] const Entry* FindNode(std::string_view name) const;
  // The move whose replacement this pod would be, if any.
  [[nodiscard]] const Move* FindMove(const Pod& pod) const;
  // That move's usage, or else the mean of the pod's workload, or else its requests.
  [[nodiscard]] Load ExpectedUsage(const Pod& pod) const;
  [[nodiscard]] scheduling::ScoreWeights weights() const { return weights_; }

 private:
  struct Total {
    Load usage;
    int pods = 0;
  };

  std::unordered_map<NameHash, Entry> nodes_;
  std::unordered_map<NameHash, Total> workloads_;
  std::vector<Move> unbound_;
  scheduling::ScoreWeights weights_;
};

// The CPU and memory that a pod requests.
[[nodiscard]] Load RequestedLoad(const Pod& pod);

}  // namespace ballast::rebalancer
