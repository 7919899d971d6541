#pragma once

#include <vector>

#include "rebalancer/node_load.h"

namespace ballast::rebalancer {

// The replacements that the scheduler has yet to bind. Taints cannot tell them apart, so any of
// them, or all, may go to any node left untainted. A node therefore stays untainted only if it can
// take all that can reach it, and a move joins only if every destination still can.
class Convoy {
 public:
  struct Traveller {
    const Resident* pod;
    Load usage;
    NodeIndex destination;
  };

  // Both must outlive the convoy, and have each traveller booked on its destination once added.
  Convoy(const Cluster& cluster, const std::vector<NodeLoad>& loads, const Options& options)
      : cluster_(cluster), loads_(loads), options_(options) {}

  // Whether one more traveller, not yet booked, may start now.
  [[nodiscard]] bool Admits(const Traveller& traveller) const;
  void Add(const Traveller& traveller);

  // The nodes to taint, within the cap: those under memory pressure first, then the fullest.
  [[nodiscard]] std::vector<NodeIndex> NodesToTaint() const;

 private:
  struct Member {
    Traveller traveller;
    std::vector<bool> reaches;  // By node.
  };

  [[nodiscard]] Member MakeMember(const Traveller& traveller) const;
  [[nodiscard]] bool NeedsTaint(NodeIndex node, const Member* joining) const;
  [[nodiscard]] bool HoldsAllRequests(NodeIndex node, const Member& joining) const;

  const Cluster& cluster_;
  const std::vector<NodeLoad>& loads_;
  const Options& options_;
  std::vector<Member> members_;
};

}  // namespace ballast::rebalancer
