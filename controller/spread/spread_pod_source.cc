#include "controller/spread/spread_pod_source.h"

namespace ballast::controller {

SpreadPodSource::SpreadPodSource(ClusterCache& home, std::string ns, std::string name,
                                 bool needs_usage, std::function<void()> enqueue)
    : home_(home),
      ns_(std::move(ns)),
      name_(std::move(name)),
      needs_usage_(needs_usage),
      enqueue_(std::move(enqueue)),
      spreads_need_(home.spreads().demand.Acquire(ns_)) {}

SpreadPodSource::View SpreadPodSource::Get() {
  const kube::CacheState& state = home_.spreads().watches.StateOf(ns_);
  if (state.loading()) return {.loading = true};
  const kube::SpreadObject* spread = home_.spreads().store.Find(ns_, name_);
  if (spread == nullptr)
    return {.problem = state.fresh ? "the watch has yet to show the Spread" : state.error};
  if (!spread->problem.empty()) return {.problem = "the Spread is invalid: " + spread->problem};

  if (!std::ranges::equal(links_, spread->spec.members, {}, &MemberClient::member)) {
    links_.clear();
    usage_needs_.clear();
    for (const SpreadMember& member : spread->spec.members) {
      links_.emplace_back(home_, ns_, member, [this](ScaleClient::News news) {
        if (news == ScaleClient::News::kRebound) enqueue_();
      });
    }
  }
  View view{.partial = !state.fresh, .duplicated = spread->spec.division == Division::kDuplicated};
  std::set<std::string_view> seen;  // Two contexts may name one cluster.
  for (MemberClient& link : links_) {
    const MemberClient::View member = link.Get();
    if (needs_usage_ && link.target() != nullptr) {
      ClusterCache& cluster = link.target()->cluster();
      usage_needs_[&cluster] = cluster.usage_demand().Acquire(ns_);
    }
    view.loading |= member.loading();
    view.partial |= member.hidden();
    if (member.scale != nullptr && seen.insert(member.scale->uid).second)
      view.members.push_back({link.target(), member.scale});
  }
  return view;
}

}  // namespace ballast::controller
