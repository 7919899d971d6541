#pragma once

#include <vector>

#include "scheduling/node_index.h"

namespace ballast::scheduling {

// The scheduler's hard rules for one new pod like `subject`, as the cluster stands at construction.
// If `subject` is one of the cluster's own residents, it is taken to have left.
class Fit {
 public:
  Fit(const NodeIndex& index, const PodInfo& subject);

  // False if some constraint cannot be judged. Then no node is allowed.
  [[nodiscard]] bool judged() const { return judged_; }
  // Whether the node passes the rules that no other pod's coming or going can change.
  [[nodiscard]] bool Reaches(NodeId node) const {
    return verdicts_[node].admitted && (volumes_.empty() || MountsVolumes(node));
  }
  [[nodiscard]] bool Allows(NodeId node) const;
  // How many such pods could be scheduled one after another, up to `limit`.
  [[nodiscard]] int CountRoom(int limit) &&;

 private:
  // Pods that one rule counts, by topology domain.
  struct Tally {
    const Domains* domains;
    std::vector<int> pods;
    bool counts_subject = false;

    explicit Tally(const Domains& all) : domains(&all), pods(all.count) {}
    [[nodiscard]] bool Covers(NodeId node) const {
      return domains->of_node[node] != Domains::kNone;
    }
    [[nodiscard]] int At(NodeId node) const {
      return Covers(node) ? pods[domains->of_node[node]] : 0;
    }
    void Count(NodeId node) {
      if (node != kNoNode && Covers(node)) ++pods[domains->of_node[node]];
    }
  };
  struct Skew {
    Tally tally;
    const TopologySpread* rule;
    std::vector<char> eligible;  // By domain.
    int least = 0;

    void FindLeast();
  };

  void FindVolumes();
  void TallyAffinity();
  void TallyAntiAffinity();
  void TallySpread(const TopologySpread& rule);
  void CountPodGroup(const PodGroup& group, Tally& tally) const;
  void Place(NodeId node);
  [[nodiscard]] bool Selects(const PodAffinityTerm& term, const PodInfo& carrier,
                             const PodInfo& other);
  [[nodiscard]] bool MountsVolumes(NodeId node) const;
  [[nodiscard]] bool PortsAreFree(NodeId node) const;

  const NodeIndex& index_;
  const PodInfo& subject_;
  const PodScheduling& rules_;
  const Requests& requests_;
  const std::vector<NodeVerdict>& verdicts_;
  std::vector<const NodeAffinity*> volumes_;
  std::vector<Tally> affinity_;
  std::vector<Tally> anti_affinity_;
  std::vector<Skew> skews_;
  bool first_of_its_kind_ = false;
  bool judged_;
};

// Whether the place of one pod could decide where the other is allowed. Errs toward yes.
[[nodiscard]] bool Interfere(const PodInfo& a, const PodInfo& b);

}  // namespace ballast::scheduling
