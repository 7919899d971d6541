#include "controller/spread/member_client.h"

namespace ballast::controller {

MemberLink::MemberLink(Cluster& home, std::string ns, SpreadMember member,
                       std::function<void(Target::News)> on_news)
    : home_(home), ns_(std::move(ns)), member_(std::move(member)), on_news_(std::move(on_news)) {
  std::ignore = Connect();  // Look tries again, and says what is wrong.
}

Result<Ok> MemberLink::Connect() {
  if (target_) return Ok{};
  const Result<Cluster*> found = home_.Member(member_.cluster);
  if (!found) return found.error();
  Cluster& cluster = **found;
  target_.emplace(cluster, ns_, member_.target, [this](Target::News news) {
    kept_until_ = {};
    on_news_(news);
  });
  needs_ = {cluster.pods().demand.Need(ns_), cluster.replica_sets().demand.Need(ns_)};
  if (&cluster != &home_) patience_timer_.FireAfter(std::chrono::seconds{3});
  return Ok{};
}

bool MemberLink::worth_waiting() const {
  return member_.cluster.empty() || patience_timer_.pending();
}

MemberLink::View MemberLink::Unreachable(const std::string& error) const {
  if (error.empty() && worth_waiting()) return {};
  return {nullptr, "Unreachable", error.empty() ? "its cluster has yet to answer" : error};
}

Target::View MemberLink::LookAtTarget() {
  if (target_->built_in()) return target_->Look();
  if (kube::SteadyNow() < kept_until_) return kept_;
  const Target::View view = target_->Look();
  if (view.scale == nullptr && view.error.empty()) return kept_;
  kept_ = view;
  if (view.scale != nullptr) kept_.scale = &(kept_scale_ = *view.scale);
  kept_until_ = kube::SteadyNow() + home_.options().sync_period / 2;
  return kept_;
}

MemberLink::View MemberLink::Look() {
  if (const Result<Ok> connected = Connect(); !connected)
    return {nullptr, "UnknownCluster", connected.error().message};
  Cluster& cluster = target_->cluster();
  for (const kube::WatchSet* watches : {&cluster.pods().watches, &cluster.replica_sets().watches}) {
    if (const kube::CacheState& state = watches->StateOf(ns_); !state.fresh)
      return Unreachable(state.error);
  }
  const Target::View view = LookAtTarget();
  if (view.stale) return Unreachable("the watch of its target is broken");
  if (view.missing) return {nullptr, "TargetNotFound", view.error};
  if (view.scale == nullptr) return Unreachable(view.error);
  if (!view.scale->selector || view.scale->selector->empty())
    return {nullptr, "InvalidSelector", "its target has no usable selector"};
  return {view.scale};
}

}  // namespace ballast::controller
