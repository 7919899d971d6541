#include "controller/spread/spread_pod_source.h"

namespace ballast::controller {

SpreadPool::SpreadPool(Cluster& home, std::string ns, std::string name, bool needs_usage,
                       std::function<void()> wake)
    : home_(home),
      ns_(std::move(ns)),
      name_(std::move(name)),
      needs_usage_(needs_usage),
      wake_(std::move(wake)),
      spreads_need_(home.spreads().demand.Need(ns_)) {}

SpreadPool::View SpreadPool::Look() {
  const kube::CacheState& state = home_.spreads().watches.StateOf(ns_);
  if (state.loading()) return {.loading = true};
  const kube::SpreadObject* spread = home_.spreads().store.Find(ns_, name_);
  if (spread == nullptr)
    return {.problem = state.fresh ? "the watch has yet to show the Spread" : state.error};
  if (!spread->problem.empty()) return {.problem = "the Spread is invalid: " + spread->problem};

  if (!std::ranges::equal(links_, spread->spec.members, {}, &MemberLink::member)) {
    links_.clear();
    usage_needs_.clear();
    for (const SpreadMember& member : spread->spec.members) {
      links_.emplace_back(home_, ns_, member, [this](Target::News news) {
        if (news == Target::News::kRebound) wake_();
      });
    }
  }
  View view{.partial = !state.fresh, .duplicated = spread->spec.division == Division::kDuplicated};
  std::set<std::string_view> seen;  // Two contexts may name one cluster.
  for (MemberLink& link : links_) {
    const MemberLink::View member = link.Look();
    if (needs_usage_ && link.target() != nullptr) {
      Cluster& cluster = link.target()->cluster();
      usage_needs_[&cluster] = cluster.usage_demand().Need(ns_);
    }
    view.loading |= member.loading();
    view.partial |= member.hidden();
    if (member.scale != nullptr && seen.insert(member.scale->uid).second)
      view.members.push_back({link.target(), member.scale});
  }
  return view;
}

}  // namespace ballast::controller
