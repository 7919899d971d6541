#pragma once

#include "api/spread.h"
#include "cluster/cluster_set.h"
#include "cluster/scale_client.h"

namespace ballast::controller {

struct MemberError {
  static constexpr std::string_view kNotFound = "TargetNotFound";

  std::string_view reason;  // For the MembersReachable condition.
  std::string message;
};

using MemberScale = Loadable<const kube::Scale*, MemberError>;  // Valid until the loop's next turn.

// Reads one member of a Spread, in whichever cluster it is, and keeps its target and its pods
// cached. Loop only.
class MemberClient {
 public:
  using Change = cluster::ScaleClient::Change;

  // `ns` must outlive it.
  MemberClient(cluster::ClusterSet& clusters, std::string_view ns, SpreadMember member,
               std::function<void(Change)> on_change);

  // Gives a scale only from caches that are current. Another cluster is waited for only briefly.
  MemberScale Get();

  // The target has changed through a write of ours.
  void Invalidate() { polled_until_ = {}; }

  // Whether it is still worth waiting for first answers from its cluster.
  [[nodiscard]] bool worth_waiting() const {
    return member_.cluster.empty() || connect_timer_.pending();
  }
  [[nodiscard]] const SpreadMember& member() const { return member_; }
  // Null until its cluster is known.
  [[nodiscard]] cluster::ScaleClient* target() { return target_ ? &*target_ : nullptr; }

 private:
  using Target = Loadable<cluster::ScaleView, cluster::ScaleError>;

  Result<Ok> Connect();
  Target GetTarget();
  MemberScale Waiting() const;

  cluster::ClusterSet& clusters_;
  std::string_view ns_;
  SpreadMember member_;
  std::function<void(Change)> on_change_;
  std::optional<cluster::ScaleClient> target_;
  std::vector<Subscription> acquired_;
  // Each Get of a kind that cannot be watched is a request. Keeping the answer for a while lets
  // one reconcile see all members.
  Target polled_;
  kube::Scale polled_scale_;
  Instant polled_until_;
  Timer connect_timer_{clusters_.local().loop(), [this] { on_change_(Change::kReplaced); }};
};

}  // namespace ballast::controller
