#include "scheduling/node_index.h"

#include <algorithm>

namespace ballast::scheduling {
namespace {

constexpr std::size_t kCpuSlot = 0;
constexpr std::size_t kMemorySlot = 1;
constexpr std::size_t kPodsSlot = 2;
constexpr Milli kOnePod = 1000;

// One set of labels for each `=` or `in` term. A matching pod has a label from every set.
std::vector<std::vector<NameHash>> RequiredLabelSets(const Selector& selector) {
  std::vector<std::vector<NameHash>> label_sets;
  for (const Requirement& term : selector.requirements()) {
    if (term.op != Requirement::Operator::kEquals && term.op != Requirement::Operator::kIn)
      continue;
    std::vector<NameHash>& labels = label_sets.emplace_back();
    for (const std::string& value : term.values) labels.push_back(HashLabel(term.key, value));
    labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  }
  return label_sets;
}

// The entries of `index` under `key`, if any.
template <typename Index>
std::span<const typename Index::mapped_type::value_type> EntriesAt(
    const Index& index, const typename Index::key_type& key) {
  const auto found = index.find(key);
  if (found == index.end()) return {};
  return found->second;
}

// The label set with the fewest entries in `index`.
template <typename Index>
const std::vector<NameHash>& MostSelective(const std::vector<std::vector<NameHash>>& label_sets,
                                           const Index& index) {
  return *std::ranges::min_element(label_sets, {}, [&](const std::vector<NameHash>& labels) {
    std::size_t entries = 0;
    for (const NameHash label : labels) entries += EntriesAt(index, label).size();
    return entries;
  });
}

}  // namespace

const PodScheduling& PodInfo::scheduling() const {
  static const PodScheduling kUnknown{.unjudgeable = true};
  return pod->placement->scheduling ? *pod->placement->scheduling : kUnknown;
}

NodeIndex::NodeIndex(const Snapshot& snapshot) : snapshot_(snapshot) {
  for (const Node* node : snapshot.nodes) {
    for (const auto& [name, amount] : node->allocatable.amounts) {
      if (SlotOf(name) == resource_names_.size()) resource_names_.push_back(name);
    }
  }
  for (const Node* node : snapshot.nodes) {
    node_ids_.emplace(node->name, states_.size());
    NodeState& state = states_.emplace_back(NodeState{Requests(resource_names_.size() + 1)});
    for (const auto& [name, amount] : node->allocatable.amounts) state.free[SlotOf(name)] = amount;
    state.allocatable_load = ToLoad(state.free);
  }
  for (const NamespaceView& ns : snapshot.namespaces) {
    for (const Pod* pod : ns.pods) {
      if (pod->finished()) continue;
      const PodInfo& info = Add({pod, &ns, FindNode(pod->placement->node_name)});
      if (const auto& owner = pod->identity->owner) by_owner_[owner->uid].push_back(&info);
    }
  }
}

const PodInfo& NodeIndex::Add(const PodInfo& info) {
  const PodInfo& added = pods_.emplace_back(info);
  PodGroup& group =
      groups_[{added.ns, added.pod->identity.get(), added.pod->placement->scheduling.get()}];
  group.push_back(&added);
  if (group.size() == 1) IndexPodGroup(group);
  ApplyRequests(added, 1);
  return added;
}

void NodeIndex::Relocate(const PodInfo& info, NodeId node) {
  ApplyRequests(info, -1);
  // Pods are const only to callers; they all live in `pods_`.
  const_cast<PodInfo&>(info).node = node;
  ApplyRequests(info, 1);
}

void NodeIndex::ApplyRequests(const PodInfo& info, int sign) {
  if (info.node == kNoNode) return;
  NodeState& state = states_[info.node];
  const Requests& requests = RequestsOf(*info.pod);
  for (std::size_t slot = 0; slot < requests.size(); ++slot) {
    state.free[slot] -= sign * requests[slot];
  }
  state.requested_load = state.allocatable_load - ToLoad(state.free);
  if (sign > 0) {
    state.pods.push_back(&info);
  } else {
    std::erase(state.pods, &info);
  }
}

void NodeIndex::IndexPodGroup(const PodGroup& group) {
  for (const auto& [key, value] : group.front()->pod->identity->labels.entries()) {
    groups_by_label_[HashLabel(key, value)].push_back(&group);
  }
  for (const PodAffinityTerm& term : group.front()->scheduling().anti_affinity) {
    if (!term.selector) continue;
    const auto label_sets = RequiredLabelSets(*term.selector);
    if (label_sets.empty()) {
      broad_anti_affinity_.push_back({&term, &group});
      continue;
    }
    for (const NameHash label : MostSelective(label_sets, anti_affinity_by_label_)) {
      anti_affinity_by_label_[label].push_back({&term, &group});
    }
  }
}

std::size_t NodeIndex::SlotOf(std::string_view resource) const {
  return std::ranges::find(resource_names_, resource) - resource_names_.begin();
}

NodeId NodeIndex::FindNode(std::string_view name) const {
  const auto found = node_ids_.find(name);
  return found == node_ids_.end() ? kNoNode : found->second;
}

const NamespaceView* NodeIndex::FindNamespace(std::string_view name) const {
  const auto found = std::ranges::find(snapshot_.namespaces, name, &NamespaceView::name);
  return found == snapshot_.namespaces.end() ? nullptr : &*found;
}

std::span<const PodInfo* const> NodeIndex::PodsOwnedBy(std::string_view owner_uid) const {
  return EntriesAt(by_owner_, owner_uid);
}

const Requests& NodeIndex::RequestsOf(const Pod& pod) const {
  const PodResources& resources = *pod.resources;
  Requests& requests = requests_[&resources];
  if (!requests.empty()) return requests;
  requests.resize(resource_names_.size() + 1);
  const auto include = [&](const ResourceList& list) {
    for (const auto& [name, amount] : list.amounts) {
      Int128& slot = requests[SlotOf(name)];
      slot = std::max<Int128>(slot, *resources.EffectiveRequest(name));
    }
  };
  for (const Container& container : resources.containers) include(container.requests);
  include(resources.pod_requests);
  include(resources.overhead);
  requests[kPodsSlot] = kOnePod;
  return requests;
}

int NodeIndex::TimesFitting(const Requests& requests, NodeId node) const {
  const Requests& free = states_[node].free;
  Int128 times = std::numeric_limits<int>::max();
  for (std::size_t slot = 0; slot < requests.size(); ++slot) {
    if (requests[slot] > 0) times = std::clamp<Int128>(free[slot] / requests[slot], 0, times);
  }
  return static_cast<int>(times);
}

Load NodeIndex::ToLoad(const Requests& requests) {
  return {static_cast<double>(Saturate<Milli>(requests[kCpuSlot])),
          static_cast<double>(Saturate<Milli>(requests[kMemorySlot]))};
}

const std::vector<NodeMatch>& NodeIndex::NodeMatchesOf(const NodeRules& rules) const {
  // Compared by value: thousands of templates share a handful of rules.
  for (const auto& [known, node_matches] : node_matches_) {
    if (known == rules) return node_matches;
  }
  std::vector<NodeMatch> node_matches;
  node_matches.reserve(nodes().size());
  for (const Node* node : nodes()) {
    const bool selected = rules.Selects(*node);
    const bool tolerated = rules.ToleratesHardTaints(*node);
    node_matches.push_back(
        {selected, tolerated, selected && tolerated && node->ready && !node->unschedulable});
  }
  return node_matches_.emplace_back(rules, std::move(node_matches)).second;
}

const Domains& NodeIndex::DomainsOf(const std::string& topology_key) const {
  const auto [entry, added] = domains_.try_emplace(topology_key);
  Domains& domains = entry->second;
  if (!added) return domains;
  std::unordered_map<std::string_view, int> numbers;
  for (const Node* node : nodes()) {
    const auto value = node->labels.Find(topology_key);
    const int next = static_cast<int>(numbers.size());
    domains.of_node.push_back(value ? numbers.try_emplace(*value, next).first->second
                                    : Domains::kNone);
  }
  domains.count = numbers.size();
  return domains;
}

std::vector<const PodGroup*> NodeIndex::CandidatePodGroups(const Selector& selector) const {
  std::vector<const PodGroup*> candidates;
  const auto label_sets = RequiredLabelSets(selector);
  if (label_sets.empty()) {
    for (const auto& [key, group] : groups_) candidates.push_back(&group);
    return candidates;
  }
  for (const NameHash label : MostSelective(label_sets, groups_by_label_)) {
    std::ranges::copy(EntriesAt(groups_by_label_, label), std::back_inserter(candidates));
  }
  return candidates;
}

std::vector<NodeIndex::AntiAffinityTerm> NodeIndex::CandidateAntiAffinityTerms(
    const Labels& labels) const {
  std::vector<AntiAffinityTerm> candidates = broad_anti_affinity_;
  for (const auto& [key, value] : labels.entries()) {
    std::ranges::copy(EntriesAt(anti_affinity_by_label_, HashLabel(key, value)),
                      std::back_inserter(candidates));
  }
  return candidates;
}

}  // namespace ballast::scheduling
