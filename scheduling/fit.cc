#include "scheduling/fit.h"

#include <algorithm>

namespace ballast::scheduling {
namespace {

const Labels& LabelsOf(const PodInfo& info) { return info.pod->identity->labels; }

bool SharePort(const PodInfo& a, const PodInfo& b) {
  for (const HostPort& port : a.scheduling().host_ports) {
    for (const HostPort& other : b.scheduling().host_ports) {
      if (port.ConflictsWith(other)) return true;
    }
  }
  return false;
}

bool SpreadCounts(const TopologySpread& rule, const PodInfo& carrier, const PodInfo& other) {
  if (!rule.selector || other.home != carrier.home) return false;
  bool narrowed = !rule.selector->empty();
  for (const std::string& key : rule.match_label_keys) {
    const auto value = LabelsOf(carrier).Find(key);
    if (value && LabelsOf(other).Find(key) != value) return false;
    narrowed = narrowed || value;
  }
  // The scheduler counts no pod for an empty selector.
  return narrowed && rule.selector->Matches(LabelsOf(other));
}

bool Watches(const PodInfo& carrier, const PodInfo& other) {
  const auto matches = [&](const auto& rule) {
    return rule.selector && rule.selector->Matches(LabelsOf(other));
  };
  const PodScheduling& rules = carrier.scheduling();
  return std::ranges::any_of(rules.affinity, matches) ||
         std::ranges::any_of(rules.anti_affinity, matches) ||
         std::ranges::any_of(rules.spread, matches);
}

}  // namespace

Fit::Fit(const NodeIndex& index, const PodInfo& subject)
    : index_(index),
      subject_(subject),
      rules_(subject.scheduling()),
      requests_(index.RequestsOf(*subject.pod)),
      verdicts_(index.VerdictsOf(rules_.node_rules)),
      judged_(!rules_.unjudgeable) {
  FindVolumes();
  TallyAffinity();
  TallyAntiAffinity();
  for (const TopologySpread& rule : rules_.spread) TallySpread(rule);
}

void Fit::FindVolumes() {
  const auto* known = subject_.home->volumes;
  for (const std::string& claim : rules_.claims) {
    if (known == nullptr || !known->contains(claim)) {
      judged_ = false;
    } else if (const auto& affinity = known->at(claim).affinity) {
      volumes_.push_back(&*affinity);
    }
  }
}

bool Fit::Selects(const PodAffinityTerm& term, const PodInfo& carrier, const PodInfo& other) {
  if (!term.selector || !term.selector->Matches(LabelsOf(other))) return false;
  if (std::ranges::count(term.namespaces, other.home->name) > 0) return true;
  if (!term.namespace_selector) return term.namespaces.empty() && other.home == carrier.home;
  if (term.namespace_selector->empty()) return true;
  if (other.home->labels == nullptr) judged_ = false;
  return judged_ && term.namespace_selector->Matches(*other.home->labels);
}

void Fit::CountPodGroup(const PodGroup& group, Tally& tally) const {
  for (const PodInfo* info : group) {
    if (info != &subject_) tally.Count(info->node);
  }
}

void Fit::TallyAffinity() {
  if (rules_.affinity.empty()) return;
  // Only a pod that matches every term attracts.
  const auto attracts = [&](const PodInfo& other) {
    return std::ranges::all_of(rules_.affinity,
                               [&](const auto& term) { return Selects(term, subject_, other); });
  };
  first_of_its_kind_ = attracts(subject_);
  for (const PodAffinityTerm& term : rules_.affinity) {
    Tally& tally = affinity_.emplace_back(index_.DomainsOf(term.topology_key));
    tally.counts_subject = attracts(subject_);
    if (!term.selector) continue;
    for (const PodGroup* group : index_.PodGroupsNear(*term.selector)) {
      if (!attracts(*group->front())) continue;
      for (const PodInfo* info : *group) {
        if (info == &subject_ || info->node == kNoNode) continue;
        if (tally.Covers(info->node)) first_of_its_kind_ = false;
        // One that is terminating may be gone by the time the new pod is scheduled.
        if (!info->pod->terminating) tally.Count(info->node);
      }
    }
  }
}

void Fit::TallyAntiAffinity() {
  const auto tally_for = [&](const PodAffinityTerm& term) -> Tally& {
    const Domains& domains = index_.DomainsOf(term.topology_key);
    const auto found = std::ranges::find(anti_affinity_, &domains, &Tally::domains);
    return found == anti_affinity_.end() ? anti_affinity_.emplace_back(domains) : *found;
  };
  for (const PodAffinityTerm& term : rules_.anti_affinity) {
    if (!term.selector) continue;
    Tally& tally = tally_for(term);
    if (Selects(term, subject_, subject_)) tally.counts_subject = true;
    for (const PodGroup* group : index_.PodGroupsNear(*term.selector)) {
      if (Selects(term, subject_, *group->front())) CountPodGroup(*group, tally);
    }
  }
  for (const auto& [term, carriers] : index_.AntiAffinityTermsNear(LabelsOf(subject_))) {
    if (Selects(*term, *carriers->front(), subject_)) CountPodGroup(*carriers, tally_for(*term));
  }
}

void Fit::TallySpread(const TopologySpread& rule) {
  std::vector<const Domains*> keys;
  keys.reserve(rules_.spread.size());
  for (const auto& each : rules_.spread) keys.push_back(&index_.DomainsOf(each.topology_key));
  const auto takes_part = [&](NodeId node) {
    return (!rule.honor_node_affinity || verdicts_[node].selected) &&
           (!rule.honor_node_taints || verdicts_[node].tolerated) &&
           std::ranges::all_of(
               keys, [&](const Domains* key) { return key->of_node[node] != Domains::kNone; });
  };
  const Domains& domains = index_.DomainsOf(rule.topology_key);
  Skew& skew = skews_.emplace_back(Skew{Tally(domains), &rule, std::vector<char>(domains.count)});
  std::size_t unseen = domains.count;
  for (NodeId node = 0; node < verdicts_.size() && unseen > 0; ++node) {
    if (!takes_part(node) || skew.eligible[domains.of_node[node]] != 0) continue;
    skew.eligible[domains.of_node[node]] = 1;
    --unseen;
  }
  skew.tally.counts_subject = SpreadCounts(rule, subject_, subject_);
  if (!rule.selector) return;
  for (const PodGroup* group : index_.PodGroupsNear(*rule.selector)) {
    if (!SpreadCounts(rule, subject_, *group->front())) continue;
    for (const PodInfo* info : *group) {
      if (info == &subject_ || info->pod->terminating || info->node == kNoNode) continue;
      if (takes_part(info->node)) skew.tally.Count(info->node);
    }
  }
  skew.FindLeast();
}

void Fit::Skew::FindLeast() {
  int found = 0;
  least = std::numeric_limits<int>::max();
  for (std::size_t domain = 0; domain < eligible.size() && least > 0; ++domain) {
    if (eligible[domain] == 0) continue;
    ++found;
    least = std::min(least, tally.pods[domain]);
  }
  if (found < std::max(rule->min_domains, 1)) least = 0;
}

bool Fit::MountsVolumes(NodeId node) const {
  return std::ranges::all_of(volumes_, [&](const NodeAffinity* affinity) {
    return affinity->Matches(*index_.nodes()[node]);
  });
}

bool Fit::PortsAreFree(NodeId node) const {
  return rules_.host_ports.empty() ||
         std::ranges::none_of(index_.PodsOn(node), [&](const PodInfo* other) {
           return other != &subject_ && SharePort(subject_, *other);
         });
}

bool Fit::Allows(NodeId node) const {
  if (!judged_ || !index_.HasRoom(requests_, node) || !Reaches(node)) return false;
  for (const Tally& tally : anti_affinity_) {
    if (tally.At(node) > 0) return false;
  }
  for (const Tally& tally : affinity_) {
    if (!tally.Covers(node) || (tally.At(node) == 0 && !first_of_its_kind_)) return false;
  }
  for (const Skew& skew : skews_) {
    const int with_pod = skew.tally.At(node) + (skew.tally.counts_subject ? 1 : 0);
    if (!skew.tally.Covers(node) || with_pod - skew.least > skew.rule->max_skew) return false;
  }
  return PortsAreFree(node);
}

void Fit::Place(NodeId node) {
  first_of_its_kind_ = false;
  for (std::vector<Tally>* tallies : {&affinity_, &anti_affinity_}) {
    for (Tally& tally : *tallies) {
      if (tally.counts_subject) tally.Count(node);
    }
  }
  for (Skew& skew : skews_) {
    if (skew.tally.counts_subject) skew.tally.Count(node);
  }
}

int Fit::CountRoom(int limit) && {
  std::vector<std::pair<NodeId, int>> slots;
  for (NodeId node = 0; node < verdicts_.size(); ++node) {
    if (!Reaches(node)) continue;
    const int times = index_.TimesFitting(requests_, node);
    if (times > 0) slots.emplace_back(node, rules_.host_ports.empty() ? times : 1);
  }
  // One pod a node in each round, because a spread constraint reopens a domain as others fill.
  int room = 0;
  for (int before = -1; room > before && room < limit;) {
    before = room;
    for (auto& [node, left] : slots) {
      if (!Allows(node)) continue;
      Place(node);
      --left;
      ++room;
    }
    std::erase_if(slots, [](const auto& slot) { return slot.second == 0; });
    for (Skew& skew : skews_) skew.FindLeast();
  }
  return std::min(room, limit);
}

bool Interfere(const PodInfo& a, const PodInfo& b) {
  return SharePort(a, b) || Watches(a, b) || Watches(b, a);
}

}  // namespace ballast::scheduling
