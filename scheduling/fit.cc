#include "scheduling/fit.h"

#include <algorithm>

namespace ballast::rebalancer {
namespace {

const Labels& LabelsOf(const Resident& resident) { return resident.pod->identity->labels; }

bool SharePort(const Resident& a, const Resident& b) {
  for (const HostPort& port : a.scheduling().host_ports) {
    for (const HostPort& other : b.scheduling().host_ports) {
      if (port.ConflictsWith(other)) return true;
    }
  }
  return false;
}

bool SpreadCounts(const TopologySpread& rule, const Resident& carrier, const Resident& other) {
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

bool Watches(const Resident& carrier, const Resident& other) {
  const auto matches = [&](const auto& rule) {
    return rule.selector && rule.selector->Matches(LabelsOf(other));
  };
  const PodScheduling& rules = carrier.scheduling();
  return std::ranges::any_of(rules.affinity, matches) ||
         std::ranges::any_of(rules.anti_affinity, matches) ||
         std::ranges::any_of(rules.spread, matches);
}

}  // namespace

Fit::Fit(const Cluster& cluster, const Resident& subject)
    : cluster_(cluster),
      subject_(subject),
      rules_(subject.scheduling()),
      requests_(cluster.RequestsOf(*subject.pod)),
      verdicts_(cluster.VerdictsOf(rules_.node_rules)),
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

bool Fit::Selects(const PodAffinityTerm& term, const Resident& carrier, const Resident& other) {
  if (!term.selector || !term.selector->Matches(LabelsOf(other))) return false;
  if (std::ranges::count(term.namespaces, other.home->name) > 0) return true;
  if (!term.namespace_selector) return term.namespaces.empty() && other.home == carrier.home;
  if (term.namespace_selector->empty()) return true;
  if (other.home->labels == nullptr) judged_ = false;
  return judged_ && term.namespace_selector->Matches(*other.home->labels);
}

void Fit::CountCohort(const Cohort& cohort, Tally& tally) const {
  for (const Resident* resident : cohort) {
    if (resident != &subject_) tally.Count(resident->node);
  }
}

void Fit::TallyAffinity() {
  if (rules_.affinity.empty()) return;
  // Only a pod that matches every term attracts.
  const auto attracts = [&](const Resident& other) {
    return std::ranges::all_of(rules_.affinity,
                               [&](const auto& term) { return Selects(term, subject_, other); });
  };
  first_of_its_kind_ = attracts(subject_);
  for (const PodAffinityTerm& term : rules_.affinity) {
    Tally& tally = attractions_.emplace_back(cluster_.DomainsOf(term.topology_key));
    tally.counts_subject = attracts(subject_);
    if (!term.selector) continue;
    for (const Cohort* cohort : cluster_.CohortsNear(*term.selector)) {
      if (!attracts(*cohort->front())) continue;
      for (const Resident* resident : *cohort) {
        if (resident == &subject_ || resident->node == kNoNode) continue;
        if (tally.Covers(resident->node)) first_of_its_kind_ = false;
        // One that is terminating may be gone by the time the new pod is scheduled.
        if (!resident->pod->terminating) tally.Count(resident->node);
      }
    }
  }
}

void Fit::TallyAntiAffinity() {
  const auto tally_for = [&](const PodAffinityTerm& term) -> Tally& {
    const Domains& domains = cluster_.DomainsOf(term.topology_key);
    const auto found = std::ranges::find(repulsions_, &domains, &Tally::domains);
    return found == repulsions_.end() ? repulsions_.emplace_back(domains) : *found;
  };
  for (const PodAffinityTerm& term : rules_.anti_affinity) {
    if (!term.selector) continue;
    Tally& tally = tally_for(term);
    if (Selects(term, subject_, subject_)) tally.counts_subject = true;
    for (const Cohort* cohort : cluster_.CohortsNear(*term.selector)) {
      if (Selects(term, subject_, *cohort->front())) CountCohort(*cohort, tally);
    }
  }
  for (const auto& [term, carriers] : cluster_.RepulsionsNear(LabelsOf(subject_))) {
    if (Selects(*term, *carriers->front(), subject_)) CountCohort(*carriers, tally_for(*term));
  }
}

void Fit::TallySpread(const TopologySpread& rule) {
  std::vector<const Domains*> keys;
  keys.reserve(rules_.spread.size());
  for (const auto& each : rules_.spread) keys.push_back(&cluster_.DomainsOf(each.topology_key));
  const auto takes_part = [&](NodeIndex node) {
    return (!rule.honor_node_affinity || verdicts_[node].selected) &&
           (!rule.honor_node_taints || verdicts_[node].tolerated) &&
           std::ranges::all_of(
               keys, [&](const Domains* key) { return key->of_node[node] != Domains::kNone; });
  };
  const Domains& domains = cluster_.DomainsOf(rule.topology_key);
  Skew& skew = skews_.emplace_back(Skew{Tally(domains), &rule, std::vector<char>(domains.count)});
  std::size_t unseen = domains.count;
  for (NodeIndex node = 0; node < verdicts_.size() && unseen > 0; ++node) {
    if (!takes_part(node) || skew.eligible[domains.of_node[node]] != 0) continue;
    skew.eligible[domains.of_node[node]] = 1;
    --unseen;
  }
  skew.tally.counts_subject = SpreadCounts(rule, subject_, subject_);
  if (!rule.selector) return;
  for (const Cohort* cohort : cluster_.CohortsNear(*rule.selector)) {
    if (!SpreadCounts(rule, subject_, *cohort->front())) continue;
    for (const Resident* resident : *cohort) {
      if (resident == &subject_ || resident->pod->terminating || resident->node == kNoNode)
        continue;
      if (takes_part(resident->node)) skew.tally.Count(resident->node);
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

bool Fit::MountsVolumes(NodeIndex node) const {
  return std::ranges::all_of(volumes_, [&](const NodeAffinity* affinity) {
    return affinity->Matches(*cluster_.nodes()[node]);
  });
}

bool Fit::PortsAreFree(NodeIndex node) const {
  return rules_.host_ports.empty() ||
         std::ranges::none_of(cluster_.PodsOn(node), [&](const Resident* other) {
           return other != &subject_ && SharePort(subject_, *other);
         });
}

bool Fit::Allows(NodeIndex node) const {
  if (!judged_ || !cluster_.HasRoom(requests_, node) || !Reaches(node)) return false;
  for (const Tally& tally : repulsions_) {
    if (tally.At(node) > 0) return false;
  }
  for (const Tally& tally : attractions_) {
    if (!tally.Covers(node) || (tally.At(node) == 0 && !first_of_its_kind_)) return false;
  }
  for (const Skew& skew : skews_) {
    const int with_pod = skew.tally.At(node) + (skew.tally.counts_subject ? 1 : 0);
    if (!skew.tally.Covers(node) || with_pod - skew.least > skew.rule->max_skew) return false;
  }
  return PortsAreFree(node);
}

void Fit::Place(NodeIndex node) {
  first_of_its_kind_ = false;
  for (std::vector<Tally>* tallies : {&attractions_, &repulsions_}) {
    for (Tally& tally : *tallies) {
      if (tally.counts_subject) tally.Count(node);
    }
  }
  for (Skew& skew : skews_) {
    if (skew.tally.counts_subject) skew.tally.Count(node);
  }
}

int Fit::CountRoom(int limit) && {
  std::vector<std::pair<NodeIndex, int>> slots;
  for (NodeIndex node = 0; node < verdicts_.size(); ++node) {
    if (!Reaches(node)) continue;
    const int times = cluster_.TimesFitting(requests_, node);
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

bool Interfere(const Resident& a, const Resident& b) {
  return SharePort(a, b) || Watches(a, b) || Watches(b, a);
}

}  // namespace ballast::rebalancer
