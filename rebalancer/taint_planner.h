#pragma once

#include <vector>

#include "rebalancer/node_load.h"

namespace ballast::rebalancer {

// The replacements that the scheduler has yet to bind. Taints cannot tell them apart, so any of
// them, or all, may go to any node left untainted. A node therefore stays untainted only if it can
// take all that can reach it, and a move joins only if every destination still can.
class TaintPlanner {
 public:
  struct PendingReplacement {
    const PodInfo* pod;
    Load usage;
    NodeId destination;
  };

  // Both must outlive the convoy, and have each traveller booked on its destination once added.
  TaintPlanner(const NodeIndex& index, const std::vector<NodeLoad>& loads, const Options& options)
      : index_(index), loads_(loads), options_(options) {}

  // Whether one more traveller, not yet booked, may start now.
  [[nodiscard]] bool Admits(const PendingReplacement& replacement) const;
  void Add(const PendingReplacement& replacement);

  // The nodes to taint, within the cap: those under memory pressure first, then the fullest.
  [[nodiscard]] std::vector<NodeId> NodesToTaint() const;

 private:
  struct Member {
    PendingReplacement replacement;
    std::vector<bool> feasible;  // By node.
  };

  [[nodiscard]] Member MakeMember(const PendingReplacement& replacement) const;
  [[nodiscard]] bool NeedsTaint(NodeId node, const Member* joining) const;
  [[nodiscard]] bool HoldsAllRequests(NodeId node, const Member& joining) const;

  const NodeIndex& index_;
  const std::vector<NodeLoad>& loads_;
  const Options& options_;
  std::vector<Member> members_;
};

}  // namespace ballast::rebalancer
