#pragma once

#include <deque>
#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

#include "scheduling/load.h"
#include "scheduling/snapshot.h"

namespace ballast::scheduling {

// A position in Snapshot::nodes.
using NodeId = std::size_t;
inline constexpr NodeId kNoNode = std::numeric_limits<NodeId>::max();

// An amount of each resource that some node offers, then one slot for all other resources.
using Requests = std::vector<Int128>;

// A pod that has not finished, with its namespace and node.
struct PodInfo {
  const Pod* pod = nullptr;
  const NamespaceView* ns = nullptr;
  NodeId node = kNoNode;

  // Constrains nothing, and is unjudgeable, if the pod carries none.
  [[nodiscard]] const PodScheduling& scheduling() const;
  [[nodiscard]] bool ready() const {
    return pod->readiness == Readiness::kTrue && !pod->terminating;
  }
};

// Pods of one namespace that share their labels and constraints. Never empty.
using PodGroup = std::vector<const PodInfo*>;

// The values of one node label, numbered from zero.
struct Domains {
  static constexpr int kNone = -1;

  std::vector<int> of_node;
  std::size_t count = 0;
};

// How a node matches one set of NodeRules.
struct NodeMatch {
  bool selected = false;
  bool tolerated = false;
  bool admitted = false;  // Both, on a node that is ready and not cordoned.
};

// Indexes a snapshot, which must outlive it, and tracks the requests on its nodes. Even the const
// methods fill caches, so it belongs to one thread.
class NodeIndex {
 public:
  struct AntiAffinityTerm {
    const PodAffinityTerm* term;
    const PodGroup* rule_owners;
  };

  explicit NodeIndex(const Snapshot& snapshot);
  explicit NodeIndex(Snapshot&&) = delete;
  NodeIndex(const NodeIndex&) = delete;
  NodeIndex& operator=(const NodeIndex&) = delete;

  // Adds a pod, which must outlive the index.
  const PodInfo& Add(const PodInfo& info);
  // Moves one of the index's pods to another node, or to none.
  void Relocate(const PodInfo& info, NodeId node);

  [[nodiscard]] std::span<const Node* const> nodes() const { return snapshot_.nodes; }
  [[nodiscard]] const std::deque<PodInfo>& pods() const { return pods_; }
  [[nodiscard]] NodeId FindNode(std::string_view name) const;
  [[nodiscard]] const NamespaceView* FindNamespace(std::string_view name) const;
  [[nodiscard]] std::span<const PodInfo* const> PodsOn(NodeId node) const {
    return states_[node].pods;
  }
  [[nodiscard]] std::span<const PodInfo* const> PodsOwnedBy(std::string_view owner_uid) const;

  // Cached by address, so the pod's resources must outlive the index.
  [[nodiscard]] const Requests& RequestsOf(const Pod& pod) const;
  [[nodiscard]] bool HasRoom(const Requests& requests, NodeId node) const {
    const Requests& free = states_[node].free;
    for (std::size_t slot = 0; slot < requests.size(); ++slot) {
      if (requests[slot] > 0 && requests[slot] > free[slot]) return false;
    }
    return true;
  }
  // How many times `requests` fits in what the node has left.
  [[nodiscard]] int TimesFitting(const Requests& requests, NodeId node) const;
  [[nodiscard]] Load Allocatable(NodeId node) const { return states_[node].allocatable_load; }
  [[nodiscard]] Load Requested(NodeId node) const { return states_[node].requested_load; }
  [[nodiscard]] static Load ToLoad(const Requests& requests);

  [[nodiscard]] const std::vector<NodeMatch>& NodeMatchesOf(const NodeRules& rules) const;
  [[nodiscard]] const Domains& DomainsOf(const std::string& topology_key) const;
  // A superset of the pod groups that `selector` matches, each once.
  [[nodiscard]] std::vector<const PodGroup*> CandidatePodGroups(const Selector& selector) const;
  // A superset of the anti-affinity terms that match `labels`.
  [[nodiscard]] std::vector<AntiAffinityTerm> CandidateAntiAffinityTerms(
      const Labels& labels) const;

 private:
  struct NodeState {
    Requests free;
    Load allocatable_load;
    Load requested_load;
    std::vector<const PodInfo*> pods;
  };
  using PodGroupKey = std::tuple<const NamespaceView*, const PodIdentity*, const PodScheduling*>;

  void ApplyRequests(const PodInfo& info, int sign);
  void IndexPodGroup(const PodGroup& group);
  [[nodiscard]] std::size_t SlotOf(std::string_view resource) const;

  const Snapshot& snapshot_;
  std::vector<std::string_view> resource_names_{"cpu", "memory", "pods"};
  std::vector<NodeState> states_;
  std::deque<PodInfo> pods_;
  std::unordered_map<std::string_view, NodeId> node_ids_;
  std::unordered_map<std::string_view, std::vector<const PodInfo*>> by_owner_;
  std::map<PodGroupKey, PodGroup> groups_;
  std::unordered_map<NameHash, std::vector<const PodGroup*>> groups_by_label_;
  std::unordered_map<NameHash, std::vector<AntiAffinityTerm>> anti_affinity_by_label_;
  std::vector<AntiAffinityTerm> broad_anti_affinity_;
  mutable std::unordered_map<const PodResources*, Requests> requests_;
  mutable std::deque<std::pair<NodeRules, std::vector<NodeMatch>>> node_matches_;
  mutable std::unordered_map<std::string, Domains> domains_;
};

}  // namespace ballast::scheduling
