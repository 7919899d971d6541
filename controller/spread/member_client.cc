#include "controller/spread/member_client.h"

namespace ballast::controller {

MemberClient::MemberClient(ClusterCache& home, std::string ns, SpreadMember member,
                           std::function<void(ScaleClient::News)> on_news)
    : home_(home), ns_(std::move(ns)), member_(std::move(member)), on_news_(std::move(on_news)) {
  std::ignore = Connect();  // Look tries again, and says what is wrong.
}

Result<Ok> MemberClient::Connect() {
  if (target_) return Ok{};
  const Result<ClusterCache*> found = home_.Member(member_.cluster);
  if (!found) return found.error();
  ClusterCache& cluster = **found;
  target_.emplace(cluster, ns_, member_.target, [this](ScaleClient::News news) {
    kept_until_ = {};
    on_news_(news);
  });
  needs_ = {cluster.pods().demand.Acquire(ns_), cluster.replica_sets().demand.Acquire(ns_)};
  if (&cluster != &home_) patience_timer_.FireAfter(std::chrono::seconds{3});
  return Ok{};
}

bool MemberClient::worth_waiting() const {
  return member_.cluster.empty() || patience_timer_.pending();
}

MemberClient::View MemberClient::Unreachable(const std::string& error) const {
  if (error.empty() && worth_waiting()) return {};
  return {nullptr, "Unreachable", error.empty() ? "its cluster has yet to answer" : error};
}

ScaleClient::View MemberClient::GetTarget() {
  if (target_->built_in()) return target_->Get();
  if (SteadyNow() < kept_until_) return kept_;
  const ScaleClient::View view = target_->Get();
  if (view.scale == nullptr && view.error.empty()) return kept_;
  kept_ = view;
  if (view.scale != nullptr) kept_.scale = &(kept_scale_ = *view.scale);
  kept_until_ = SteadyNow() + home_.options().sync_period / 2;
  return kept_;
}

MemberClient::View MemberClient::Get() {
  if (const Result<Ok> connected = Connect(); !connected)
    return {nullptr, "UnknownCluster", connected.error().message};
  ClusterCache& cluster = target_->cluster();
  for (const kube::WatchSet* watches : {&cluster.pods().watches, &cluster.replica_sets().watches}) {
    if (const kube::CacheState& state = watches->StateOf(ns_); !state.fresh)
      return Unreachable(state.error);
  }
  const ScaleClient::View view = GetTarget();
  if (view.stale) return Unreachable("the watch of its target is broken");
  if (view.missing) return {nullptr, "TargetNotFound", view.error};
  if (view.scale == nullptr) return Unreachable(view.error);
  if (!view.scale->selector || view.scale->selector->empty())
    return {nullptr, "InvalidSelector", "its target has no usable selector"};
  return {view.scale};
}

}  // namespace ballast::controller
