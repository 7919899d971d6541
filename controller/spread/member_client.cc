#include "controller/spread/member_client.h"

namespace ballast::controller {

MemberClient::MemberClient(cluster::ClusterSet& clusters, std::string_view ns, SpreadMember member,
                           std::function<void(Change)> on_change)
    : clusters_(clusters), ns_(ns), member_(std::move(member)), on_change_(std::move(on_change)) {
  std::ignore = Connect();  // Get tries again, and says what is wrong.
}

Result<Ok> MemberClient::Connect() {
  if (target_) return Ok{};
  const Result<cluster::ClusterCache*> found = clusters_.Find(member_.cluster);
  if (!found) return found.error();
  cluster::ClusterCache& cluster = **found;
  target_.emplace(cluster, ns_, member_.target, [this](Change change) {
    Invalidate();
    on_change_(change);
  });
  acquired_ = {cluster.pods().Acquire(ns_), cluster.replica_sets().Acquire(ns_)};
  if (!member_.cluster.empty()) connect_timer_.FireAfter(std::chrono::seconds{3});
  return Ok{};
}

MemberScale MemberClient::Waiting() const {
  if (worth_waiting()) return Pending{};
  return MemberError{"Unreachable", "its cluster has yet to answer"};
}

MemberClient::Target MemberClient::GetTarget() {
  if (target_->built_in()) return target_->Get();
  const Instant now = connect_timer_.loop().now();
  if (now < polled_until_) return polled_;
  Target target = target_->Get();
  if (target.pending()) return polled_;
  if (target) target->scale = &(polled_scale_ = *target->scale);
  polled_until_ = now + clusters_.sync_period() / 2;
  return polled_ = target;
}

MemberScale MemberClient::Get() {
  if (const Result<Ok> connected = Connect(); !connected)
    return MemberError{"UnknownCluster", connected.error().message};
  const cluster::ClusterCache& cluster = target_->cluster();
  const Loadable<Ok> health = kube::HealthOf({&cluster.pods(), &cluster.replica_sets()}, ns_);
  if (health.pending()) return Waiting();
  if (health.failed()) return MemberError{"Unreachable", health.error().message};

  const Target target = GetTarget();
  if (target.pending()) return Waiting();
  if (target.failed())
    return MemberError{target.error().not_found ? MemberError::kNotFound : "Unreachable",
                       target.error().message};
  if (target->stale) return MemberError{"Unreachable", "the watch of its target is broken"};
  if (!target->scale->has_selector())
    return MemberError{"InvalidSelector", "its target has no usable selector"};
  return target->scale;
}

}  // namespace ballast::controller
