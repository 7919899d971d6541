#pragma once

#include <deque>
#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

#include "scheduling/load.h"
#include "scheduling/snapshot.h"

namespace ballast::rebalancer {

// A position in Snapshot::nodes.
using NodeIndex = std::size_t;
inline constexpr NodeIndex kNoNode = std::numeric_limits<NodeIndex>::max();

// An amount of each resource that some node offers, then one for all that none does.
using Requests = std::vector<Int128>;

// A pod that has not finished, and where it counts.
struct Resident {
  const Pod* pod = nullptr;
  const NamespaceView* home = nullptr;
  NodeIndex node = kNoNode;

  // Constrains nothing, and is unjudgeable, if the pod carries none.
  [[nodiscard]] const PodScheduling& scheduling() const;
  [[nodiscard]] bool ready() const {
    return pod->readiness == Readiness::kTrue && !pod->terminating;
  }
};

// Pods of one namespace that share their labels and constraints. Never empty.
using Cohort = std::vector<const Resident*>;

// The values of one node label, numbered from zero.
struct Domains {
  static constexpr int kNone = -1;

  std::vector<int> of_node;
  std::size_t count = 0;
};

// What one set of NodeRules makes of a node.
struct NodeVerdict {
  bool selected = false;
  bool tolerated = false;
  bool admitted = false;  // Both, on a node that is ready and not cordoned.
};

// Indexes a snapshot, which must outlive it, and books pods on its nodes. Even the const methods
// fill caches, so it belongs to one thread.
class Cluster {
 public:
  struct Repulsion {
    const PodAffinityTerm* term;
    const Cohort* carriers;
  };

  explicit Cluster(const Snapshot& snapshot);
  explicit Cluster(Snapshot&&) = delete;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // Counts one more pod, which must outlive the cluster.
  const Resident& Add(const Resident& resident);
  // Counts a resident on another node, or on none.
  void Relocate(const Resident& resident, NodeIndex node);

  [[nodiscard]] std::span<const Node* const> nodes() const { return snapshot_.nodes; }
  [[nodiscard]] const std::deque<Resident>& residents() const { return residents_; }
  [[nodiscard]] NodeIndex FindNode(std::string_view name) const;
  [[nodiscard]] const NamespaceView* FindNamespace(std::string_view name) const;
  [[nodiscard]] std::span<const Resident* const> PodsOn(NodeIndex node) const {
    return accounts_[node].pods;
  }
  [[nodiscard]] std::span<const Resident* const> PodsOwnedBy(std::string_view owner_uid) const;

  // Cached by address, so the pod's resources must outlive the cluster.
  [[nodiscard]] const Requests& RequestsOf(const Pod& pod) const;
  [[nodiscard]] bool HasRoom(const Requests& requests, NodeIndex node) const {
    const Requests& free = accounts_[node].free;
    for (std::size_t slot = 0; slot < requests.size(); ++slot) {
      if (requests[slot] > 0 && requests[slot] > free[slot]) return false;
    }
    return true;
  }
  // How many times `requests` fits in what the node has left.
  [[nodiscard]] int TimesFitting(const Requests& requests, NodeIndex node) const;
  [[nodiscard]] Load Allocatable(NodeIndex node) const { return accounts_[node].allocatable_load; }
  [[nodiscard]] Load Requested(NodeIndex node) const { return accounts_[node].requested_load; }
  [[nodiscard]] static Load ToLoad(const Requests& requests);

  [[nodiscard]] const std::vector<NodeVerdict>& VerdictsOf(const NodeRules& rules) const;
  [[nodiscard]] const Domains& DomainsOf(const std::string& topology_key) const;
  // At least the cohorts that `selector` matches, each once.
  [[nodiscard]] std::vector<const Cohort*> CohortsNear(const Selector& selector) const;
  // At least the anti-affinity terms that match `labels`.
  [[nodiscard]] std::vector<Repulsion> RepulsionsNear(const Labels& labels) const;

 private:
  struct Account {
    Requests free;
    Load allocatable_load;
    Load requested_load;
    std::vector<const Resident*> pods;
  };
  using CohortKey = std::tuple<const NamespaceView*, const PodIdentity*, const PodScheduling*>;

  void Charge(const Resident& resident, int sign);
  void IndexCohort(const Cohort& cohort);
  [[nodiscard]] std::size_t SlotOf(std::string_view resource) const;

  const Snapshot& snapshot_;
  std::vector<std::string_view> resource_names_{"cpu", "memory", "pods"};
  std::vector<Account> accounts_;
  std::deque<Resident> residents_;
  std::unordered_map<std::string_view, NodeIndex> node_indexes_;
  std::unordered_map<std::string_view, std::vector<const Resident*>> by_owner_;
  std::map<CohortKey, Cohort> cohorts_;
  std::unordered_map<NameHash, std::vector<const Cohort*>> cohorts_by_label_;
  std::unordered_map<NameHash, std::vector<Repulsion>> repulsions_by_label_;
  std::vector<Repulsion> broad_repulsions_;
  mutable std::unordered_map<const PodResources*, Requests> requests_;
  mutable std::deque<std::pair<NodeRules, std::vector<NodeVerdict>>> verdicts_;
  mutable std::unordered_map<std::string, Domains> domains_;
};

}  // namespace ballast::rebalancer
